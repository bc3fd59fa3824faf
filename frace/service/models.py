"""Requests and answers. No field holds a command, an import path, a file path or an expression."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from frace.service import limits


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    def given(self, *without: str) -> dict[str, Any]:
        return self.model_dump(exclude=set(without), exclude_none=True)


class Aos(Body):
    """A problem and a combo, as in `frace run aos`."""

    problem: str
    selection: str
    credit: str | None = None
    cap: int | None = Field(None, le=limits.CAP)
    k: int | None = None
    length: int | None = None
    b: int | None = None
    g: int | None = None
    m: int | None = None
    v: float | None = None
    u_star: float | None = None
    u: float | None = None
    part: str | None = None


class Cmaes(Body):
    """The BBOB functions, as in `frace run cmaes`."""

    functions: list[int] | None = None
    dimension: int | None = Field(None, le=limits.DIMENSION)
    evaluations: int | None = Field(None, le=limits.EVALUATIONS)


class Range(Body):
    """Values to sample under a budget."""

    type: Literal["real", "integer"]
    low: int | float
    high: int | float
    log: bool = False


class Amendable(Body):
    jobs: int | None = Field(None, ge=1, description="Worker processes. Default: all the service's cores.")
    max_runs: int | None = Field(None, ge=1, le=limits.MAX_RUNS)
    budget: int | None = Field(None, ge=1, le=limits.BUDGET)
    on_error: str | None = Field(None, description="stop or worst.")


class Resume(Amendable):
    accept_changed_target: bool | None = None


class Launch(Amendable):
    """Exactly one of `aos`, `cmaes` and `file`, with the options of `frace run`."""

    aos: Aos | None = None
    cmaes: Cmaes | None = None
    file: str | None = Field(None, description="One of the `files` of /api/catalog.")
    space: dict[str, list[bool | int | float | str] | Range] = Field(
        {}, description="Other values for parameters of a built-in target."
    )
    name: str | None = None
    seed: int | None = None
    min_runs: int | None = None
    confidence: float | None = None
    eliminate: bool | None = None
    timeout: float | None = None
    retries: int | None = None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if [self.aos, self.cmaes, self.file].count(None) != 2:
            raise ValueError("Give exactly one of aos, cmaes and file")
        if self.file is not None and self.space:
            raise ValueError("A race file has its own space. Leave out space")
        return self

    def options(self) -> dict[str, Any]:
        """The keywords of `frace.register`."""
        return self.given("aos", "cmaes", "file", "space", "jobs")


class Progress(BaseModel):
    name: str
    status: Literal["queued", "running", "finished", "stopped", "interrupted", "failed"]
    target: str
    problem: str
    candidates: int
    survivors: int
    blocks: int
    runs: int = Field(description="Those that the race has used.")
    stored_runs: int
    runs_left: int = Field(description="At most.")
    created_at: str
    stop_reason: str | None
    message: str | None = Field(description="Why the service's driver failed.")


class Runs(BaseModel):
    runs: list[dict[str, Any]]
    next: int | None = Field(description="The `after` of the next page, if more runs are stored.")


class Refusal(BaseModel):
    detail: str
