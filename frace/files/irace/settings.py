"""The assignments in a scenario file, and which of irace's options frace follows, replaces or refuses."""

import math
import re
from pathlib import Path
from typing import Any

from frace.errors import InputError, choose
from frace.files.irace.lines import lines, split_outside
from frace.space.expressions import Expression
from frace.space.operators import MISSING, number, truth
from frace.space.places import within

FOLLOWED = """
    parameterFile forbiddenFile digits configurationsFile execDir targetRunner targetRunnerLauncher
    targetCmdline targetRunnerRetries targetRunnerTimeout trainInstancesDir trainInstancesFile instances
    testInstancesDir testInstancesFile testInstances testNbElites sampleInstances deterministic
    maxExperiments minExperiments seed confidence parallel testType maxTime minMeasurableTime
    capping boundMax boundPar boundDigits
""".split()  # noqa: SIM905

# These steer irace's own search, logs or workers.
REPLACED = """
    firstTest eachTest blockSize elitist elitistNewInstances elitistLimit nbIterations nbConfigurations
    nbExperimentsPerIteration minNbSurvival mu softRestart softRestartThreshold postselection
    testIterationElites budgetEstimation cappingType cappingAfterFirstTest boundType
    boundAsTimeout logFile recoveryFile scenarioFile debugLevel quiet loadBalancing mpi
""".split()  # noqa: SIM905

# These change the goal, so a file that turns one on is refused.
REFUSED = {
    "targetEvaluator": "frace needs the cost from each run. Let the target runner print it",
    "batchmode": "frace does not submit batch jobs. Let the runner wait for its job and print the cost",
    "aclib": "frace does not speak AClib's protocol. Wrap the program in a target runner",
    "targetRunnerParallel": "frace runs no R code. Remove it",
    "targetRunnerData": "frace runs no R code. Remove it",
    "repairConfiguration": "frace runs no R code. Use [forbidden], or repair in the target runner",
    "parameters": "frace runs no R code. Use parameterFile",
    "initConfigurations": "frace runs no R code. Use configurationsFile",
}

Vector = list | range

_ASSIGNMENT = re.compile(r"([\w.]+)\s*(?:=|<-)\s*(.*)")
_MOST_ITEMS = 100_000


class Settings:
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
            raise InputError(f"{self.file}: {name} must be {least} or more, not {value:g}.")
        return value


def read_settings(path: Path) -> dict[str, Any]:
    """The options that the file sets, by irace's names. NULL, NA and "" leave an option unset."""
    variables: dict[str, Any] = {"NULL": MISSING, "T": True, "F": False}
    settings: dict[str, Any] = {}
    for place, statement in _statements(path):
        with within(place):
            if not (match := _ASSIGNMENT.fullmatch(statement)):
                raise InputError(f"Expected name = value, not {statement!r:.80}. frace runs no R code.")
            name = match[1]
            if not name.startswith("."):
                name = choose("option", name, [*FOLLOWED, *REPLACED, *REFUSED])
            with within(name):
                variables[name] = value = _value(match[2], variables)
                _refuse(name, value)
            if not name.startswith("."):
                settings[name] = value
    return {name: value for name, value in settings.items() if _is_set(value)}


def _is_set(value: Any) -> bool:
    return value is not MISSING and value not in ("", None)


def _statements(path: Path) -> list[tuple[str, str]]:
    """Lines, joined while a bracket is open and split at semicolons."""
    joined: list[tuple[str, list[str]]] = []
    depth = 0
    for place, line in lines(path):
        if depth <= 0:
            joined.append((place, []))
            depth = 0
        joined[-1][1].append(line)
        depth += len(split_outside(line, "(")) - len(split_outside(line, ")"))
    split = ((place, split_outside(" ".join(parts), ";")) for place, parts in joined)
    return [(place, part.strip()) for place, parts in split for part in parts if part.strip()]


def _value(text: str, variables: dict[str, Any]) -> Any:
    if re.match(r"function\s*\(|\\\(", text):
        raise InputError("It is an R function, and frace runs no R code. Move it into a program of its own.")
    if span := re.fullmatch(r"(\d{1,9})\s*:\s*(\d{1,9})", text):
        if not 0 <= int(span[2]) - int(span[1]) < _MOST_ITEMS:
            raise InputError(f"A range ascends and has at most {_MOST_ITEMS:,} numbers.")
        return range(int(span[1]), int(span[2]) + 1)
    vector = re.fullmatch(r"c\s*\((.*)\)", text)
    try:
        items = split_outside(vector[1], ",", brackets=True) if vector else [text]
        expressions = [Expression(item, variables) for item in items]
    except InputError as error:
        raise InputError(f"{error} frace runs no R code, so write out the value.") from None
    if any(isinstance(variables[name], Vector) for each in expressions for name in each.names):
        raise InputError("frace runs no R code, so write out the vector.")
    values = [each(variables) for each in expressions]
    if MISSING in values and (vector or not re.fullmatch(r"[\w.]+", text)):
        raise InputError(f"{text!r:.80} has no value. Write it out.")
    return values if vector else values[0]


def _refuse(name: str, value: Any) -> None:
    if name in REFUSED and _is_set(value) and (isinstance(value, Vector) or truth(value) is not False):
        raise InputError(f"This is not supported: {REFUSED[name]}.")
