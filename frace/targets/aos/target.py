"""The target itself."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import process_time
from typing import Any, Self

import aos
from aos.optimal import plans_in_seconds
from frace.errors import InputError, choose, unknown
from frace.targets.aos.parts import ROLES, Named, explained, named
from frace.targets.aos.spaces import Combos
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target, TargetError
from frace.targets.python import ownership

NAMES = {"problem": aos.PROBLEMS, "selection": aos.SELECTIONS, "credit": aos.CREDITS}
TRIAL_GENERATIONS = 100
MOST_TRACED = 1_000_000


class AosTarget(Target):
    """A problem, with one combo or several.

    Each part is a name, a class or FILE.py:Class, seen from `folder`. `selection` and `credit` may be lists,
    or `all`. `fixed` holds the cap, the problem's sizes and any setting that is not raced.
    """

    kind = "aos"

    def __init__(
        self, problem: Any, selection: Any, credit: Any = None, *, folder: str | Path = ".", **fixed: Any
    ):
        self._problem = _the_problem(problem, Path(folder))
        self._combos = Combos(
            named("selection", selection, Path(folder)),
            {} if credit is None else named("credit", credit, Path(folder)),
            aos.operators(self._problem.part.setting),
        )
        self._own = [each for each in (self._problem, *self._combos.parts) if each.part.own]
        if self._own:
            self.kind = "own_aos"  # type: ignore[misc]
        shared = {name: fixed.pop(key) for key in list(fixed) if (name := self._combos.spelt(key))}
        self._fixed = {name: shared[name] for name in self._combos.parameters if name in shared}
        self._sizes = self._checked_sizes(fixed)
        self._checked: dict[object, Params] = {}  # a candidate of each combo that has compiled
        self._sent_fingerprint: Fingerprint | None = None
        for params in self._combos.examples(self._fixed):
            with explained():
                aos.settings(**self.settings(params))

    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> Self:
        """Executes no file of a user's, so it is safe for a spec from a database or a request."""
        for value in (value for value in spec.values() if ":" in str(value)):
            raise InputError(
                f"Only built-in problems, rules and credit schemes can be named here, not {value}."
            )
        return cls(**spec)

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the classes themselves, and so computes what they did when they were sent."""
        return vars(self) | {"_sent_fingerprint": self.fingerprint() if self._own else None}

    def __call__(self, job: Job) -> Outcome:
        settings = self.settings(job.params)
        if job.cutoff is not None:
            settings["cap"] = max(1, int(min(settings["cap"], job.cutoff)))
        with explained(TargetError):
            result = aos.run(**settings, seed=job.seed)
        cost = result.generations if result.solved or job.cutoff is None else job.cutoff
        return Outcome(cost, {"solved": result.solved, "best_fitness": result.best_fitness})

    def trace(self, params: Params, seed: int, generations: float, seconds: float) -> aos.Trace:
        """A run's first `generations`, each one recorded, unless that would take over `seconds`."""
        settings = self.settings(params) | {"seed": seed}
        with explained():
            aos.run(**settings | {"cap": 1})  # compiles
            started = process_time()
            aos.run(**settings | {"cap": TRIAL_GENERATIONS})
            expected = (process_time() - started) * generations / TRIAL_GENERATIONS
            if generations > MOST_TRACED or expected > seconds:
                raise InputError(f"A run of {generations:,.0f} generations is too long to trace.")
            return aos.trace(**settings | {"cap": max(int(generations), 1)})

    def settings(self, params: Params) -> dict[str, Any]:
        """The keywords of `aos.run` for a candidate. It may name another selection, as a baseline does."""
        params = {name.lower(): value for name, value in params.items()}
        names = {"problem": self._problem.label} | self._combos.names() | params
        problem, selection = (self._part(role, names[role]) for role in ("problem", "selection"))
        parts = [problem, selection]
        if "credit" in (names if selection.part.cls else params):
            parts.append(self._part("credit", names["credit"]))
        taken = {name.lower() for each in parts[1:] for name in each.part.parameters}
        fixed = {name.lower(): value for name, value in self._fixed.items() if name.lower() in taken}
        sizes = {name.lower(): value for name, value in self._sizes.items()}
        return sizes | fixed | params | {each.part.role: each.part.setting for each in parts}

    def _part(self, role: str, label: Any) -> Named:
        """A candidate may be from a database, so it can name no file that the target does not."""
        if isinstance(label, list):
            raise InputError(f"With several combos, {role} is a parameter. Race the target's space().")
        own = {each.label: each for each in self._own if each.part.role == role}
        label = choose(role, str(label), [*own, *NAMES[role]])
        return own.get(label) or named(role, label, Path())[label]

    def space(self, values: Mapping[str, Any] | None = None, *, ranges: bool = False) -> dict[str, Any]:
        """The `values` of some parameters, and the paper's grid for the others; for `fixed`, the operators.

        With several combos, `selection` and `credit` are parameters, and `ranges` replace the grid.
        """
        given, others = {}, {}
        for name, each in (values or {}).items():
            if spelling := self._combos.spelt(name):
                given[spelling] = each
            elif name in (*ROLES, *self._sizes):
                others[name] = each
            else:
                known = ", ".join(self._combos.parameters) or "no parameters"
                raise InputError(f"{','.join(self._combos.selections)} has no {name}. It has: {known}.")
        if "selection" in others:  # then the grid of the target's own rule need not apply
            return others | given
        return self._combos.space(given, self._fixed, ranges) | others

    def spec(self) -> dict[str, Any]:
        sources = {"sources": {each.label: each.path for each in self._own}} if self._own else {}
        return {"problem": self._problem.label} | self._sizes | self._combos.names() | self._fixed | sources

    def fingerprint(self) -> Fingerprint:
        if self._sent_fingerprint:
            return self._sent_fingerprint
        own = {part: value for each in self._own for part, value in _fingerprint(each).items()}
        return {"version": f"aos-{aos.VERSION}"} | own

    def title(self) -> str:
        return " ".join([self._problem.part.name, self._combos.words, *map(str, self._fixed.values())])

    def problem(self) -> str:
        label, defaults = self._problem.label, self._problem.part.parameters | {"cap": aos.CAP}
        marks = [f"{key}={value}" for key, value in self._sizes.items() if value != defaults[key]]
        if self._problem.part.own:  # after an edit, its costs are another problem's
            marks.append(f"code {hashlib.sha256(repr(_fingerprint(self._problem)).encode()).hexdigest()[:6]}")
        return f"{label} ({', '.join(marks)})" if marks else label

    def default_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """Under `time` a run that does not finish counts as the cap, as it does in every other AOS figure."""
        return {"cutoff": self._sizes["cap"], "penalty": 1} if given.get("objective") == "time" else {}

    def check_cutoff(self, parameters: Sequence[str], cutoff: float | None) -> None:
        if cutoff is not None and cutoff > (cap := self._sizes["cap"]):
            raise InputError(f"The cutoff is above the cap of {cap:,} generations. Raise the cap instead.")

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:
        if instances:
            raise InputError("The aos target takes no instances: its blocks differ by their seeds alone.")
        for each, name in self._combos.lacking([*parameters, *self._fixed]):
            if each.part.own:
                raise InputError(
                    f"{each.part.name} needs values for {name}. Give them as --param {name}=1,2,3, "
                    "or among the race's parameters."
                )

    def check(self, params: Params) -> None:
        """With a user's parts this starts the run, so that code that fails is refused before the race."""
        settings = self.settings(params)
        with explained():
            aos.settings(**settings)
            if any(isinstance(settings.get(role), type) for role in ROLES):
                aos.run(**settings | {"cap": 1}, seed=0)
                self._checked[settings["selection"], settings.get("credit")] = params

    def prepare(self) -> None:
        """Compile here, so that the first run's time is a run's."""
        for params in [*self._combos.examples(self._fixed), *self._checked.values()]:
            with suppress(aos.CodeError):  # a run will report it
                aos.run(**self.settings(params) | {"cap": 1}, seed=0)

    def arguments(self, params: Params) -> str:
        options = {*ROLES, *aos.GRID, "operator"}
        return " ".join(
            f"--{name.replace('_', '-')} {value}" if name in options else f"--param {name}={value}"
            for name, value in params.items()
        )

    def baselines(self) -> dict[str, Params]:
        has_optimal = plans_in_seconds({"problem": self._problem.label} | self._sizes)
        return {name: {"selection": name} for name in ["naive", *["optimal"] * has_optimal]}

    def _checked_sizes(self, given: dict[str, Any]) -> dict[str, Any]:
        """The cap and the problem's sizes, with the defaults filled in."""
        known = ["cap", *self._problem.part.parameters]
        for key in (key for key in given if key.lower() not in map(str.lower, known)):
            if key in (*aos.GRID, "operator"):
                raise InputError(f"{key} does not apply to {self._combos.words}. Remove it.")
            raise unknown(
                f"setting of {self._problem.label}", key, [*known, *self._combos.parameters, *ROLES]
            )
        with explained():
            settings = aos.settings(problem=self._problem.part.setting, selection="naive", **given)
        return {key: settings[key] for key in known}


def size_names(problem: Any) -> list[str]:
    """The settings that belong to the problem, and so are not raced."""
    return ["cap", *_the_problem(problem, Path()).part.parameters]


def _the_problem(given: Any, folder: Path) -> Named:
    problem, *others = named("problem", given, folder).values()
    if others:
        raise InputError("A race has one problem, since generations on different ones cannot be compared.")
    return problem


def _fingerprint(own: Named) -> Fingerprint:
    from frace.targets.fingerprints import fingerprint  # which workers can do without

    ownership.adopt(own.part.cls.__module__)
    return fingerprint(own.part.cls)
