"""An evolutionary algorithm with adaptive operator selection as a target. The cost is in generations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import process_time
from typing import Any

import aos
from frace.errors import InputError, choose
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target

NAMES = {"problem": aos.PROBLEMS, "selection": aos.SELECTIONS, "credit": aos.CREDITS}
TRIAL_GENERATIONS = 100
MOST_TRACED = 1_000_000


class AosTarget(Target):
    """A problem and a combo. `fixed` holds the cap, the problem's sizes and any setting that is not raced."""

    kind = "aos"

    def __init__(self, problem: str, selection: str, credit: str | None = None, **fixed: Any):
        problem, selection = (
            choose("problem", problem, aos.PROBLEMS),
            choose("selection", selection, aos.SELECTIONS),
        )
        self._combo = {"selection": selection}
        if credit is not None:
            self._combo["credit"] = choose("credit", credit, aos.CREDITS)
        self._combo |= {key: fixed.pop(key) for key in (*aos.GRID, "operator") if key in fixed}
        with _explained():
            self._problem = _problem_settings(problem, fixed)
        self.check({name: values[0] for name, values in self.space().items()})

    def __call__(self, job: Job) -> Outcome:
        result = aos.run(**self.settings(job.params), seed=job.seed)
        return Outcome(result.generations, {"solved": result.solved, "best_fitness": result.best_fitness})

    def trace(self, params: Params, seed: int, generations: float, seconds: float) -> aos.Trace:
        """A run's first `generations`, each one recorded, unless that would take over `seconds`."""
        settings = self.settings(params) | {"seed": seed}
        with _explained():
            aos.run(**settings | {"cap": 1})  # compiles
            started = process_time()
            aos.run(**settings | {"cap": TRIAL_GENERATIONS})
            expected = (process_time() - started) * generations / TRIAL_GENERATIONS
            if generations > MOST_TRACED or expected > seconds:
                raise InputError(f"A run of {generations:,.0f} generations is too long to trace.")
            return aos.trace(**settings | {"cap": max(generations, 1)})

    def settings(self, params: Params) -> dict[str, Any]:
        """The keywords of `aos.run` for a candidate. A baseline's own `selection` replaces the combo."""
        return self._problem | ({} if "selection" in params else self._combo) | params

    def space(self) -> dict[str, list[Any]]:
        """The paper's grid for this rule; for `fixed`, the operators."""
        selection = self._combo["selection"]
        grid = (
            {"operator": aos.operators(self._problem["problem"])}
            if selection == "fixed"
            else aos.grid(selection)
        )
        return {name: list(values) for name, values in grid.items() if name not in self._combo}

    def spec(self) -> dict[str, Any]:
        return self._problem | self._combo

    def fingerprint(self) -> Fingerprint:
        return {"version": f"aos-{aos.VERSION}"}

    def title(self) -> str:
        return " ".join([self._problem["problem"], *map(str, self._combo.values())])

    def problem(self) -> str:
        name = self._problem["problem"]
        defaults = _problem_settings(name, {})
        unusual = [f"{key}={value}" for key, value in self._problem.items() if value != defaults[key]]
        return f"{name} ({', '.join(unusual)})" if unusual else name

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:
        if instances:
            raise InputError("The aos target takes no instances: its blocks differ by their seeds alone.")

    def check(self, params: Params) -> None:
        with _explained():
            aos.settings(**self.settings(params))

    def prepare(self) -> None:
        """Compile here, so that the first run's time is a run's."""
        # Not the grid's last values, which may be uniform choice and so another kernel.
        params = {name: values[0] for name, values in self.space().items()}
        aos.run(**self.settings(params) | {"cap": 1}, seed=0)

    def arguments(self, params: Params) -> str:
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in params.items())

    def baselines(self) -> dict[str, Params]:
        found = {}
        for selection in ("naive", "optimal"):
            try:
                self.check({"selection": selection})
            except InputError:  # there is no optimal choice for every problem
                continue
            found[selection] = {"selection": selection}
        return found


def _problem_settings(problem: str, given: dict[str, Any]) -> dict[str, Any]:
    settings = aos.settings(problem=problem, selection="naive", **given)
    return {key: value for key, value in settings.items() if key != "selection"}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except aos.SettingError as error:
        raise InputError(str(error)) from None
