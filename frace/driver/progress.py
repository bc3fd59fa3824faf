"""Progress on stderr: a live line on a terminal, plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from frace.driver.race import OpenRace
from frace.racing.standings import runs_left
from frace.racing.verdicts import Verdict
from frace.words import counted, number

PLAIN_SECONDS = 5.0
LIVE_SECONDS = 0.25


@contextmanager
def display(name: str, race: OpenRace) -> Iterator[Callable[[], None]]:
    """Yields a function to call often."""
    meter = _Meter(race)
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
    def __init__(self, race: OpenRace):
        self._race = race
        self._start: tuple[float, int] = monotonic(), self._race.answered
        self._warm = False

    def throttled(self, show: Callable[[str], None], seconds: float) -> Callable[[], None]:
        due = 0.0

        def update() -> None:
            nonlocal due
            if not self._warm and self._race.answered > self._start[1]:
                # The first run also waits for a worker to start and compile, which says nothing of the rest.
                self._start, self._warm = (monotonic(), self._race.answered), True
            if (now := monotonic()) >= due:
                show(self._line())
                due = now + max(seconds, 20 * (monotonic() - now))

        return update

    def _line(self) -> str:
        race = self._race
        history = race.history
        field = f"{len(history.survivors):,} of {len(history.candidates):,} survivors"
        return f"{race.answered:,} runs, {field}{self._leader()}, {self._time_left()}"

    def _leader(self) -> str:
        standings = self._race.standings
        if not (standings and (leader := standings.placings[0]).finished):
            return ""
        figure = "median" if self._race.definition.options.objective == "rank" else "mean"
        cost = f"{figure} {number(getattr(leader, figure))} on {counted(leader.runs, 'run')}"
        leads = f"; candidate {leader.candidate} leads{'' if leader.capped else f' with {cost}'}"
        return leads + _against_default(standings.findings.verdict)

    def _time_left(self) -> str:
        race, options = self._race, self._race.definition.options
        (started, done_then), taken = self._start, len(race.history.observed.trial)
        limits = [options.wall_time - race.clock] if options.wall_time else []
        if race.answered > done_then:
            pace = (monotonic() - started) / (race.answered - done_then)
            if options.budget or not options.samples:
                limits.append(pace * (runs_left(race.history, options) + taken - race.answered))
            if options.time_budget and race.history.spent:
                limits.append(pace * taken * (options.time_budget / race.history.spent - 1))
        if not limits:
            return "time left unknown"
        left = timedelta(seconds=round(min(max(min(limits), 0), 1e12)))
        return f"{'about' if options.samples else 'at most'} {left} left"


def _against_default(verdict: Verdict | None) -> str:
    """Figures, but no claim: one who watches a race would sooner or later see a false one."""
    if verdict and verdict.outcome == "itself":
        return " (it is the default)"
    if not (verdict and verdict.blocks):
        return ""
    figure = f"{verdict.figure()} the default's cost, " if verdict.value is not None else ""
    return f" ({figure}ahead of the default on {verdict.won:,} of {counted(verdict.blocks, 'block')})"
