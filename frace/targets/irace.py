"""An irace target runner, called as irace calls it."""

import math
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from frace.errors import InputError
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target, TimedOutError
from frace.targets.limits import Limits
from frace.targets.paths import moved_with, seen_from
from frace.targets.process import Finished, run
from frace.targets.scripts import code_fingerprint

LEAST_TIME = 0.01
DEFAULT_LINE = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_PLACEHOLDER = re.compile(r"\{(configurationID|instanceID|seed|instance|bound|targetRunner(?:Args)?)\}")
_PLAIN_WORD = re.compile(r"[^ \t\n]+")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\$`]|\\.)*\"""")
_SHELL_SYNTAX = re.compile(r"""[$`;|&<>'"]|(?<!\S)~""")


def r_text(value: Any) -> str:
    """Numbers as irace writes them: 15 significant digits at most, and no exponent."""
    if not isinstance(value, float):
        return str(value)
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if "e" in text else text


def split(line: str) -> list[str]:
    """The words that a shell would make of `line`. shlex alone would take as long as starting the runner."""
    return shlex.split(line) if re.search(r"""['"\\]""", line) else _PLAIN_WORD.findall(line)


def refuse_shell_syntax(text: str) -> None:
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("_", text)):
        raise InputError(
            f"irace would let a shell interpret the {found[0]} in {text!r:.200}, and frace runs no shell. "
            "Quote it if it is plain text; otherwise write out its result, or move it into the target runner."
        )


@dataclass
class IraceTarget(Target):
    kind = "irace"
    stops_itself = True
    one_run_per_candidate = True  # runners name their scratch files after the configuration
    runner: str
    folder: str
    switches: list[list[str]]  # each parameter's name and switch, in the file's order
    launcher: str | None = None
    line: str = DEFAULT_LINE
    bound: float | None = None
    held_out: list[str | None] = field(default_factory=list)  # the test instances, whose ids end in t
    bound_digits: int = 0
    least_time: float = LEAST_TIME  # minMeasurableTime
    reports_time: bool = False  # it must print COST TIME, as under maxTime

    def __call__(self, job: Job) -> Outcome:
        return self.run(job, None)

    def run(self, job: Job, timeout: float | None) -> Outcome:
        finished = run(self._words(job), self.folder, Limits(timeout or math.inf), merge=True)
        if finished.stopped:
            raise TimedOutError
        finished.require_status([0])
        cost, time = self._printed(finished)
        if math.isinf(cost):
            return Outcome(math.inf, rejected=True, seconds=time)
        if job.cutoff is not None:
            cost = self._effort(cost, time, job, finished)
        return Outcome(cost, None if time is None else {"time": time}, seconds=time)

    def _printed(self, finished: Finished) -> tuple[float, float | None]:
        try:
            numbers = [float(word) for word in finished.stdout.split(maxsplit=2)]
        except ValueError:
            numbers = []
        if not 1 <= len(numbers) <= 2 or math.isnan(numbers[0]):
            raise finished.failure(
                "A target runner prints COST or COST TIME and nothing else, on stdout and stderr together."
            )
        if len(numbers) == 1:
            if self.reports_time and math.isfinite(numbers[0]):
                raise finished.failure("Under maxTime, a target runner prints two numbers: COST TIME.")
            return numbers[0], None
        cost, time = numbers
        if not (0 < time < math.inf and time <= (self.bound or math.inf) + self.least_time):
            raise finished.failure(
                f"The time, {time}, must be above 0, finite, and within minMeasurableTime of any boundMax."
            )
        return cost, max(time, self.least_time)

    def _effort(self, cost: float, time: float | None, job: Job, finished: Finished) -> float:
        """The cost when tuning for time. A runner may add a penalty of its own to a run that it stopped."""
        assert job.cutoff is not None
        if cost >= (self._bound(job) or job.cutoff):
            return max(cost, job.cutoff)
        # The two are often read from different clocks.
        if cost < 0 or (time and not math.isclose(cost, time, rel_tol=0.25, abs_tol=10 * self.least_time)):
            raise finished.failure(
                f"Capping takes the cost for the running time, but the cost is {r_text(cost)} and the time "
                f"{r_text(time)}. To tune the cost itself, add to the scenario: capping = 0"
            )
        return cost

    def _bound(self, job: Job) -> float | None:
        if self.bound is None or job.cutoff is None:
            return self.bound
        places = Decimal(str(job.cutoff)).scaleb(self.bound_digits).to_integral_value(ROUND_CEILING)
        return min(float(places.scaleb(-self.bound_digits)), self.bound)

    @cached_property
    def _program(self) -> list[str]:
        if self.launcher:
            return [self.launcher]
        with Path(self.runner).open("rb") as file:
            start = file.read(128)
        # irace's shell runs a script without a #! line itself.
        return [self.runner] if start.startswith(b"#!") or b"\0" in start else ["/bin/sh", self.runner]

    def _words(self, job: Job) -> list[str]:
        number = job.instance_number
        is_held_out = self.held_out[number - 1 : number] == [job.instance]
        values = {
            "configurationID": str(job.candidate),
            "instanceID": f"{number}t" if is_held_out else str(number),
            "seed": str(job.seed),
            "instance": str(job.instance),
            "bound": r_text(self._bound(job) or ""),
            "targetRunner": shlex.quote(self.runner),
            "targetRunnerArgs": self._switched(job.params),
        }
        return [*self._program, *split(_PLACEHOLDER.sub(lambda match: values[match[1]], self.line))]

    def _switched(self, params: Params) -> str:
        return " ".join(switch + r_text(params[name]) for name, switch in self.switches if name in params)

    def check_race(self, parameters: Sequence[str], instances: Sequence[Any]) -> None:
        for text in (self.line, *instances):
            refuse_shell_syntax(str(text))

    def check(self, params: Params) -> None:
        refuse_shell_syntax(self._switched(params))

    def fingerprint(self) -> Fingerprint:
        return code_fingerprint([self.runner, *split(self.line)], self.folder)

    def repeatable(self) -> bool:
        return not self.reports_time

    def default_options(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("objective") != "time" or not self.bound:
            return {}
        return {"cutoff": self.bound, "cutoff_digits": self.bound_digits}

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        folder = spec["folder"]
        return spec | {
            "runner": moved(spec["runner"]),
            "folder": moved(folder),
            "launcher": spec["launcher"] and moved(spec["launcher"]),
            "line": moved_with(folder, spec["line"], moved),
            "switches": [[name, moved_with(folder, switch, moved)] for name, switch in spec["switches"]],
            "held_out": [each and moved_with(folder, each, moved) for each in spec["held_out"]],
        }

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        folder = spec["folder"]
        return {
            "runner": Path(spec["runner"]).name,
            "launcher": spec["launcher"] and Path(spec["launcher"]).name,
            "line": seen_from(folder, spec["line"]),
            "switches": [[name, seen_from(folder, switch)] for name, switch in spec["switches"]],
            "bound": spec["bound"],
        }

    def title(self) -> str:
        return f"irace {Path(self.runner).stem}"

    def arguments(self, params: Params) -> str:
        return shlex.join(split(self._switched(params)))

    def command(self, job: Job) -> str:
        return shlex.join(self._words(job))
