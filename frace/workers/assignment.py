"""What a worker is told about a race, beside the target itself."""

import decimal
import multiprocessing
import os
import sys
import warnings
from contextlib import suppress
from typing import Any, NamedTuple, Self

from frace.targets.base import Clock, Fingerprint

# Costs must not depend on the number of workers, nor on which process made the run.
STEADY_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}
# Settings that libraries keep for a whole process: their getter, and their setter, which takes keywords.
LIBRARY_SETTINGS = {"numpy": ("geterr", "seterr"), "sklearn": ("get_config", "set_config")}


class Surroundings(NamedTuple):
    """What a direct call would find in the caller's process."""

    environment: dict[str, str]
    folder: str
    path: list[str]
    arguments: list[str]
    recursion_limit: int
    start_method: str | None
    decimals: decimal.Context
    warning_filters: list[Any]
    libraries: dict[str, dict[str, Any]]

    @classmethod
    def here(cls) -> Self:
        return cls(
            STEADY_ENVIRONMENT | dict(os.environ),
            os.getcwd(),  # noqa: PTH109
            list(sys.path),
            list(sys.argv),
            sys.getrecursionlimit(),
            multiprocessing.get_start_method(allow_none=True),
            decimal.getcontext().copy(),
            [each for each in warnings.filters if each[2].__module__ == "builtins"],
            {
                name: getattr(sys.modules[name], getter)()
                for name, (getter, _) in LIBRARY_SETTINGS.items()
                if hasattr(sys.modules.get(name), getter)
            },
        )

    def enter(self) -> None:
        """Before the target is loaded. A process gets its environment as it starts."""
        with suppress(OSError):  # another machine may lack the folder, and the target need not miss it
            os.chdir(self.folder)
        sys.path[:] = dict.fromkeys([*self.path, *sys.path])
        sys.argv = self.arguments
        sys.setrecursionlimit(self.recursion_limit)
        multiprocessing.set_start_method(self.start_method, force=True)  # loky has set its own

    def configure(self) -> None:
        """After the target is loaded, so that only the libraries that it uses are imported."""
        decimal.setcontext(self.decimals)
        for action, message, category, module, line in reversed(self.warning_filters):
            message, module = (getattr(each, "pattern", each) or "" for each in (message, module))
            warnings.filterwarnings(action, message, category, module, line)
        for name, settings in self.libraries.items():
            if name in sys.modules:
                with suppress(TypeError):  # another machine has another version
                    getattr(sys.modules[name], LIBRARY_SETTINGS[name][1])(**settings)


class Assignment(NamedTuple):
    fingerprint: Fingerprint
    timeout: float | None
    clock: Clock | None
    stops_itself: bool
    surroundings: Surroundings
