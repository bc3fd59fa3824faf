"""The modular CMA-ES on the BBOB functions, as a target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Integral
from typing import Any, ClassVar

from frace.errors import InputError, require, unknown
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target

VERSION = 1  # raise it whenever a seed's result changes

# The first level of each module switches it off.
MODULES: dict[str, list[Any]] = {
    "active": [False, True],
    "elitism": [False, True],
    "mirrored": [False, True],
    "orthogonal": [False, True],
    "sequential": [False, True],
    "threshold": [False, True],
    "tpa": [False, True],
    "pairwise": [False, True],
    "weights": ["default", "equal"],
    "base_sampler": ["gaussian", "sobol", "halton"],
    "ipop": ["off", "ipop", "bipop"],
}
PLAIN = {name: levels[0] for name, levels in MODULES.items()}

FUNCTIONS = range(1, 25)
DIMENSIONS = range(2, 1112)  # modcma's Sobol sequence ends there
BUDGETS = range(1, 10**9 + 1)
EVALUATIONS_PER_DIMENSION = 1000
PRECISION = 1e-8
ERROR_CAP = 1e12  # fixed, so that no run's cost depends on another run


def run_cost(first_hit: int | None, best_error: float | None, budget: int) -> float:
    """The quality q of a single run: up to 1 for a hit, by its speed; up to 2 for a miss, by its error."""
    if first_hit is not None:
        return first_hit / budget
    error = ERROR_CAP if best_error is None else min(best_error, ERROR_CAP)
    return 1 + math.log(error / PRECISION) / math.log(ERROR_CAP / PRECISION)


@dataclass
class CmaesTarget(Target):
    """One run minimises one BBOB function, the job's instance. Modules left out of the space are off."""

    kind: ClassVar[str] = "cmaes"

    functions: Sequence[int] = FUNCTIONS
    dimension: int = 5
    evaluations: int | None = None  # per run; unset: 1000 per dimension

    def __post_init__(self) -> None:
        self.functions = sorted({_within("BBOB function", number, FUNCTIONS) for number in self.functions})
        if not self.functions:
            raise InputError("No function was given. Choose BBOB functions from 1 to 24.")
        self.dimension = _within("dimension", self.dimension, DIMENSIONS)
        self.evaluations = _within("number of evaluations", self.budget, BUDGETS)
        require("modcma", "cmaes")
        require("ioh", "cmaes")

    @property
    def budget(self) -> int:
        return EVALUATIONS_PER_DIMENSION * self.dimension if self.evaluations is None else self.evaluations

    def space(self) -> dict[str, list[Any]]:
        """All 4,608 configurations."""
        return {name: list(levels) for name, levels in MODULES.items()}

    def instances(self) -> list[int]:
        """The race's instances: one for each function."""
        return list(self.functions)

    def __call__(self, job: Job) -> Outcome:
        from frace.targets.cmaes import optimiser

        self.check(job.params)
        problem = optimiser.bbob_problem(self._function(job.instance), self.dimension, job.seed)
        search = optimiser.configure(PLAIN | job.params, self.dimension, self.budget, job.seed)
        limit = self.budget if job.cutoff is None else math.ceil(job.cutoff)
        record = optimiser.minimise(search, problem, problem.optimum.y, limit, PRECISION)
        if job.cutoff is not None:
            return Outcome(record.evaluations, record._asdict())
        return Outcome(run_cost(record.first_hit, record.best_error, self.budget), record._asdict())

    def default_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """When tuning for time, the effort is the number of evaluations until the optimum is hit."""
        return {"cutoff": self.budget, "cutoff_digits": 0} if given.get("objective") == "time" else {}

    def check_cutoff(self, parameters: Sequence[str], cutoff: float | None) -> None:
        if cutoff is not None and cutoff > self.budget:
            raise InputError(
                f"The cutoff, {cutoff:,.0f}, is above the {self.budget:,} evaluations of a run. "
                "Raise evaluations."
            )

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:
        for instance in instances or [None]:
            self._function(instance)

    def _function(self, instance: Any) -> int:
        if instance is None and len(self.functions) == 1:
            return self.functions[0]
        if instance not in self.functions:
            raise InputError(
                f"The instance {instance!r} is not one of the functions {self.instances()}. "
                "Pass instances=target.instances() to the race."
            )
        return int(instance)

    def check(self, params: Params) -> None:
        for name, level in params.items():
            if name not in MODULES:
                raise unknown("module", name, MODULES)
            if level not in MODULES[name]:
                raise InputError(f"{name} cannot be {level!r}. Choose from: {MODULES[name]}.")

    def prepare(self) -> None:
        from frace.targets.cmaes import optimiser  # noqa: F401

    def fingerprint(self) -> Fingerprint:
        return {"version": f"cmaes {VERSION}, modcma {version('modcma')}, ioh {version('ioh')}"}

    def title(self) -> str:
        numbers = self.instances()
        if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
            return f"cmaes {self.dimension}d f{numbers[0]} to f{numbers[-1]}"
        return f"cmaes {self.dimension}d " + " ".join(f"f{number}" for number in numbers)

    def problem(self) -> str:
        return f"{self.title()}, {self.budget} evaluations"

    def baselines(self) -> dict[str, Params]:
        return {"plain CMA-ES": dict(PLAIN)}


def _within(what: str, value: Any, allowed: range) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) not in allowed:
        raise InputError(
            f"The {what} cannot be {value!r}. Give a whole number from {allowed[0]} to {allowed[-1]:,}."
        )
    return int(value)
