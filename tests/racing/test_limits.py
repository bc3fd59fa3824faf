import pytest

from frace.racing.limits import rounded_up


@pytest.mark.parametrize(
    ("limit", "decimals", "rounded"),
    [(0.1 + 0.2, 1, 0.3), (0.001, 0, 1), (2.01, 1, 2.1), (12_341, None, 12_400), (1.2301e-7, None, 1.24e-7)],
)
def test_a_limit_is_rounded_up(limit, decimals, rounded):
    assert rounded_up(limit, decimals) == rounded
