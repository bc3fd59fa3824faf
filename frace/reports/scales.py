"""Colours, and an axis of costs that has a place for infinite ones."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, NullFormatter

from frace.racing.records import Floats

OWN, FRESH, WINNER, FAINT = "#3b7dbf", "#e08a1e", "#c8322b", "#7d8896"
GOOD, BAD, PALE = "#2166ac", "#b2182b", "#dfe3e9"

LARGEST = 1e100  # matplotlib overflows long before floats do
LOG_FROM = 100  # the ratio of the largest cost to the smallest
EDGE = 0.08
SQUASHED = 0.02


class CostScale:
    """Logarithmic if the costs span decades. An infinite cost sits at a marked edge, past all others."""

    def __init__(self, costs: Floats):
        sizes = np.abs(costs[np.isfinite(costs)])
        self._unit = 10 ** np.floor(np.log10(sizes.max())) if len(sizes) and sizes.min() >= LARGEST else 1.0
        costs = costs / self._unit
        finite = costs[np.abs(costs) < LARGEST]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        self._log = low > 1 / LARGEST and high > LOG_FROM * low
        if self._log:
            stretch = (high / low) ** EDGE
            self._edges = low / stretch, high * stretch
            self.limits = low / stretch**2, high * stretch**2
        else:
            margin = EDGE * ((high - low) or abs(high) or 1)
            self._edges = low - margin, high + margin
            self.limits = low - 2 * margin, high + 2 * margin
        self._beyond = (costs <= -LARGEST).any(), (costs >= LARGEST).any()
        self._any_finite = bool(len(finite))

    @property
    def note(self) -> str:
        edge = " The dotted line stands for failed, timed-out and infinite costs." * any(self._beyond)
        return edge + f" Costs are in units of {self._unit:g}." * bool(self._unit > 1)

    def shows_most_of(self, costs: Floats) -> bool:
        """Whether the bulk of the costs gets room to differ, or a few far ones squash it into a line."""
        low, high = np.quantile(self.place(costs), [0, 0.75])
        return bool(self._log or low == high or high - low > SQUASHED * np.ptp(self._edges))

    def place(self, costs: Any) -> Floats:
        return np.clip(np.asarray(costs, dtype=float) / self._unit, *self._edges)

    def apply(self, axes: Any, direction: str) -> None:
        if self._log:
            logarithmic(axes, direction)
        else:
            axes.ticklabel_format(axis=direction, useOffset=False)  # an offset is easily overlooked
            axes.locator_params(direction, nbins=5)
        for edge, used in zip(self._edges, self._beyond, strict=True):
            if used:
                (axes.axvline if direction == "x" else axes.axhline)(edge, color=WINNER, ls=":", lw=1)
        if not self._any_finite:
            axes.set(**{f"{direction}ticks": []})


def logarithmic(axes: Any, direction: str) -> None:
    """matplotlib's own labels for such an axis are formulas, which pages switch off."""
    axes.set(**{f"{direction}scale": "log"})
    axis = getattr(axes, f"{direction}axis")
    axis.set_major_formatter(lambda value, _: f"{value:,g}")
    axis.set_minor_formatter(NullFormatter())


def whole_numbers(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")
