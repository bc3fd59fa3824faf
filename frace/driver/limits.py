"""Changing a race's limits in mid-race."""

from typing import Any

from frace.errors import InputError
from frace.racing.history import History
from frace.racing.policy import default_width
from frace.stored.definition import Definition


def amended(
    definition: Definition, history: History, changes: dict[str, Any]
) -> tuple[Definition, dict[str, Any]]:
    """The definition under the changes, and all the options that change with them."""
    if not changes:
        return definition, {}
    space, old = definition.space, definition.options
    new = definition.amended(changes).options
    waiting = history.open()
    if new.samples:
        reached = int(max(history.observed.block.max(initial=0), waiting.block.max(initial=0)))
    else:
        reached = int(history.observed.block.max(initial=0)) + (history.last.stop_reason is None)
    if "max_runs" in changes and reached > (new.max_runs or reached):
        raise InputError(f"This race has reached block {reached}, so max-runs cannot be {new.max_runs}.")
    if "budget" in changes and history.committed > (new.budget or 0):
        raise InputError(
            f"This race needs a budget of at least {history.committed}, the runs that it has begun."
        )
    begun = history.spent + (float(waiting.limit.sum()) if new.objective == "time" else 0.0)
    if "time_budget" in changes and begun > (new.time_budget or 0):
        raise InputError(
            f"This race needs a time budget of at least {begun:g}, for the runs that it has begun."
        )
    # A width that followed from the old budget follows the new one.
    if "width" not in changes and old.width == default_width(space, old) != default_width(space, new):
        changes = changes | {"width": default_width(space, new)}
    changed = definition.amended(changes)
    return changed, {key: getattr(changed.options, key) for key in changes}
