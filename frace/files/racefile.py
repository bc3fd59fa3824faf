"""race.toml: a whole race in one file."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import create_model

from frace.errors import InputError, choose, unknown
from frace.files import Setup
from frace.files.instances import read_instances
from frace.files.replay import read_results
from frace.files.smac import read_space
from frace.formats.text import read_text
from frace.options import BUDGETS, Options, checked
from frace.space import Space
from frace.space.places import within
from frace.targets import Target, restore
from frace.targets.command import Command

MOST_MEGABYTES = 5

# tomllib's time and memory grow with the square of a dotted key's length.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){100}""")

_KEYS = ["name", "target", "parameters", "space", "forbidden", "start", *Options.model_fields]
_KEYS.remove("fresh_seeds")  # only a validation sets it
_TARGET_KEYS = {
    "command": ["cost", "folder", "exit_codes"],
    "function": ["cost"],
    "table": ["cost", "parameters"],
}
_BUILT_IN = ["aos", "cmaes"]
_CMAES_KEYS = ["functions", "dimension", "evaluations"]
_LISTS = ["forbidden", "instances", "test_instances", "learn_from"]


def read_race_file(path: str | Path) -> Setup:
    """Paths in the file are seen from its folder."""
    text = read_text(path, MOST_MEGABYTES)
    with within(path):
        return _setup(_parse(text), Path(path).absolute().parent)


def _parse(text: str) -> dict[str, Any]:
    too_deep = InputError("Its keys or lists are nested too deeply.")
    if _LONG_KEY.search(text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        hint = (
            " Text needs straight quotes, single ones if it has a backslash; true and false are lower case."
        )
        raise InputError(f"This is not valid TOML: {error}: {line!r:.120}.{hint}") from None


def _keyed(table: dict[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """`table` with its keys as `known` spells them. max-runs and Max_Runs both give max_runs."""
    keyed = {}
    for key, value in table.items():
        name = choose("key", key.replace("-", "_"), known)
        if name in keyed:
            raise InputError(f"The key {name!r} is set twice. Remove one.")
        keyed[name] = value
    return keyed


def _setup(file: dict[str, Any], folder: Path) -> Setup:
    for key in file.keys() & {"jobs", "db"}:
        raise InputError(f"{key} is not part of a race. Give it on the command line, as --{key}.")
    options = _keyed(file, _KEYS)
    with within("[target]"):
        target, space, defaults = _target(options.pop("target", None), folder)
    space = _space(options, folder, target) or space
    if space is None:
        raise InputError("There is no [parameters] table. Add one, with a line such as: rate = [0.1, 0.3]")
    if options.keys() & {"forbidden", "start"}:
        space = space.with_rules(options.pop("forbidden", ()), options.pop("start", ()))
    for key in options.keys() & {"instances", "test_instances"}:
        with within(key):
            options[key] = read_instances(options[key], folder)
    for key in options.keys() & {"on_error", "objective"}:
        options[key] = options[key].lower() if isinstance(options[key], str) else options[key]
    if isinstance(options.get("learn_from"), str):
        options["learn_from"] = [options["learn_from"]]
    options = {**defaults, **options}
    if not isinstance(options.get("name", ""), str):
        raise InputError("name takes text in quotes.")
    for key, value in options.items():
        if key != "name":
            _check_alone(key, value)
    return Setup(target, space, options)


def _check_alone(key: str, value: Any) -> None:
    """Whether the options fit together is seen later, with those of the command line and the target."""
    field = Options.model_fields[key]
    fields: Any = {key: (field.annotation, field)}
    checked(create_model("Option", __config__=Options.model_config, **fields), {key: value})


def _space(options: dict[str, Any], folder: Path, target: Any) -> Space | None:
    """Takes its keys out of `options`. None where the file leaves the space to its target."""
    if "space" in options:
        return _space_file(options, folder)
    given = _parameters(options.pop("parameters")) if "parameters" in options else None
    if target.kind in ("aos", "own_aos"):  # it adds its conditions, and the parameters that are left out
        whole = target.space(given, ranges=any(key in options for key in BUDGETS))
        written = [name for name in given or () if name in whole]
        return Space({name: whole[name] for name in (*written, *whole)})
    return None if given is None else Space(given)


def _space_file(options: dict[str, Any], folder: Path) -> Space:
    name = options.pop("space")
    if not isinstance(name, str):
        raise InputError('space names a file, as in "solver.pcs". To list parameters, write [parameters].')
    if "parameters" in options:
        raise InputError("Give space or [parameters], not both.")
    return read_space(folder / Path(name).expanduser())


def _parameters(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("Write [parameters], and below it one line for each, such as: rate = [0.1, 0.3]")
    for name, value in table.items():
        key = name.lower().replace("-", "_")
        if key in _KEYS and not isinstance(value, dict) and (key in _LISTS or not isinstance(value, list)):
            raise InputError(
                f"{name} stands below [parameters], which makes it one. Move it to the top of the file "
                f"or, if it is one, write: {name} = {{ values = [...] }}"
            )
    return table


def _target(table: Any, folder: Path) -> tuple[Target, Space | None, dict[str, Any]]:
    """The target, with the space and the options that come with it, if any."""
    given = {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
    kinds = [key for key in given if key in _TARGET_KEYS]
    if "kind" in given and not kinds:
        return _built_in(choose("kind of built-in target", str(given.pop("kind")), _BUILT_IN), given, folder)
    if len(kinds) != 1:
        _keyed(given, [*_TARGET_KEYS, *(key for keys in _TARGET_KEYS.values() for key in keys), "kind"])
        raise InputError('Give exactly one of: command = "…", function = "…", table = "…" or kind = "aos".')
    kind = kinds[0]
    if str(given.pop("kind", kind)).lower() != kind:
        raise InputError(f"kind contradicts {kind}. Remove it.")
    for key in given.keys() & set(_KEYS) - set(_TARGET_KEYS[kind]):
        raise InputError(f"{key} belongs to the race. Move it to the top of the file.")
    keys = _keyed(given, [kind, *_TARGET_KEYS[kind]])
    for key, value in keys.items():
        if key in ("function", "table", "folder", "cost") and not isinstance(value, str):
            raise InputError(f"{key} takes text in quotes, not {value!r:.80}.")
    source = keys.pop(kind)
    if kind == "command":
        keys["folder"] = folder / Path(keys.get("folder", ".")).expanduser()
        return Command(source, **keys), None, {}
    if kind == "function":
        from frace.targets.function import FunctionTarget

        return FunctionTarget.from_reference(source, folder, keys.get("cost")), None, {}
    names = keys.get("parameters", [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError('parameters lists columns of the table, as in ["rate", "mode"].')
    return read_results(folder / Path(source).expanduser(), **keys)


def _built_in(kind: str, given: dict[str, Any], folder: Path) -> tuple[Target, Space | None, dict[str, Any]]:
    try:
        if kind == "aos":
            return _aos({key.replace("-", "_"): value for key, value in given.items()}, folder), None, {}
        target: Any = restore({"kind": kind, **_keyed(given, _CMAES_KEYS)})
    except (TypeError, AttributeError) as error:  # a key is missing, or its value has the wrong type
        raise InputError(f"These keys do not describe the {kind} target: {error}.") from None
    return target, Space(target.space()), {"instances": target.instances()}


def _aos(keys: dict[str, Any], folder: Path) -> Target:
    """It checks its further keys itself, as they may be parameters of the user's own rules."""
    from frace.targets.aos import AosTarget

    for needed in {"problem", "selection"} - keys.keys():
        for misspelt in difflib.get_close_matches(needed, keys, cutoff=0.8):
            raise unknown("key", misspelt, [needed])
    return AosTarget(**keys, folder=folder)
