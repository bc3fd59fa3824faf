"""The options of a race, checked once for Python, the command line, race files and the service."""

import math
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    model_validator,
)

from frace.errors import InputError, unknown

MIN_RUNS = 11
MAX_RUNS = 50
MOST_BLOCKS = 10_000_000
BUDGETS = ("budget", "time_budget", "wall_time")
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

Model = TypeVar("Model", bound=BaseModel)


def _seconds(given: Any) -> Any:
    if isinstance(given, timedelta):
        return given.total_seconds()
    if not isinstance(given, str):
        return given
    text = given.strip().lower()
    try:
        return float(text[:-1]) * UNITS[text[-1]] if text[-1:] in UNITS else float(text)
    except ValueError:
        raise ValueError("Write a duration as 90, 30m or 2h") from None


def _names(given: Any) -> Any:
    return [given] if isinstance(given, str) else given or []


def _lower(given: Any) -> Any:
    return given.lower() if isinstance(given, str) else given


Duration = Annotated[float, BeforeValidator(_seconds)]


class Options(BaseModel):
    """All that steers a race besides its target and space. The number of workers steers nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(0, ge=0, lt=2**63)
    min_runs: int = Field(MIN_RUNS, ge=2)
    max_runs: int | None = Field(None, ge=1, le=MOST_BLOCKS)  # unset: MAX_RUNS, or no limit under a budget
    confidence: float = Field(0.95, gt=0, lt=1)
    budget: int | None = Field(None, ge=1, le=10**9)
    eliminate: bool = True
    instances: list[JsonValue] = []
    test_instances: list[JsonValue] = []
    shuffle: bool = True
    fresh_seeds: bool = False  # the seeds of validation, which no race uses
    deterministic: bool = False
    maximize: bool = False
    timeout: Duration | None = Field(None, gt=0)
    retries: int = Field(0, ge=0, le=100)
    on_error: Annotated[Literal["stop", "worst"], BeforeValidator(_lower)] = "stop"
    objective: Annotated[Literal["rank", "mean", "time"], BeforeValidator(_lower)] = "rank"
    cutoff: Duration | None = Field(None, gt=0)  # under `time`: the effort at which a run has not finished
    penalty: float = Field(10.0, ge=1)  # an unfinished run counts this many cutoffs
    capping: bool = True
    cutoff_digits: int | None = Field(None, ge=0, le=15)  # limits are rounded up to this many decimals
    time_budget: Duration | None = Field(None, gt=0)
    wall_time: Duration | None = Field(None, gt=0)
    width: int | None = Field(None, ge=1, le=10**9)  # the trials that may be open at once
    learn_from: Annotated[list[str], BeforeValidator(_names)] = []

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.samples and not self.eliminate:
            raise ValueError("A budget needs elimination. Leave out the budget to run the full factorial.")
        limit = self.run_limit
        if self.eliminate and limit is not None and self.min_runs > limit:
            raise ValueError(
                f"min-runs ({self.min_runs}) is above max-runs ({limit}), so nothing would be compared. "
                "Lower min-runs or raise max-runs."
            )
        if self.objective == "time" and self.maximize:
            raise ValueError("The objective time seeks the least effort, so it cannot maximize.")
        if self.objective != "time" and self.cutoff is not None:
            raise ValueError("A cutoff belongs to the objective time. Choose that, or set a timeout instead.")
        if self.learn_from and not self.samples:
            raise ValueError("learn-from guides a search, so it needs a budget.")
        return self

    @property
    def samples(self) -> bool:
        """Whether candidates are sampled under a budget. If not, the whole grid is raced."""
        return any(getattr(self, budget) is not None for budget in BUDGETS)

    @property
    def paths(self) -> dict[str, list[JsonValue]]:
        """The options that can name files, and so change when a project is moved."""
        return {"instances": self.instances, "test_instances": self.test_instances}

    @property
    def run_limit(self) -> int | None:
        return MAX_RUNS if self.max_runs is None and not self.samples else self.max_runs

    @property
    def block_limit(self) -> float:
        """The blocks that may be used. Repeating a deterministic run is no evidence."""
        existing = max(len(self.instances), 1) if self.deterministic else math.inf
        return min(existing, self.run_limit or math.inf)


def checked(model: type[Model], values: Mapping[str, Any], kind: str = "option") -> Model:
    """`values` as a `model`, or an InputError that names the first fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = error.errors()
    for fault in faults:
        if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
            raise unknown(kind, fault["loc"][0], model.model_fields)
    fault = faults[0]
    message = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        raise InputError(message)
    if fault["type"] == "missing":
        raise InputError(f"The {kind} {fault['loc'][0]!r} is missing.")
    raise InputError(f"{fault['loc'][0]} cannot be {fault['input']!r:.80}: {message.rstrip('.')}.")
