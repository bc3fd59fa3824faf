"""What is tuned. Workers import this module, so it stays free of heavy libraries."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass
from typing import Any, ClassVar, NamedTuple, Self

Params = dict[str, Any]


class Job(NamedTuple):
    """One candidate on one block. `params` leaves out inactive parameters."""

    params: Params
    instance: Any
    seed: int
    block: int
    candidate: int = 0
    instance_number: int = 0  # position in the race's instances, from 1; 0 without instances


class Outcome(NamedTuple):
    """What a target may return in place of a bare cost."""

    cost: float
    details: dict[str, Any] | None = None  # stored with the run, as JSON
    rejected: bool = False  # the candidate leaves at once, with no test


class TargetError(Exception):
    """A run failed for a reason that the message tells in full, so no traceback is stored."""


class Target(ABC):
    """A callable that can also be stored, recognised and described. Built-in ones are dataclasses."""

    kind: ClassVar[str]

    @abstractmethod
    def __call__(self, job: Job) -> float | Outcome: ...

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever a job's cost might."""

    @abstractmethod
    def title(self) -> str:
        """A few words for the race's default name."""

    def spec(self) -> dict[str, Any]:
        """The JSON values from which `from_spec` rebuilds the target."""
        assert is_dataclass(self)
        return asdict(self)

    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> Self:
        return cls(**spec)

    def identity(self) -> dict[str, Any]:
        """The part of `spec` that tells one target from another."""
        return self.spec()

    def problem(self) -> str:
        """What is being solved. Costs are comparable between races that have the same."""
        return self.title()

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:  # noqa: B027
        """Raise InputError, before any run, if these parameter names or instances do not suit the target."""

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
        return True
