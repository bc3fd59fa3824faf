"""An open race: it hands out jobs, takes their results, and stores both. Its opener holds the race's lock."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from frace.driver.limits import amended
from frace.driver.recorder import Recorder, Standings
from frace.driver.trials import OpenTrials
from frace.errors import FraceError
from frace.garbage import rarely_collected
from frace.racing import search
from frace.racing.history import History
from frace.racing.judge import Judge
from frace.racing.policy import default_width, policy
from frace.racing.records import Answer, Lesson, Step
from frace.stored import StoredRace, rows
from frace.stored.definition import Definition
from frace.stored.replay import Replay
from frace.targets import Job, Params
from frace.workers import Attempt
from frace_storage import Database, writer
from frace_storage.writer import Writer

# Standings cost time in proportion to the race, so they are renewed for a fixed share of it.
STANDINGS_SHARE = 0.02
OVERTIME = 1.03  # of the wall time. Runs that have not ended by then are withdrawn


class Failure(NamedTuple):
    job: Job
    attempt: Attempt


class OpenRace:
    """`definition` is the stored one, with the paths and objects of this process.

    `changes` are new limits. If they cannot be, InputError is raised before anything is written.
    """

    def __init__(
        self,
        stored: StoredRace,
        definition: Definition,
        changes: dict[str, Any],
        check_lock: Callable[[], object],
        arguments: Callable[[Params], str],
    ):
        replay = _checked_replay(stored)
        self.history, self._arguments, self._objective = replay.history, arguments, stored.objective
        self.definition, changes = amended(definition, self.history, changes)
        self.standings: Standings | None = None
        # Whether to stop waiting for a database that another program holds.
        self.give_up: Callable[[], bool] = lambda: False
        space, options = self.definition.space, self.definition.options
        options = options.model_copy(update={"width": options.width or default_width(space, options)})
        lessons = [[Lesson(*each) for each in race] for race in stored.latest("lessons", [])]
        self._policy, self._trials = policy(space, options, lessons), OpenTrials(self.history, options.width)
        self._stored_trials = self.history.trial_count
        self._began, self._standings_due = monotonic() - stored.clock, 0.0
        self._given_up: dict[int, Failure] = {}
        self._recorder = Recorder(stored.database, self.definition.blocks, stored.heads)
        self._take_up(replay, stored.memo)
        if changes:
            self.note("options", changes)
        if changes.keys() - {"on_error", "width"}:
            self._step()
        self._advance()
        self._writer = Writer(stored.database, stored.id, check_lock)

    @property
    def finished(self) -> bool:
        return self.history.last.stop_reason is not None

    @property
    def failure(self) -> Failure | None:
        """A failed run that the race cannot go on without."""
        needed = (
            each for each in self._given_up if each <= self.history.last.due and self._trials.lacks(each)
        )
        return self._given_up.get(min(needed, default=0))

    @property
    def clock(self) -> float:
        return monotonic() - self._began

    @property
    def answered(self) -> int:
        return len(self.history.observed.trial) + len(self._trials.answers)

    def ready(self, *, ahead: bool = False) -> int:
        return self._trials.ready(ahead=ahead)

    def lacks(self, number: int) -> bool:
        return self._trials.lacks(number)

    def ask(self, count: int = 1, *, ahead: bool = False) -> list[Job]:
        """Up to `count` jobs. With `ahead`, also those that the race may come not to need."""
        numbers = self._trials.hand_out(count, ahead=ahead)
        if numbers and numbers[-1] > self._stored_trials:
            self.commit()
        return self.jobs(numbers)

    def jobs(self, numbers: list[int]) -> list[Job]:
        chosen = np.array(numbers, int) - 1
        _, candidates, blocks, limits = (column[chosen].tolist() for column in self.history.trials)
        trials = zip(
            candidates, blocks, (None if limit == math.inf else limit for limit in limits), strict=True
        )
        params = [self.history.candidates[candidate - 1] for candidate in candidates]
        return list(map(self.definition.job, params, trials, numbers))

    def retry(self, number: int) -> Failure | None:
        """If this trial holds the race up, hand it out again, and return why."""
        if failure := self._given_up.pop(number, None):
            self._trials.hand_back(number)
            del self._trials.failures[number]
        return failure

    def hand_back(self, job: Job) -> None:
        self._trials.hand_back(job.number)

    def tell(self, results: Iterable[tuple[Job, Attempt]]) -> None:
        """Take results in any order, and every step that they allow."""
        objective, trials, add_run = self._objective, self._trials, self._recorder.add_run
        for job, attempt in results:
            status, cost = attempt.status, attempt.cost
            if (
                cost is not None
                and job.cutoff is not None
                and (stopped := objective.stopped(cost, job.cutoff))
            ):
                status, cost = stopped, None
            run = add_run(job, status, cost, attempt)
            if trials.lacks(job.number) and (status != "failed" or self._ranks_last(Failure(job, attempt))):
                trials.answers[job.number] = Answer(status, cost, attempt.seconds, job.cutoff)
                trials.runs[job.number] = run
        self._advance()

    def note(self, kind: str, detail: dict[str, Any]) -> None:
        self._recorder.add_event(self.history.steps, kind, detail)

    def commit_if_due(self) -> None:
        if self._recorder.is_due or self._standings_are_due():
            self.commit()

    def commit(self, *, whole: bool = False) -> None:
        """`whole` brings the standings and the status up to date as well, as the race's end always does."""
        started, status = monotonic(), None
        if whole or self.finished:
            status = "finished" if self.finished else "failed" if self.failure else "unfinished"
        # After a policy's own error, the history has taken results that no stored step accounts for.
        if renew := (status or self._standings_are_due()) and not len(self.history.fresh.trial):
            self._renew_standings()
        self._recorder.save(
            partial(self._writer.commit, give_up=self.give_up), status, self.clock, self.history.last
        )
        self._stored_trials = self.history.trial_count
        if renew:
            self._standings_due = started + (monotonic() - started) / STANDINGS_SHARE

    def _take_up(self, replay: Replay, memo: dict[str, Any]) -> None:
        """The search's memo, and the results that are stored but not yet taken."""
        if memo.get("search") == search.VERSION:
            self.history.last = replace(self.history.last, memo=memo["memo"])
        options, runs, trials = self.definition.options, replay.runs, self._trials
        if options.on_error == "worst":
            trials.failures.update(runs.trial[runs.status == "failed"].tolist())
        for number in self.history.open().number.tolist():
            run = int(replay.last_run[number])
            if run >= 0 and (runs.status[run] != "failed" or trials.failures[number] > options.retries):
                trials.answers[number], trials.runs[number] = runs.answer(run), run + 1

    def _ranks_last(self, failure: Failure) -> bool:
        """If not, the trial is tried again, or holds the race up."""
        options, number = self.definition.options, failure.job.number
        self._trials.failures[number] += 1
        if self._trials.failures[number] <= options.retries:
            self._trials.hand_back(number)
            return False
        if options.on_error == "stop":
            self._given_up[number] = failure
        return options.on_error == "worst"

    def _advance(self) -> None:
        history, trials = self.history, self._trials
        while not self.finished:
            if self.clock > OVERTIME * (self.definition.options.wall_time or math.inf):
                self._call_time()
            if trials.answered < history.last.due:
                return
            due = max(history.last.due, history.taken)
            numbers = history.open(due).number.tolist()
            history.take(due, self._objective.observe(map(trials.answers.pop, numbers)))
            self._step()
            self._recorder.use(list(map(trials.runs.pop, numbers)))

    def _call_time(self) -> None:
        late = list(filter(self._trials.lacks, self.history.open().number.tolist()))
        self._apply(Step(withdrawn=late, due=self.history.trial_count, memo=self.history.last.memo))

    def _step(self) -> None:
        self.history.clock = self.clock if self.definition.options.wall_time else 0.0
        self._apply(self._policy.step(self.history))

    def _apply(self, step: Step) -> None:
        self.history.apply(step)
        self._recorder.add_step(step, self.history)
        for number in step.withdrawn:
            self._trials.answers.pop(number, None)

    def _standings_are_due(self) -> bool:
        behind = self.standings is None or self.standings.totals.step != self.history.steps
        return behind and monotonic() >= self._standings_due

    def _renew_standings(self) -> None:
        self.standings = self._recorder.add_standings(self.history, self.definition, self._arguments)


@rarely_collected()
def create(
    database: Database,
    columns: dict[str, Any],
    definition: Definition,
    events: dict[str, dict[str, Any]],
    arguments: Callable[[Params], str],
) -> None:
    """Store a new race together with its first step."""
    history, recorder = History(), Recorder(database, definition.blocks)
    lessons = events.get("learned", {}).get("lessons", [])
    history.apply(policy(definition.space, definition.options, lessons).step(history))
    for kind, detail in events.items():
        recorder.add_event(0, kind, detail)
    recorder.add_step(history.last, history)
    recorder.add_standings(history, definition, arguments)
    columns = columns | {key: rows.to_json(value) for key, value in definition.to_stored().items()}
    columns |= {"created_at": rows.now(), "status": "unfinished"}
    recorder.save(partial(writer.create, database, columns), None, 0.0, history.last)


@rarely_collected()
def _checked_replay(stored: StoredRace) -> Replay:
    try:
        replay = Replay(stored)
        replay.whole(Judge(stored.options))
    except (LookupError, TypeError, ValueError) as error:  # edited rows can hold anything
        raise FraceError(
            f"The race {stored.name!r} cannot go on, because its runs no longer give its stored decisions. "
            f"{error} It was edited; see frace audit."
        ) from None
    return replay
