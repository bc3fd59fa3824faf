"""SMAC's spaces: both dialects of .pcs, and ConfigSpace's JSON and YAML. ConfigSpace does the reading."""

import copy
import json
import re
import warnings
from pathlib import Path
from typing import Any

from frace.errors import InputError, require
from frace.formats.text import read_text
from frace.space import Space
from frace.space.operators import MISSING, number
from frace.space.places import within

_TYPED = re.compile(
    r"[^\s|{]+\s+(real|integer|categorical|ordinal)\s*[\[{]"
)  # only the newer dialect has types
_NAME = r"[^\s{}\[\]|=,]+"
# ConfigSpace passes over whatever else it meets, such as a misspelt "log" or the rest of a condition.
_LINE = (
    r"{0}\s*(\w+\s*)?(\{{[^}}]*\}}\s*\[[^\]]*\]|\[[^\]]*\]\s*\[[^\]]*\]\s*({1})?)|\{{.*\}}|\w+:|{0}\s*\|{2}"
)
_COMPARISON = rf"\s*{_NAME}\s*(in\s*\{{[^}}]*\}}|(==|!=|<|>)\s*{_NAME})\s*"
_OLD_LINE = re.compile(_LINE.format(_NAME, "[il]{1,2}", _COMPARISON))
_NEW_LINE = re.compile(_LINE.format(_NAME, "log", rf"{_COMPARISON}((&&|\|\|){_COMPARISON})*"))
_EXPRESSION = re.compile(r"\{(.*(?:==|!=|<|>).*)\}")  # SMAC's advanced syntax, which ConfigSpace lacks


def read_space(path: str | Path) -> Space:
    """The space in a file, with the file's defaults as its default."""
    text, suffix = read_text(path), Path(path).suffix.lower()
    require("ConfigSpace", "configspace")
    with within(path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the formats are old
        try:
            if suffix == ".json":
                return _from_document(json.loads(text))
            if suffix in (".yaml", ".yml"):
                return _from_document(_yaml(text))
            return _from_pcs(text)
        except InputError:
            raise
        except Exception as error:  # the library has no class of its own for a faulty file
            raise InputError(f"Cannot read this space: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError) and " " not in str(error):
        return f"It needs {error}, but does not declare it."
    return " ".join(str(error).split())[:300].rstrip(".") + "."


def _yaml(text: str) -> Any:
    yaml = require("yaml", "configspace")
    loader: Any = type("Loader", (yaml.SafeLoader,), {})
    loader.add_constructor(
        "tag:yaml.org,2002:python/tuple", loader.construct_sequence
    )  # to_yaml writes these
    return yaml.load(text, loader)


def _from_pcs(text: str) -> Space:
    from ConfigSpace.read_and_write import pcs, pcs_new

    from frace.space.configspace import from_configspace

    lines = [" ".join(re.sub(r"""#.*|["']""", "", line).split()) for line in text.split("\n")]
    reader, form = (pcs_new, _NEW_LINE) if any(map(_TYPED.match, lines)) else (pcs, _OLD_LINE)
    for position, line in enumerate(lines, 1):
        if line and not form.fullmatch(line):
            raise InputError(
                f"Line {position} is no parameter, condition or forbidden clause: {line!r:.200}."
            )
    plain = [line for line in lines if not _EXPRESSION.fullmatch(line)]
    space = from_configspace(reader.read(plain))
    if not space.parameters:
        raise InputError("It declares no parameter.")
    rules = [_rule(found[1], space) for found in map(_EXPRESSION.fullmatch, lines) if found]
    return space.with_rules(rules, ()) if rules else space


def _rule(text: str, space: Space) -> str:
    """SMAC writes names and values alike as bare words."""
    from frace.space.configspace import spelled_name, spelled_value

    values = {value for each in space.parameters.values() for value in getattr(each, "values", ())}

    def spelled(word: re.Match[str]) -> str:
        if word[0] in space.parameters:
            return spelled_name(word[0])
        return spelled_value(word[0]) if word[0] in values and word[0][0].isalpha() else word[0]

    return re.sub(r"[^\s()=!<>&|,]+", spelled, text)


def _from_document(document: Any) -> Space:
    from ConfigSpace import ConfigurationSpace

    from frace.space.configspace import from_configspace

    items = document.get("hyperparameters") if isinstance(document, dict) else None
    if not items:
        raise InputError("It has no list of hyperparameters, so it is not a space that ConfigSpace wrote.")
    if isinstance(items, dict):  # as Hydra's sweepers write them
        items = [{"name": name, **item} for name, item in items.items()]
    items = list(map(_with_numbers, items))
    for item in items:
        with within(f"Parameter {item.get('name')!r}"):
            _check(item)
    steps = {item["name"]: item["q"] for item in items if item.get("q")}
    return from_configspace(
        ConfigurationSpace.from_serialized_dict(document | {"hyperparameters": items}), steps
    )


def _with_numbers(item: dict[str, Any]) -> dict[str, Any]:
    """PyYAML takes 1e-5 for text, as it has no decimal point."""
    if "lower" not in item:
        return item
    numbers = {
        key: number(item.get(key)) for key in ("lower", "upper", "default", "default_value", "mu", "sigma")
    }
    return item | {key: value for key, value in numbers.items() if value is not MISSING}


def _check(item: dict[str, Any]) -> None:
    """Read one parameter by itself, since ConfigSpace's errors do not say which is at fault."""
    from ConfigSpace import ConfigurationSpace

    for key, value in item.items():
        if isinstance(value, str) and value.startswith("${"):
            raise InputError(
                f"Its {key} is {value}, an interpolation that only Hydra can fill. Write the value."
            )
    if str(item.get("type")).startswith("normal") and item.get("lower") is None:
        raise InputError(f"It is a {item['type']} without bounds. Give it lower and upper.")
    try:
        ConfigurationSpace.from_serialized_dict({"hyperparameters": [copy.deepcopy(item)]})
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(_cause(error)) from None
