"""What is tuned. Workers import this module, so it stays free of heavy libraries."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

Params = dict[str, Any]
Fingerprint = dict[str, str]  # a hash for each part, under a name that tells a user what has changed
Clock = Literal["wall", "cpu"]


class Job(NamedTuple):
    """One candidate on one block. `params` leaves out inactive parameters."""

    params: Params
    instance: Any
    seed: int
    block: int
    candidate: int = 0
    instance_number: int = 0  # position in the race's instances, from 1; 0 without instances
    cutoff: float | None = None  # when tuning for time: the effort at which the run may give up
    number: int = 0  # the trial's, by which a result is told


class Outcome(NamedTuple):
    """What a target may return in place of a bare cost."""

    cost: float
    details: dict[str, Any] | None = None  # stored with the run, as JSON
    rejected: bool = False  # the candidate leaves at once, with no test
    seconds: float | None = None  # what the run counts against a time budget, in place of its measured time


class TargetError(Exception):
    """A run failed for a reason that the message tells in full, so no traceback is stored."""


class TimedOutError(Exception):
    """A target has stopped its own run at the race's timeout."""


class Target(ABC):
    """A callable that can also be stored, recognised and described. Built-in ones are dataclasses."""

    kind: ClassVar[str]
    stops_itself: ClassVar[bool] = False  # `run` keeps to the timeout, so its worker need not be killed
    one_run_per_candidate: ClassVar[bool] = False  # two runs of one candidate must never go on at once
    runs_in_caller: ClassVar[bool] = False  # with one job and no timeout, no worker process is started

    @abstractmethod
    def __call__(self, job: Job) -> float | Outcome: ...

    @abstractmethod
    def fingerprint(self) -> Fingerprint:
        """Changes whenever a job's cost might. Where a file lies is no part of it."""

    @abstractmethod
    def title(self) -> str:
        """A few words for the race's default name."""

    def run(self, job: Job, timeout: float | None) -> float | Outcome:
        """What a worker calls."""
        return self(job)

    def clock(self) -> Clock | None:
        """The seconds that are the cost, if any. Such a run is stopped at `job.cutoff`."""
        return None

    def default_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options of a race that this target implies, beside those that the user has `given`."""
        return {}

    def spec(self) -> dict[str, Any]:
        """The JSON values from which `from_spec` rebuilds the target."""
        assert is_dataclass(self)
        return asdict(self)

    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> Self:
        return cls(**spec)

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        """A stored `spec` with each absolute path in it passed through `moved`."""
        return spec

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        """The part of a stored `spec` that tells one target from another, wherever its files lie."""
        return spec

    def problem(self) -> str:
        """What is being solved. Costs are comparable between races that have the same."""
        return self.title()

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:  # noqa: B027
        """Raise InputError, before any run, if these parameter names or instances do not suit the target."""

    def check_cutoff(self, parameters: Sequence[str], cutoff: float | None) -> None:  # noqa: B027
        """Raise InputError, before any run, if the race's cutoff, or its lack, does not suit the target."""

    def check(self, params: Params) -> None:  # noqa: B027
        """Raise InputError, before any run, for a candidate that cannot run."""

    def prepare(self) -> None:  # noqa: B027
        """Load what runs need, once in each worker, outside any run's time and timeout."""

    def arguments(self, params: Params) -> str:
        """A candidate, ready to paste."""
        return shlex.join(f"--{name}={value}" for name, value in params.items())

    def command(self, job: Job) -> str | None:
        """The command line that repeats a job, if there is one."""
        return None

    def baselines(self) -> dict[str, Params]:
        """Named settings that validation runs beside the winner."""
        return {}

    def repeatable(self) -> bool:
        """Whether a job gives the same cost every time. A measured time does not."""
        return self.clock() is None
