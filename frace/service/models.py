"""Requests and answers. No field holds a command, an import path or a file path.

The page makes its controls from these: a field's title is its label, and `group` its place in the form.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from frace.options import Duration
from frace.service import limits

Value = bool | int | float | str
Lower = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)
Listed = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
OnError = Annotated[Literal["stop", "worst"], Lower]

BUDGETS, OBJECTIVE, RACING = "Budgets", "Objective", "Racing"
RUNS, INSTANCES = "Workers and failures", "Instances"


def control(title: str, description: str, group: str = "", **bounds: Any) -> Any:
    """A field that may be left out."""
    return Field(None, title=title, description=description, json_schema_extra={"group": group}, **bounds)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    def given(self, *without: str) -> dict[str, Any]:
        return self.model_dump(exclude=set(without), exclude_none=True)


class Aos(Body):
    """A problem and one combo or several, as in `frace run aos`. Only built-in parts can be named."""

    problem: str
    selection: str | list[str]
    credit: str | list[str] | None = None
    cap: int | None = control("Cap", "The most generations of a run.", "Problem sizes", le=limits.CAP)
    k: int | None = control("k", "Of either problem.", "Problem sizes")
    length: int | None = control("length", "Of the path.", "Problem sizes")
    b: int | None = control("b", "Of the royal road.", "Problem sizes")
    g: int | None = control("g", "Of the royal road.", "Problem sizes")
    m: int | None = control("m", "Of the royal road.", "Problem sizes")
    v: float | None = control("v", "Of the royal road.", "Problem sizes")
    u_star: float | None = control("u*", "Of the royal road.", "Problem sizes")
    u: float | None = control("u", "Of the royal road.", "Problem sizes")
    part: str | None = control("part", "Of the royal road.", "Problem sizes")


class Cmaes(Body):
    """The BBOB functions, as in `frace run cmaes`."""

    functions: list[int] | None = control("Functions", "From 1 to 24. Default: all.")
    dimension: int | None = control("Dimension", "Default: 5.", le=limits.DIMENSION)
    evaluations: int | None = control("Evaluations", "Of a run.", le=limits.EVALUATIONS)


class Range(Body):
    type: Literal["real", "integer"]
    low: int | float
    high: int | float
    log: bool | None = None
    step: int | float | None = None
    digits: int | None = None
    when: str | None = None


class Choices(Body):
    type: Literal["categorical", "ordinal"] | None = None
    values: list[Value]
    when: str | None = None


class Work(Body):
    """What every request that makes runs takes."""

    jobs: int | None = control("Workers", "Default: all the service's.", RUNS, ge=1)
    on_error: OnError | None = control("On a failed run", "Stop, or rank it worst.", RUNS)
    accept_changed_target: bool | None = control("Accept a changed target", "After a bug fix.", RUNS)


class Resume(Work):
    """The options that may change in mid-race."""

    max_runs: int | None = control("Max runs", "Of each candidate.", RACING, ge=1, le=limits.MAX_RUNS)
    budget: int | None = control("Budget", "Runs in all.", BUDGETS, ge=1, le=limits.BUDGET)
    time_budget: Duration | None = control(
        "Time budget", "Summed over the runs.", BUDGETS, gt=0, le=limits.EFFORT
    )
    wall_time: Duration | None = control("Wall time", "As 90, 30m or 2h.", BUDGETS, gt=0, le=limits.SECONDS)
    width: int | None = control("Width", "Runs open at once.", RACING, ge=1, le=limits.WIDTH)


class Launch(Resume):
    """One of `aos`, `cmaes` and `file`; or, for a race whose costs are told, only a `space`."""

    aos: Aos | None = None
    cmaes: Cmaes | None = None
    file: str | None = Field(None, description="One of the `files` of /api/catalog.")
    space: dict[str, list[Value] | Range | Choices] = Field(
        {},
        max_length=limits.PARAMETERS,
        description="The parameters of a race without a target, or other values for a built-in target's.",
    )
    forbidden: list[str] = Field([], description="Combinations to leave out, in a race without a target.")
    name: str | None = control("Name", "Default: made from the race.")
    start: Annotated[list[dict[str, Value]], Listed, Field(max_length=limits.STARTS)] | None = control(
        "Default", "Your own setting, for the winner to beat."
    )
    learn_from: Annotated[list[str], Listed, Field(max_length=limits.NAMES)] | None = control(
        "Learn from", "Earlier races, as a hint.", BUDGETS
    )
    objective: Annotated[Literal["rank", "mean", "time"], Lower] | None = control(
        "Objective", "What makes a candidate the best.", OBJECTIVE
    )
    maximize: bool | None = control("Maximize", "Higher costs are better.", OBJECTIVE)
    cutoff: Duration | None = control(
        "Cutoff", "The effort at which to give up.", OBJECTIVE, le=limits.EFFORT
    )
    penalty: float | None = control("Penalty", "The cutoffs that giving up counts.", OBJECTIVE)
    capping: bool | None = control("Capping", "Stop slow runs early.", OBJECTIVE)
    cutoff_digits: int | None = control("Cutoff digits", "The decimals of a run's limit.", OBJECTIVE)
    min_runs: int | None = control("Min runs", "Before any test.", RACING)
    confidence: float | None = control("Confidence", "Of the tests.", RACING)
    eliminate: bool | None = control("Eliminate", "If not, all get every run.", RACING)
    seed: int | None = control("Seed", "Of blocks and sampling.", RACING)
    timeout: Duration | None = control("Timeout", "Of a run.", RUNS, le=limits.SECONDS)
    retries: int | None = control("Retries", "Of a failed run.", RUNS)
    instances: list[int | float | str] | None = control(
        "Instances", "Of a race file: some of its own.", INSTANCES
    )
    test_instances: list[int | float | str] | None = control(
        "Test instances", "Held out to validate.", INSTANCES
    )
    shuffle: bool | None = control("Shuffle", "Take the instances in random order.", INSTANCES)
    deterministic: bool | None = control("Deterministic", "The seed changes no cost.", INSTANCES)

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        targets = 3 - [self.aos, self.cmaes, self.file].count(None)
        if targets > 1 or not (targets or self.space):
            raise ValueError("Give one of aos, cmaes and file; or only a space, to tell the costs yourself")
        if self.file is not None and self.space:
            raise ValueError("A race file has its own space. Leave out space")
        if targets and self.forbidden:
            raise ValueError("Only a race without a target takes forbidden")
        return self

    def options(self) -> dict[str, Any]:
        """The keywords that define the race."""
        return self.given("aos", "cmaes", "file", "space", "forbidden", "jobs", "accept_changed_target")


class Ablate(Work):
    runs: int | None = control("Fresh runs", "Of each candidate.", ge=1, le=limits.FRESH_RUNS)
    start: dict[str, Value] | None = control("Start from", "In place of the race's default.")


class Validate(Work):
    top: int | None = control("Candidates", "From the best down. Default: 1.", ge=1, le=limits.NAMES)
    runs: int | None = control("Fresh runs", "Of each candidate.", ge=1, le=limits.FRESH_RUNS)
    baselines: bool | None = control("Baselines", "Run the default and baselines too.")


class Comparing(BaseModel):
    """A query, and so not strict."""

    names: list[str] = Field(min_length=1, max_length=limits.NAMES)
    own: bool | None = control("Own runs", "Even if there are fresh ones.")
    confidence: float | None = control("Confidence", "Default: 0.95.")
    accept_changed_target: bool | None = control("Accept a changed target", "Even if their targets differ.")


class Ask(Body):
    count: int = Field(1, ge=1, le=limits.JOBS_ASKED)
    lease: Duration = Field(3600, ge=0, le=limits.SECONDS, description="For so long, nobody else gets them.")


class Tell(Body):
    job: int
    cost: float | Literal["failed", "rejected", "Infinity", "-Infinity"]
    seconds: float | None = Field(None, ge=0, description="Default: the time since it was asked for.")
    details: dict[str, Any] | None = None


class Job(BaseModel):
    job: int
    candidate: int
    params: dict[str, Any]
    block: int
    instance: Any
    seed: int
    cutoff: float | None


class Asked(BaseModel):
    jobs: list[Job] = Field(description="Empty until more is told, and once the race is finished.")
    finished: bool


class Told(BaseModel):
    finished: bool
    again: bool = Field(description="The run failed, and the race cannot go on until it is made again.")


class Progress(BaseModel):
    name: str
    status: Literal["queued", "running", "waiting", "finished", "stopped", "interrupted", "failed"]
    task: Literal["race", "validate", "ablate"] = Field(description="What `status` or `message` is about.")
    target: str
    problem: str
    combo: str | None = Field(description="Of an AOS race.")
    seed: int
    candidates: int
    survivors: int
    blocks: int
    runs: int = Field(description="Those that the race has used.")
    stored_runs: int
    runs_left: int = Field(description="At most.")
    fresh_runs: int = Field(description="Those of its validations and ablations.")
    done: float = Field(description="From 0 to 1: how near it is to its first limit.")
    created_at: str
    stop_reason: str | None
    message: str | None = Field(description="Why it failed.")


class Leader(BaseModel):
    since: float = Field(description="What had been spent when it took the lead.")
    candidate: int
    runs: int
    cost: float = Field(description="Over all its runs, adjusted for how hard its blocks were.")
    is_bound: bool = Field(description="It has capped runs, so its cost is at least this.")


class Curve(BaseModel):
    average: str = Field(description="What the costs are: median or mean.")
    unit: str = Field(description="Of `spent` and `since`.")
    spent: float
    leaders: list[Leader]
    default: Leader | None
    convergence: str


class Runs(BaseModel):
    runs: list[dict[str, Any]]
    next: int | None = Field(description="The `after` of the next page, if more runs are stored.")


class Refusal(BaseModel):
    detail: str
