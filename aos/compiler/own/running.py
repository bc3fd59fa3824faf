"""Runs with a user's own parts. Plain Python says what is right, and puts every fault into words."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np
from numba.core.errors import NumbaError

from aos.compiler.access import NarrowError
from aos.compiler.cache import Instance, is_off
from aos.compiler.own import functions  # noqa: F401 (registers them with numba)
from aos.compiler.own.packing import OwnPacker, Survey, Widths, unpacked
from aos.errors import CodeError, blaming_the_user
from aos.evolution import Advance, Evolution

FIRST_GENERATIONS = 10
NO_LOG = np.empty((0, 0))

# For each layout that has been checked in this process, the attributes that turned out to be wider.
_widths: dict[object, Widths] = {}


def checked_run(evolution: Evolution, remake: Callable[[], Evolution], operators: int) -> Advance:
    """The `advance` of an evolution that has not started. `remake` gives another just like it."""
    return _plain(evolution) if is_off() else _Run(evolution, remake, operators).advance


def _plain(evolution: Evolution) -> Advance:
    return blaming_the_user()(evolution.advance)


class _Run:
    def __init__(self, evolution: Evolution, remake: Callable[[], Evolution], operators: int) -> None:
        self._evolution, self._remake, self._operators = evolution, remake, operators
        self._survey = Survey(evolution)
        self._instance = self._packed()
        layout = self._instance._numba_type_
        if layout not in _widths:
            self._check_first_generations()
            _widths[layout] = self._survey.widths
            self._instance = self._packed()
        elif _widths[layout] != self._survey.widths:
            self._survey.widen(_widths[layout])
            self._instance = self._packed()

    def advance(self, until: int, log: np.ndarray) -> tuple[int, float, bool]:
        try:
            return self._instance.bind(Evolution.advance)(until, log)
        except (CodeError, NarrowError):
            raise
        except NumbaError as error:
            raise CodeError(f"The parts do not fit together in compiled code. {error}") from None
        except Exception as error:
            self._explain(error)

    def _packed(self) -> Instance:
        return Instance(self._evolution, OwnPacker(self._survey, self._operators))

    def _check_first_generations(self) -> None:
        """Make them as plain Python, then compile, and see that compiled code does the same."""
        plain, logs = self._remake(), np.zeros((2, FIRST_GENERATIONS, 1 + self._operators))
        expected = _plain(plain)(FIRST_GENERATIONS, logs[0])
        self._survey.widen(Survey(plain).widths)
        found = None
        while found is None:
            self._instance = self._packed()
            try:
                found = self.advance(FIRST_GENERATIONS, logs[1])
            except NarrowError as narrow:
                if self._survey.widths.get(narrow.owner, narrow.needed) is narrow.needed:
                    raise CodeError(str(narrow)) from None  # It belongs to a built-in class.
                self._survey.widen({narrow.owner: narrow.needed})
        if not (np.allclose(found, expected, rtol=1e-6) and np.allclose(logs[0], logs[1], rtol=1e-6)):
            raise CodeError(
                "Compiled, your code makes another run than as plain Python. A run may depend only on the "
                "objects' attributes and on the `random` that it is handed. Look for a global that changes, "
                "or for whole numbers of over 63 bits."
            )

    def _explain(self, error: Exception) -> NoReturn:
        """Go back to the generation that failed, and make it as plain Python."""
        failed = self._state(self._instance)
        again = self._packed()
        if failed.started:
            again.bind(Evolution.advance)(failed.generations, NO_LOG)
        _plain(self._state(again))(failed.generations + 1, NO_LOG)
        raise CodeError(f"{error}") from None

    def _state(self, instance: Instance) -> Evolution:
        return unpacked(self._remake(), instance._numba_type_, instance.address)
