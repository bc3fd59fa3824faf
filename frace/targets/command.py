"""Any program as a target."""

import math
import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from frace.errors import InputError
from frace.targets.base import Fingerprint, Job, Params, Target
from frace.targets.contents import hash_files
from frace.targets.paths import seen_from, with_paths
from frace.targets.process import Finished, find_program, run
from frace.targets.template import Template

LAST_LINE, TIME = "last-line", "time"
_SCRIPT_SUFFIXES = {
    ".py",
    ".sh",
    ".bash",
    ".r",
    ".jl",
    ".jar",
    ".java",
    ".js",
    ".rb",
    ".pl",
    ".lua",
    ".m",
    ".awk",
}
_SHELL_WORDS = {"|", "||", "&&", ";", "&", "<", ">", ">>", "2>", "2>&1", ">/dev/null", "2>/dev/null"}


@dataclass(init=False)
class Command(Target):
    """A program, run in `folder` with the arguments of `template` and no shell.

    `cost` is "last-line", "time", or a regular expression whose first group is the cost.
    """

    kind = "command"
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
        if self.cost not in (LAST_LINE, TIME):
            return self._matched_cost(job)
        finished = run(self._template.fill(job), self.folder)
        finished.require_status(self.exit_codes)
        if self.cost == TIME:
            return finished.seconds
        output = finished.stdout.rstrip()
        if not output:
            raise finished.failure("The command printed nothing. Print the cost as the last line of stdout.")
        line = output[max(output.rfind("\n"), output.rfind("\r")) + 1 :]
        return _number(
            line, finished, "The last line of stdout", " Print it alone, or set cost to a pattern."
        )

    def _matched_cost(self, job: Job) -> float:
        pattern = re.compile(self.cost, re.MULTILINE)
        found: list[str] = []

        def search(text: str) -> None:
            found[:] = [match[1] for match in pattern.finditer(text) if match[1] is not None][-1:] or found

        finished = run(self._template.fill(job), self.folder, overflow=search)
        finished.require_status(self.exit_codes)
        search(finished.stdout)
        if not found:
            search(finished.stderr)
        if not found:
            raise finished.failure(f"Nothing in the command's output matches the pattern {self.cost}")
        return _number(found[0], finished, "The pattern's first group")

    def _scripts(self) -> list[Path]:
        """Not every file among the arguments: the program may write to some."""
        paths = (Path(self.folder, word) for word in self.template[1:])
        files = (path for path in paths if os.path.isfile(path))  # noqa: PTH113  (a word may be too long for Path)
        return [path for path in files if path.suffix.lower() in _SCRIPT_SUFFIXES or _starts_as_script(path)]

    def fingerprint(self) -> Fingerprint:
        program = [] if Template(self.template[:1]).names else self.template[:1]
        return {"program": hash_files([*program, *self._scripts()])}

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        template = [with_paths(word, moved) for word in spec["template"]]
        return spec | {"template": template, "folder": moved(spec["folder"])}

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        # The fingerprint knows the program and its scripts by their contents.
        words = [
            Path(word).name
            if word.startswith("/") and "{" not in word and (not place or is_script_name(word))
            else seen_from(spec["folder"], word)
            for place, word in enumerate(spec["template"])
        ]
        return {"template": words, "cost": spec["cost"], "exit_codes": spec["exit_codes"]}

    def title(self) -> str:
        return next(iter(self._scripts()), Path(self.template[0])).stem

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:
        self._template.check(parameters, has_instances=bool(instances))

    def check(self, params: Params) -> None:
        self._template.fill_parameters(params)

    def arguments(self, params: Params) -> str:
        return shlex.join(self._template.fill_parameters(params))

    def command(self, job: Job) -> str:
        return shlex.join(self._template.fill(job))

    def repeatable(self) -> bool:
        return self.cost != TIME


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
        raise InputError(f"cost is {LAST_LINE!r}, {TIME!r} or a regular expression, not {cost!r:.80}.")
    if (named := cost.lower().replace("_", "-")) in (LAST_LINE, TIME):
        return named
    try:
        groups = re.compile(cost).groups
    except re.error as error:
        raise InputError(f"The cost pattern {cost!r} is no regular expression: {error}.") from None
    if not groups:
        raise InputError(
            f"cost is {LAST_LINE!r}, {TIME!r} or a regular expression with the number in brackets, "
            rf"such as 'length: (\S+)'. {cost!r} is none of these."
        )
    return cost


def is_script_name(word: str) -> bool:
    return Path(word).suffix.lower() in _SCRIPT_SUFFIXES


def _starts_as_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF"))


def _number(text: str, finished: Finished, source: str, fix: str = "") -> float:
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if math.isnan(cost):
        raise finished.failure(f"{source}, {text.strip()[:80]!r}, is not a number that can be the cost.{fix}")
    return cost
