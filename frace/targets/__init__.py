"""Targets, and how a stored one is rebuilt."""

import importlib
import json
from typing import Any

from frace.errors import choose
from frace.targets.base import Job, Outcome, Params, Target, TargetError

__all__ = ["Job", "Outcome", "Params", "Target", "TargetError", "restore", "stored_form"]

# Each class lives in the module named after its kind, imported only when a race uses it.
KINDS = {
    "aos": "AosTarget",
    "cmaes": "CmaesTarget",
    "command": "Command",
    "function": "FunctionTarget",
    "irace": "IraceTarget",
    "table": "TableTarget",
}


def stored_form(target: Target) -> dict[str, Any]:
    return json.loads(json.dumps({"kind": target.kind, **target.spec()}))


def restore(stored: dict[str, Any]) -> Target:
    """The target of a stored definition. This may import the user's code."""
    spec = dict(stored)
    kind = choose("kind of target", spec.pop("kind"), KINDS)
    module = importlib.import_module(f"frace.targets.{kind}")
    return getattr(module, KINDS[kind]).from_spec(spec)
