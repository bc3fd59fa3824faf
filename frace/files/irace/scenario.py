"""An irace scenario as a race."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from frace.errors import InputError, choose
from frace.files import Setup
from frace.files.irace.configurations import read_configurations
from frace.files.irace.instances import Listings, check_test_files, listed_instances
from frace.files.irace.parameters import DIGITS, read_parameters
from frace.files.irace.settings import REPLACED, Settings
from frace.options import BUDGETS, Options, checked
from frace.space import Space
from frace.space.parameters import Choice
from frace.space.places import within
from frace.targets.irace import DEFAULT_LINE, LEAST_TIME, IraceTarget, refuse_shell_syntax
from frace.targets.process import find_program

_OBJECTIVES = {"F-test": "rank", "friedman": "rank"} | dict.fromkeys(
    ["t-test", "t.none", "t-test-holm", "t.holm", "t-test-bonferroni", "t.bonferroni"], "mean"
)


class Scenario(NamedTuple):
    setup: Setup
    replaced: list[str]  # the options in the file that steer irace's own search
    test_elites: int  # how many of the best candidates to run on the test instances
    jobs: int | None
    warnings: list[str]


def read_scenario(
    path: str | Path, given: Mapping[str, Any] | None = None, earlier: Listings = list
) -> Scenario:
    """Paths in the file, and irace's default ones, are seen from the file's folder.

    The options of the race that are `given` override the file's. `earlier` gives the instances of earlier
    races, seen from their execDir, by which files that their runs have written are told from instances.
    """
    settings = Settings(Path(path).absolute())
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


def _starting_candidates(settings: Settings, space: Space) -> list[dict[str, Any]]:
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


def _options(settings: Settings, given: Mapping[str, Any], earlier: Listings) -> dict[str, Any]:
    options = {
        **_goal(settings),
        "instances": listed_instances(settings, "instances", "trainInstances", earlier),
        "test_instances": listed_instances(settings, "testInstances", "testInstances", earlier),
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
        check_test_files(options["instances"], options["test_instances"], settings)
        checked(Options, options)
    return options


def _goal(settings: Settings) -> dict[str, Any]:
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


def _target(settings: Settings, switches: dict[str, str], options: dict[str, Any]) -> IraceTarget:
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
