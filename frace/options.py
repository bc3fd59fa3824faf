"""The options of a race, checked once for Python, the command line, race files and the service."""

from collections.abc import Mapping
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from frace.errors import InputError, unknown

MIN_RUNS = 11
MAX_RUNS = 50
MOST_BLOCKS = 10_000_000

Model = TypeVar("Model", bound=BaseModel)


class Options(BaseModel):
    """All that steers a race besides its target and space. The number of workers steers nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(0, ge=0, lt=2**63)
    min_runs: int = Field(MIN_RUNS, ge=2)
    max_runs: int | None = Field(None, ge=1, le=MOST_BLOCKS)  # unset: MAX_RUNS, or no limit under a budget
    confidence: float = Field(0.95, gt=0, lt=1)
    budget: int | None = Field(None, ge=1, le=10**9)  # set: `tune` samples; unset: the grid is raced
    eliminate: bool = True
    instances: list[JsonValue] = []
    test_instances: list[JsonValue] = []
    shuffle: bool = True
    fresh_seeds: bool = False  # the seeds of validation, which no race uses
    deterministic: bool = False
    maximize: bool = False
    timeout: float | None = Field(None, gt=0)
    retries: int = Field(0, ge=0, le=100)
    on_error: Literal["stop", "worst"] = "stop"

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.budget is not None and not self.eliminate:
            raise ValueError("A budget needs elimination. Leave out the budget to run the full factorial.")
        limit = self.run_limit
        if self.eliminate and limit is not None and self.min_runs > limit:
            raise ValueError(
                f"min-runs ({self.min_runs}) is above max-runs ({limit}), so nothing would be compared. "
                "Lower min-runs or raise max-runs."
            )
        return self

    @property
    def run_limit(self) -> int | None:
        return MAX_RUNS if self.max_runs is None and self.budget is None else self.max_runs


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
