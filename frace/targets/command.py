"""Any program as a target."""

import math
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from frace.errors import InputError
from frace.targets.base import Clock, Fingerprint, Job, Params, Target, TimedOutError
from frace.targets.imports import module_run
from frace.targets.limits import Limits
from frace.targets.paths import moved_with, seen_from, with_paths
from frace.targets.printed import LastMatch, last_line
from frace.targets.process import find_program, run
from frace.targets.scripts import code_fingerprint, has_script_suffix, named_scripts
from frace.targets.template import CUTOFF, Template

LAST_LINE = "last-line"
_CLOCKS: dict[str, Clock] = {"time": "wall", "cpu": "cpu"}
_NAMED_COSTS = "'last-line', 'time', 'cpu'"
_SHELL_WORDS = {"|", "||", "&&", ";", "&", "<", ">", ">>", "2>", "2>&1", ">/dev/null", "2>/dev/null"}


@dataclass(init=False)
class Command(Target):
    """A program, run in `folder` with the arguments of `template` and no shell.

    `cost` is "last-line", "time", "cpu", or a regular expression whose first group is the cost.
    """

    kind = "command"
    stops_itself = True
    template: list[str]
    cost: str
    folder: str
    exit_codes: list[int]

    def __init__(
        self,
        template: str | Sequence[Any],
        cost: str = LAST_LINE,
        folder: str | Path = ".",
        exit_codes: Sequence[int] = (0,),
    ) -> None:
        self.folder = str(Path(folder).resolve())
        if not Path(self.folder).is_dir():
            raise InputError(f"The command's folder {self.folder} does not exist. Create it first.")
        program, *arguments = _split(template)
        if not Template([program]).names:
            program = find_program(program, self.folder)
        self.template = [program, *arguments]
        self._template = Template(self.template)
        self.cost = _checked_cost(cost)
        if not isinstance(exit_codes, list | tuple) or {type(code) for code in exit_codes} != {int}:
            raise InputError(
                f"exit_codes lists the statuses of a good run, as in [0, 10], not {exit_codes!r}."
            )
        self.exit_codes = list(exit_codes)

    def __call__(self, job: Job) -> float:
        return self.run(job, None)

    def run(self, job: Job, timeout: float | None) -> float:
        clock = self.clock()
        cutoff, wall = job.cutoff or math.inf, timeout or math.inf
        limits = Limits(min(wall, cutoff) if clock == "wall" else wall, cutoff if clock == "cpu" else None)
        pattern = None if clock or self.cost == LAST_LINE else LastMatch(self.cost)
        finished = run(
            self._template.fill(job), self.folder, limits, overflow=pattern.search if pattern else None
        )
        seconds = finished.cpu_seconds if clock == "cpu" else finished.seconds
        if clock and (seconds >= cutoff or finished.stopped == "cpu"):
            return max(seconds, cutoff)  # with any status: the program may have stopped itself
        if finished.stopped:
            raise TimedOutError
        finished.require_status(self.exit_codes)
        if clock:
            return seconds
        return pattern.cost(finished) if pattern else last_line(finished)

    def clock(self) -> Clock | None:
        return _CLOCKS.get(self.cost)

    def default_options(self, given: dict[str, Any]) -> dict[str, Any]:
        if self.clock() and given.get("objective") == "time":
            return {"cutoff_digits": 2}  # a process cannot be stopped more finely
        return {"objective": "time"} if CUTOFF in self._template.names and given.get("cutoff") else {}

    def fingerprint(self) -> Fingerprint:
        return code_fingerprint(self.template, self.folder)

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        folder, (program, *arguments) = spec["folder"], spec["template"]
        template = [with_paths(program, moved), *(moved_with(folder, word, moved) for word in arguments)]
        return spec | {"template": template, "folder": moved(folder)}

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        # The fingerprint knows the program and its scripts by their contents.
        words = [
            Path(word).name
            if word.startswith("/") and "{" not in word and (not place or has_script_suffix(word))
            else seen_from(spec["folder"], word)
            for place, word in enumerate(spec["template"])
        ]
        return {"template": words, "cost": spec["cost"], "exit_codes": spec["exit_codes"]}

    def title(self) -> str:
        if scripts := named_scripts(self.template, self.folder):
            return scripts[0].stem
        module = module_run(self.template)
        return module[1] if module else Path(self.template[0]).stem

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:
        self._template.check(parameters, has_instances=bool(instances))

    def check_cutoff(self, parameters: Sequence[str], cutoff: float | None) -> None:
        if CUTOFF in parameters and CUTOFF in self._template.names and cutoff is not None:
            raise InputError("{cutoff} is a run's limit when tuning for time. Rename the parameter 'cutoff'.")
        if CUTOFF not in parameters and CUTOFF in self._template.names and cutoff is None:
            raise InputError(
                "The command has {cutoff}, but the race has no cutoff to pass. "
                "Set cutoff, under the objective time, or write the number into the command."
            )

    def check(self, params: Params) -> None:
        self._template.fill_parameters(params)

    def arguments(self, params: Params) -> str:
        return shlex.join(self._template.fill_parameters(params))

    def command(self, job: Job) -> str:
        return shlex.join(self._template.fill(job))


def _split(template: str | Sequence[Any]) -> list[str]:
    if isinstance(template, str):
        try:
            words = shlex.split(template.replace("\\\n", " "))
        except ValueError as error:
            raise InputError(f"Cannot split the command {template!r:.200} into arguments: {error}.") from None
        for word in _SHELL_WORDS.intersection(words):
            raise InputError(
                f"The command runs without a shell, so {word} would be a plain argument. "
                "Move the line into a script or, to pass it as it is, give the command as a list."
            )
    elif isinstance(template, list | tuple) and all(
        isinstance(w, str | int | float | Path) for w in template
    ):
        words = list(map(str, template))
    else:
        raise InputError(f"A command is a line of text or a list of arguments, not {template!r:.80}.")
    if not words or "\0" in "".join(words):
        raise InputError("A command starts with the program to run, and holds no NUL character.")
    return words


def _checked_cost(cost: str) -> str:
    if not isinstance(cost, str):
        raise InputError(f"cost is {_NAMED_COSTS} or a regular expression, not {cost!r:.80}.")
    if (named := cost.lower().replace("_", "-")) in (LAST_LINE, *_CLOCKS):
        return named
    try:
        groups = re.compile(cost).groups
    except re.error as error:
        raise InputError(f"The cost pattern {cost!r} is no regular expression: {error}.") from None
    if not groups:
        raise InputError(
            f"cost is {_NAMED_COSTS} or a regular expression with the number in brackets, "
            rf"such as 'length: (\S+)'. {cost!r} is none of these."
        )
    return cost
