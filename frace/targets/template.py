"""A command's arguments, with placeholders for a job's values."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from frace.errors import InputError, unknown
from frace.targets.base import Job, Params

JOB_FIELDS = ("instance", "seed", "block", "candidate")
CUTOFF = "cutoff"  # the job's, unless a parameter has this name
REST = "params"

# Other braces, as in JSON, a regular expression or an awk program, are plain text.
_PLACEHOLDER = re.compile(r"\{(\{[\w.-]+\})\}|\{(?![\d.-]+\})([\w.-]+)(?:\?([^{}]*))?\}")
_REST_FORM = re.compile(r"\{params:([^{}]*)\}")  # as in {params:-NAME,VALUE}
_SWITCH = re.compile(r"--?[^\W\d][^=\s]*")


class _Slot(NamedTuple):
    name: str
    flag: str | None  # in {name?flag}, the text that stands for a true value; in {params:form}, the form


class _Argument(NamedTuple):
    switch: list[str]  # the argument before it, if that is its switch
    pieces: list[str | _Slot]
    names: list[str]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return repr(value) if type(value) in (int, float) else json.dumps(value)


class Template:
    def __init__(self, words: Sequence[str]) -> None:
        self._arguments: list[_Argument] = []
        previous = ""
        for word in words:
            pieces = _pieces(word)
            slots = [piece for piece in pieces if isinstance(piece, _Slot)]
            names = [slot.name for slot in slots]
            if REST in names and word != f"{{{REST}}}" and not _REST_FORM.fullmatch(word):
                raise InputError(
                    f"{{{REST}}} stands for several arguments, so it cannot be part of {word!r}."
                )
            is_value = slots and slots[0].flag is None and REST not in names and not word.startswith("-")
            switch = [previous] if is_value and _SWITCH.fullmatch(previous) else []
            if switch:
                self._arguments.pop()
            self._arguments.append(_Argument(switch, pieces, names))
            previous = "" if "{" in word else word
        self.names = dict.fromkeys(name for argument in self._arguments for name in argument.names)

    def check(self, parameters: Sequence[str], has_instances: bool) -> None:
        """Refuse a template that would not pass on all that the race varies."""
        for name in self.names:
            if name not in (known := [*parameters, *JOB_FIELDS, CUTOFF, REST]):
                raise InputError(
                    f"{unknown('placeholder', name, known)} For plain text, write {{{{{name}}}}}."
                )
        for name in parameters:
            if name in (*JOB_FIELDS, REST):
                raise InputError(
                    f"{{{name}}} has its own meaning in a command. Rename the parameter {name!r}."
                )
            if name not in self.names and REST not in self.names:
                raise InputError(
                    f"The command never gets the parameter {name!r}. Add {{{name}}} or {{{REST}}}."
                )
        if has_instances and "instance" not in self.names:
            raise InputError("The race has instances, but the command never gets them. Add {instance}.")
        if "instance" in self.names and not has_instances:
            raise InputError("The command has {instance}, but the race has no instances. List some.")

    def fill(self, job: Job) -> list[str]:
        values = {**job.params, **{name: getattr(job, name) for name in JOB_FIELDS}}
        if job.cutoff is not None and CUTOFF in self.names:
            values[CUTOFF] = f"{Decimal(str(job.cutoff)).normalize():f}"  # 60, not 60.0 or 6e1
        return [word for argument in self._arguments for word in self._words(argument, values)]

    def fill_parameters(self, params: Params) -> list[str]:
        """Only the arguments that pass parameters."""
        own = {
            name: f"{{{name}}}" for name in (*JOB_FIELDS, CUTOFF) if name in self.names and name not in params
        }
        values = params | own
        passing = (each for each in self._arguments if not set(each.names).issubset(own))
        return [word for argument in passing for word in self._words(argument, values)]

    def _words(self, argument: _Argument, values: Params) -> list[str]:
        switch, pieces, names = argument
        if names == [REST]:
            rest = (name for name in values if name not in self.names and name not in JOB_FIELDS)
            form = pieces[0].flag if isinstance(pieces[0], _Slot) else None
            return [
                word
                for name in rest
                if values[name] is not None
                for word in _formed(form, name, values[name])
            ]
        texts = [piece if isinstance(piece, str) else _slot_text(piece, values) for piece in pieces]
        if None not in texts:
            word = "".join(texts)  # type: ignore[arg-type]
            is_flag_off = not word and any(isinstance(p, _Slot) and p.flag is not None for p in pieces)
            return [] if is_flag_off else [*switch, word]
        if given := [name for name in names if values.get(name) is not None]:
            absent = next(name for name in names if name not in given)
            raise InputError(
                f"{{{absent}}} can be inactive, but shares an argument with {{{given[0]}}}. Give it its own."
            )
        # A positional argument keeps its place, or those after it would change their meaning.
        is_named = switch or (isinstance(pieces[0], str) and (pieces[0][0] == "-" or "=" in pieces[0]))
        return [] if is_named else [""]


def _formed(form: str | None, name: str, value: Any) -> list[str]:
    if form is None:
        return [f"--{name}={as_text(value)}"]
    parts = re.split("[, ]+", form)
    return [as_text(value).join(text.replace("NAME", name) for text in part.split("VALUE")) for part in parts]


def _slot_text(slot: _Slot, values: Params) -> str | None:
    value = values.get(slot.name)
    if slot.flag is not None:
        if value not in (True, False, None):
            raise InputError(f"{{{slot.name}?{slot.flag}}} needs true or false, not {value!r}.")
        return slot.flag if value else ""
    return None if value is None else as_text(value)


def _pieces(word: str) -> list[str | _Slot]:
    if form := _REST_FORM.fullmatch(word):
        if "VALUE" not in form[1]:
            raise InputError(f"{word} passes no value. Write it as in {{params:-NAME,VALUE}}.")
        return [_Slot(REST, form[1])]
    pieces: list[str | _Slot] = []
    position = 0
    for match in _PLACEHOLDER.finditer(word):
        pieces += [word[position : match.start()], match[1] or _Slot(match[2], match[3])]
        position = match.end()
    return [piece for piece in [*pieces, word[position:]] if piece != ""]
