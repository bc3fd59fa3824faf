"""What happens inside a worker process. Kept light, because every worker imports it."""

import copy
import ctypes
import json
import math
import mmap
import os
import pickle
import sys
import traceback
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from frace.errors import FraceError
from frace.targets.base import Fingerprint, Job, Outcome, Target, TargetError, TimedOutError


class Attempt(NamedTuple):
    """How a run ended."""

    status: str  # ok, rejected, timeout or failed
    cost: float | None
    seconds: float
    message: str | None = None
    details: str | None = None  # JSON


Task = Any
Report = Attempt

BATCH_SECONDS = 0.03
LONGEST_MESSAGE = 10_000

# The board is a few numbers in shared memory. They outlast a crash, and tell which run it was.
PID, RUNNING, STARTED = range(3)
BOARD_BYTES = 24
IDLE = -1

PR_SET_CHILD_SUBREAPER = 36


class Assignment(NamedTuple):
    """All that a worker needs to know about a race."""

    target: bytes  # pickled
    fingerprint: Fingerprint
    timeout: float | None
    stops_itself: bool = False


_assignment: Assignment
_board: Any
_target: Target | None = None


def open_board(path: str) -> Any:
    with Path(path).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), BOARD_BYTES)).cast("d")


def start(assignment: Assignment, board: str, parent: int) -> None:
    global _assignment, _board
    os.setsid()  # out of Ctrl-C's reach, and marks all that the target starts
    try:
        _assignment, _board = assignment, open_board(board)
    except FileNotFoundError:
        os._exit(0)  # the lifeline has already ended
    _board[PID] = os.getpid()
    if os.getppid() != parent:
        os._exit(0)  # the lifeline may have looked before the board named this process
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # daemons stay our descendants
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # the driver's stdout is for data


def run_batch(batch: list[Task]) -> list[Any]:
    """Run tasks in order. If they take longer than foreseen, hand the rest back."""
    target, timeout = _loaded(), _assignment.timeout
    reports: list[Any] = []
    hand_back = monotonic() + 2 * BATCH_SECONDS
    for index, (params, instance, *rest) in enumerate(batch):
        if isinstance(instance, (dict, list)):
            instance = copy.deepcopy(instance)
        _board[STARTED] = monotonic()
        _board[RUNNING] = index
        made = make(target, Job(dict(params), instance, *rest), timeout)
        ended = monotonic()
        if os.getpid() != _board[PID]:
            os._exit(int(made.status == "failed"))  # a fork of the worker must not go on as a second one
        reports.append(tuple(made))
        if ended > hand_back:
            break
    _board[RUNNING] = IDLE
    sys.stdout.flush()
    return reports + [None] * (len(batch) - len(reports))


def timed_out(seconds: float) -> Report:
    return Attempt("timeout", None, seconds)


def attempt(target: Target, job: Job) -> tuple[str, float | None, str | None, str | None]:
    made = make(target, job)
    return made.status, made.cost, made.message, made.details


def make(target: Target, job: Job, timeout: float | None = None) -> Attempt:
    """One run, in this thread."""
    started = monotonic()
    try:
        result = target.run(job, timeout)
        seconds = monotonic() - started
        if timeout and seconds > timeout and not target.stops_itself:
            return timed_out(seconds)
        if not isinstance(result, Outcome):
            return Attempt("ok", _cost(result), seconds)
        details = None if result.details is None else _details(result.details)
        seconds = seconds if result.seconds is None else _seconds(result.seconds)
        if result.rejected:
            return Attempt("rejected", None, seconds, None, details)
        return Attempt("ok", _cost(result.cost), seconds, None, details)
    except TimedOutError:
        return timed_out(monotonic() - started)
    except TargetError as error:
        message = str(error)
    except BaseException as error:  # sys.exit in a target is that run's failure
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("frace."):
            frames = frames.tb_next
        message = "".join(traceback.format_exception(type(error), error, frames))
    return Attempt("failed", None, monotonic() - started, storable(message))


def _seconds(given: Any) -> float:
    if not hasattr(given, "__float__") or not 0 <= float(given) < math.inf:
        raise TargetError(f"The target's seconds are {given!r:.200}, not a finite number from 0 up.")
    return float(given)


def _cost(result: Any) -> float:
    if not hasattr(result, "__float__"):
        raise TargetError(f"The target returned {result!r:.200}, not a number.")
    cost = float(result) + 0.0  # SQLite does not keep the sign of zero
    if cost != cost:
        raise TargetError("The target returned NaN.")
    return cost


def _details(details: dict[str, Any]) -> str:
    try:
        return json.dumps(dict(details), allow_nan=False, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError):
        raise TargetError(
            f"The details {details!r:.200} are not a dictionary of finite JSON values."
        ) from None


def storable(message: str) -> str:
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]}\n…\n{message[-LONGEST_MESSAGE // 2 :]}"
    return message.strip().replace("\0", "\\0").encode(errors="backslashreplace").decode()


def _loaded() -> Target:
    global _target
    if _target is None:
        try:
            target = pickle.loads(_assignment.target)
            fingerprint = target.fingerprint()
            target.prepare()
        except Exception as error:
            raise FraceError(f"A worker could not load the target: {type(error).__name__}: {error}") from None
        if fingerprint != _assignment.fingerprint:
            raise FraceError(
                f"The worker on {os.uname().nodename} has another version of the target ({fingerprint}, not "
                f"{_assignment.fingerprint}). Install the same one everywhere, then resume."
            )
        _target = target
    return _target
