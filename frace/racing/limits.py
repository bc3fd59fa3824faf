"""Limits as a target gets them."""

from decimal import ROUND_CEILING, Decimal

SIGNIFICANT = 3


def rounded_up(limit: float, decimals: int | None) -> float:
    """A finite limit, to so many decimals, or else to three significant digits."""
    exact = Decimal(f"{limit:.12g}")  # without the float's own error, which would round 0.1 + 0.2 up
    shift = SIGNIFICANT - 1 - exact.adjusted() if decimals is None else decimals
    return float(exact.scaleb(shift).to_integral_value(ROUND_CEILING).scaleb(-shift))
