"""The most that one request may ask for. docs/service.md lists these."""

from frace.errors import InputError
from frace.options import Options
from frace.space import Space

BODY_BYTES = 65_536
CANDIDATES = 100_000
MAX_RUNS = 100_000
RUNS = 10_000_000  # candidates times max_runs
BUDGET = 1_000_000
SECONDS = 30 * 86_400  # of any duration
EFFORT = 10**12  # of a cutoff or time budget in the target's own unit
WIDTH = 10_000
PARAMETERS = 200
STARTS = 100
NAMES = 20  # of races to learn from or compare, and of candidates to validate
FRESH_RUNS = 10_000
JOBS_ASKED = 1_000
CAP = 1_000_000
DIMENSION = 100
EVALUATIONS = 10_000_000
QUEUED = 1_000
PAGE = 10_000
RERUNS = 100
TASK_SECONDS = 300  # for what a request waits for: loading a race file, a spot check, or reruns


def check_grid(space: Space, max_runs: int) -> None:
    """Refuse a grid that is too large. Unless rules thin it out, it need not be built for that."""
    ruled = space.forbidden or any(each.when for each in space.parameters.values())
    check_size(len(space.grid()) if ruled else space.size(), max_runs)


def check_size(candidates: float, max_runs: int) -> None:
    if candidates > CANDIDATES or candidates * max_runs > RUNS:
        raise InputError(
            f"{candidates:,} candidates with up to {max_runs:,} runs each are too many: the service takes "
            f"{CANDIDATES:,} candidates and {RUNS:,} runs. Give fewer values, fewer runs or a budget."
        )


def check_time_budget(asked: float | None, options: Options) -> None:
    """Only the race's objective tells whether it is in seconds."""
    if options.objective != "time" and (asked or 0) > SECONDS:
        raise InputError(f"`time_budget` may be {SECONDS:,} seconds at most.")
