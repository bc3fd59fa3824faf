"""An evolutionary algorithm with adaptive operator selection as a target. The cost is in generations."""

from importlib.util import find_spec

from frace.errors import InputError

# Importing a user's aos.py would execute it, and it may be the very script that is running.
if (found := find_spec("aos")) and not found.submodule_search_locations:
    raise InputError(f"{found.origin} hides the package aos, which this target needs. Rename that file.")

from frace.targets.aos.target import NAMES, AosTarget, size_names

__all__ = ["NAMES", "AosTarget", "size_names"]
