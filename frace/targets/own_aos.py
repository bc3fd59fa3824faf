"""A stored AOS target with parts of a user's own.

It is a kind apart because restoring it executes the user's files, which restoring the kind `aos` never does.
"""

from collections.abc import Callable
from typing import Any, Self

from frace.errors import InputError
from frace.targets.aos import AosTarget
from frace.targets.aos.parts import ROLES, Source


class OwnAosTarget(AosTarget):
    @classmethod
    def from_spec(cls, spec: dict[str, Any]) -> Self:
        settings, sources = cls.identity(spec), spec["sources"]
        for label in (label for label, path in sources.items() if path is None):
            raise InputError(
                f"The class {label} is from a script or a notebook, which frace does not execute unasked. "
                "Run that again, or pass the AosTarget as target=."
            )

        def located(names: Any) -> Any:
            if isinstance(names, list):
                return [located(name) for name in names]
            return Source(names, sources[names]) if names in sources else names

        return cls(**settings | {role: located(settings[role]) for role in ROLES if role in settings})

    @classmethod
    def relocated(cls, spec: dict[str, Any], moved: Callable[[str], str]) -> dict[str, Any]:
        return spec | {"sources": {label: path and moved(path) for label, path in spec["sources"].items()}}

    @classmethod
    def identity(cls, spec: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in spec.items() if key != "sources"}
