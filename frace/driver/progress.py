"""Progress on stderr: a live line on a terminal, plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from frace.driver.state import RaceState

PLAIN_SECONDS = 5.0
LIVE_SECONDS = 0.25


@contextmanager
def display(name: str, state: RaceState) -> Iterator[Callable[[], None]]:
    """Yields a function to call often."""
    meter = _Meter(state)
    if not sys.stderr.isatty():
        yield meter.throttled(
            lambda line: print(f"{name}: {line}", file=sys.stderr, flush=True), PLAIN_SECONDS
        )
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield meter.throttled(lambda line: spinner.update(text=Text(f"{name}: {line}")), LIVE_SECONDS)


class _Meter:
    def __init__(self, state: RaceState):
        self._state = state
        self._start: tuple[float, int] = monotonic(), self._done()
        self._warm = False

    def throttled(self, show: Callable[[str], None], seconds: float) -> Callable[[], None]:
        due = 0.0

        def update() -> None:
            nonlocal due
            if not self._warm and self._done() > self._start[1]:
                # The first run also waits for a worker to start and compile, which says nothing of the rest.
                self._start, self._warm = (monotonic(), self._done()), True
            if (now := monotonic()) >= due:
                show(self._line())
                due = now + max(seconds, 20 * (monotonic() - now))

        return update

    def _done(self) -> int:
        return len(self._state.told_costs) + len(self._state.unused)

    def _line(self) -> str:
        state, done = self._state, self._done()
        block = max((block for _, block in state.needed), default=0)
        survivors = sum(placing.survivor for placing in state.policy.ranking())
        line = f"block {block}, {survivors:,} of {len(state.policy.candidates):,} survivors, {done:,} runs"
        started, done_then = self._start
        if done == done_then:
            return f"{line}, time left unknown"
        left = state.policy.runs_left() - len(state.needed) + len(state.waiting)
        seconds = left * (monotonic() - started) / (done - done_then)
        return f"{line}, at most {timedelta(seconds=round(min(seconds, 1e12)))} left"
