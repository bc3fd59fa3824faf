"""An irace scenario as a race."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from frace.errors import InputError, choose
from frace.files import Setup
from frace.files.instances import files_under, strays
from frace.files.irace.configurations import read_configurations
from frace.files.irace.parameters import DIGITS, read_parameters
from frace.files.irace.settings import REPLACED, Vector, read_settings
from frace.files.text import read_text
from frace.options import BUDGETS, Options, checked
from frace.space import Space
from frace.space.operators import MISSING, number
from frace.space.parameters import Choice
from frace.space.places import within
from frace.targets.irace import DEFAULT_LINE, LEAST_TIME, IraceTarget, r_text, refuse_shell_syntax
from frace.targets.process import find_program

_OBJECTIVES = {"F-test": "rank", "friedman": "rank"} | dict.fromkeys(
    ["t-test", "t.none", "t-test-holm", "t.holm", "t-test-bonferroni", "t.bonferroni"], "mean"
)

_PROJECT_FILES = {
    "parameterFile": "parameters.txt",
    "targetRunner": "target-runner",
    "configurationsFile": "",
}

Listings = Callable[[], list[list[str]]]


class Scenario(NamedTuple):
    setup: Setup
    replaced: list[str]  # the options in the file that steer irace's own search
    test_elites: int  # how many of the best candidates to run on the test instances
    jobs: int | None
    warnings: list[str]


class _Settings:
    """A scenario's options, each read as the type that it should have."""

    def __init__(self, path: Path) -> None:
        self.file = path
        self.warnings: list[str] = []
        self.values = read_settings(path)

    def text(self, name: str, default: str = "") -> str:
        value = self.values.get(name, default)
        if not isinstance(value, str):
            raise InputError(f"{self.file}: {name} takes text in quotes, not {value!r:.80}.")
        return value

    def path(self, name: str, default: str = "") -> Path | None:
        text = self.text(name, default)
        return (self.file.parent / Path(text).expanduser()).resolve() if text else None

    def real(self, name: str, default: float = 0) -> float:
        given = self.values.get(name, default)
        value = MISSING if isinstance(given, Vector) else number(given)
        if value is MISSING or not math.isfinite(value):
            raise InputError(f"{self.file}: {name} takes a number, not {given!r:.80}.")
        return value

    def whole(self, name: str, default: int = 0) -> int:
        if (value := self.real(name, default)) % 1:
            raise InputError(f"{self.file}: {name} takes a whole number, not {value}.")
        return int(value)

    def at_least(self, name: str, least: float, default: float) -> float:
        if (value := self.real(name, default)) < least:
            raise InputError(f"{self.file}: {name} must be {least} or more, not {r_text(value)}.")
        return value


def read_scenario(
    path: str | Path, given: Mapping[str, Any] | None = None, earlier: Listings = list
) -> Scenario:
    """Paths in the file, and irace's default ones, are seen from the file's folder.

    The options of the race that are `given` override the file's. `earlier` gives the instances of earlier
    races, seen from their execDir, by which files that their runs have written are told from instances.
    """
    settings = _Settings(Path(path).absolute())
    options = _options(settings, given or {}, earlier)
    settings.at_least("testNbElites", 0, 1)
    parameters = settings.path("parameterFile", "parameters.txt")
    assert parameters
    space, switches = read_parameters(
        parameters, settings.whole("digits", DIGITS), settings.path("forbiddenFile")
    )
    start = _starting_candidates(settings, space)
    space = space.with_rules((), start) if start else space
    target = _target(settings, switches, options)
    with within(settings.file):
        target.check_race(list(switches), [*options["instances"], *options["test_instances"]])
        for name, parameter in space.parameters.items():
            for value in parameter.values if isinstance(parameter, Choice) else [0]:
                refuse_shell_syntax(f"{switches[name]}{value}")
    if options.get("objective") == "time":
        settings.warnings.append("Runs are capped, so the cost must be their time. If not, set capping = 0.")
    replaced = [name for name in settings.values if name in REPLACED]
    jobs = max(settings.whole("parallel"), 1) if "parallel" in settings.values else None
    return Scenario(
        Setup(target, space, options), replaced, settings.whole("testNbElites", 1), jobs, settings.warnings
    )


def _starting_candidates(settings: _Settings, space: Space) -> list[dict[str, Any]]:
    """Those that can run."""
    if not (path := settings.path("configurationsFile")):
        return []
    faults: list[InputError] = []
    # Projects for irace before version 4, which alone have these options, may hold illegal ones.
    is_old = settings.values.keys() & {"digits", "forbiddenFile"}
    candidates = read_configurations(path, space, faults.append if is_old else None)
    settings.warnings += [f"{fault} That configuration is left out." for fault in faults]
    start = []
    for row, candidate in enumerate(candidates, 1):
        if rule := space.forbidden_by(candidate):
            settings.warnings.append(f"Configuration {row} of {path} is left out, as {rule} forbids it.")
        else:
            start.append(candidate)
    return start


def _options(settings: _Settings, given: Mapping[str, Any], earlier: Listings) -> dict[str, Any]:
    options = {
        **_goal(settings),
        "instances": _instances(settings, "instances", "trainInstances", earlier),
        "test_instances": _instances(settings, "testInstances", "testInstances", earlier),
        "seed": settings.whole("seed") % 2**63,  # R's seeds may be negative
        "confidence": settings.real("confidence", 0.95),
        "shuffle": bool(settings.whole("sampleInstances", 1)),
        "deterministic": bool(settings.whole("deterministic")),
        "retries": settings.whole("targetRunnerRetries"),
        "timeout": settings.real("targetRunnerTimeout") or None,
    }
    options |= given
    if not any(options.get(budget) for budget in BUDGETS):
        raise InputError(f"{settings.file} sets no budget. Pass --budget, or add: maxExperiments = 1000")
    with within(settings.file):
        if not options["instances"]:
            raise InputError("There are no instances. Set trainInstancesDir or trainInstancesFile.")
        _check_test_files(options["instances"], options["test_instances"], settings)
        checked(Options, options)
    return options


def _goal(settings: _Settings) -> dict[str, Any]:
    """The budgets and the objective."""
    budgets = {
        "budget": max(settings.whole("maxExperiments"), settings.whole("minExperiments")),
        "time_budget": settings.real("maxTime"),
    }
    goal: dict[str, Any] = {name: value for name, value in budgets.items() if value > 0}
    test = settings.text("testType", "F-test")
    with within(settings.file):
        objective = _OBJECTIVES[choose("testType", test, _OBJECTIVES)]
    is_bounded = settings.real("boundMax") > 0
    if not settings.whole("capping", is_bounded and "time_budget" in goal and settings.whole("elitist", 1)):
        return goal if objective == "rank" else goal | {"objective": objective}
    if not is_bounded:
        raise InputError(f"{settings.file}: capping needs the longest time of a run. Set boundMax.")
    return goal | {"objective": "time", "penalty": settings.at_least("boundPar", 1, 1)}


def _check_test_files(train: list[str], test: list[str], settings: _Settings) -> None:
    """A test instance that is missing would otherwise show only after the whole budget is spent."""
    folder = settings.path("execDir", ".")

    def is_file(instance: str) -> bool:
        names = [instance, *instance.split()[:1]]
        return any(os.path.isfile(Path(folder or "", name)) for name in names)  # noqa: PTH113

    if test and settings.whole("testNbElites", 1) and all(map(is_file, train)):
        for instance in test:
            if not is_file(instance):
                raise InputError(
                    f"The test instance {instance} is no file, though all training instances are."
                )


def _instances(settings: _Settings, vector: str, prefix: str, earlier: Listings) -> list[str]:
    if (given := settings.values.get(vector)) is not None:
        return [r_text(each) for each in (given if isinstance(given, Vector) else [given])]
    file = settings.path(f"{prefix}File")
    # Before version 4, irace looked in ./Instances by default.
    old_default = vector == "instances" and not file and (settings.file.parent / "Instances").is_dir()
    folder = settings.path(f"{prefix}Dir", "Instances" if old_default else "")
    if file:
        lines = (line.partition("#")[0].strip() for line in read_text(file).split("\n"))
        instances = [f"{folder}/{line}" if folder else line for line in lines if line]
    else:
        instances = _without_outputs(files_under(folder), settings, earlier) if folder else []
    if (file or folder) and not instances:
        raise InputError(
            f"Found no instances in {file or folder}. Check {prefix}{'File' if file else 'Dir'}."
        )
    return instances


def _without_outputs(found: list[str], settings: _Settings, earlier: Listings) -> list[str]:
    folder = str(settings.path("execDir", "."))
    project = [settings.file.resolve(), *(settings.path(*each) for each in _PROJECT_FILES.items())]
    for listing in reversed(earlier()):
        before = [os.path.normpath(Path(folder, each)) for each in listing]
        if outputs := set(strays(found, before, folder, list(map(str, project)))):
            settings.warnings.append(
                f"Files that have appeared since an earlier race and look like output are no instances "
                f"({len(outputs):,}, such as {min(outputs)}). To include them, list the instances in a file."
            )
            return [path for path in found if path not in outputs]
    return found


def _target(settings: _Settings, switches: dict[str, str], options: dict[str, Any]) -> IraceTarget:
    home = str(settings.file.parent.resolve())
    folder = settings.path("execDir", ".")
    runner = settings.text("targetRunner", "./target-runner")
    launcher = settings.text("targetRunnerLauncher")
    line = settings.text("targetCmdline", DEFAULT_LINE)
    with within(settings.file):
        if not (folder and folder.is_dir()):
            raise InputError(f"execDir, {folder}, does not exist. Create it first.")
        if "{targetRunnerArgs}" not in line:
            raise InputError("targetCmdline needs {targetRunnerArgs}, or the runner gets no parameters.")
        beside = Path(home, runner)
        if launcher:
            launcher, runner = find_program(launcher, home), str(beside)
            line = line if "{targetRunner}" in line else f"{{targetRunner}} {line}"
            if not beside.is_file():
                raise InputError(f"targetRunner, {beside}, does not exist.")
        else:
            runner = find_program(str(beside) if beside.is_file() else runner, home)
    train, test = options["instances"], options["test_instances"]
    held_out = [None if train[place : place + 1] == [each] else each for place, each in enumerate(test)]
    bound = max(settings.real("boundMax"), 0) or None
    pairs = [[name, switch] for name, switch in switches.items()]
    return IraceTarget(
        runner,
        str(folder),
        pairs,
        launcher or None,
        line,
        bound,
        held_out,
        bound_digits=int(min(settings.at_least("boundDigits", 0, 0), 15)),
        least_time=settings.at_least("minMeasurableTime", 0, LEAST_TIME),
        reports_time=settings.real("maxTime") > 0,
    )
