"""The most that one request may ask for. docs/service.md lists these."""

from frace.errors import InputError

BODY_BYTES = 65_536
CANDIDATES = 100_000
MAX_RUNS = 100_000
RUNS = 10_000_000  # candidates times max_runs
BUDGET = 1_000_000
CAP = 1_000_000
DIMENSION = 100
EVALUATIONS = 10_000_000
QUEUED = 1_000
PAGE = 10_000
RERUNS = 100
ERRAND_SECONDS = 300  # for loading a race file, and for an audit's reruns


def check_size(candidates: float, max_runs: int) -> None:
    """Refuse a grid that is too large, before it is built."""
    if candidates > CANDIDATES or candidates * max_runs > RUNS:
        raise InputError(
            f"{candidates:,} candidates with up to {max_runs:,} runs each are too many: the service takes "
            f"{CANDIDATES:,} candidates and {RUNS:,} runs. Give fewer values, fewer runs or a budget."
        )
