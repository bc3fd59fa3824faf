"""Targets, and how a stored one is rebuilt."""

import importlib
import json
from collections.abc import Callable
from typing import Any

from frace.errors import InputError
from frace.targets.base import Job, Outcome, Params, Target, TargetError

__all__ = ["Job", "Outcome", "Params", "Target", "TargetError", "identity", "restore", "stored_form"]

# Each class lives in the module named after its kind, imported only when a race uses it.
KINDS = {
    "aos": "AosTarget",
    "cmaes": "CmaesTarget",
    "command": "Command",
    "function": "FunctionTarget",
    "irace": "IraceTarget",
    "own_aos": "OwnAosTarget",
    "table": "TableTarget",
}


def stored_form(target: Target) -> dict[str, Any]:
    return json.loads(json.dumps({"kind": target.kind, **target.spec()}))


def restore(stored: dict[str, Any], moved: Callable[[str], str] | None = None) -> Target:
    """The target of a stored definition, its paths passed through `moved`. May import the user's code."""
    if stored["kind"] not in KINDS:
        raise InputError(
            f"The target (of kind {stored['kind']!r}) is a Python object, which is not stored. "
            "Make the same call again to go on."
        )
    kind, spec = _split(stored)
    return kind.from_spec(kind.relocated(spec, moved) if moved else spec)


def identity(stored: dict[str, Any]) -> dict[str, Any]:
    """What tells a stored target from another, wherever its files lie. Imports none of the user's code."""
    if stored["kind"] not in KINDS:  # a user's own subclass of Target
        return dict(stored)
    kind, spec = _split(stored)
    return {"kind": stored["kind"], **kind.identity(spec)}


def _split(stored: dict[str, Any]) -> tuple[type[Target], dict[str, Any]]:
    spec = dict(stored)
    kind = spec.pop("kind")
    return getattr(importlib.import_module(f"frace.targets.{kind}"), KINDS[kind]), spec
