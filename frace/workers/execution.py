"""Making a run and checking what it returns. Kept light, because every worker imports it."""

import copy
import json
import math
import traceback
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any, NamedTuple

from frace.targets.base import Job, Outcome, Target, TargetError, TimedOutError

BATCH_SECONDS = 0.03
LONGEST_MESSAGE = 10_000


class Attempt(NamedTuple):
    """How a run ended."""

    status: str  # ok, rejected, timeout or failed
    cost: float | None
    seconds: float
    message: str | None = None
    details: str | None = None  # JSON


def run_batch(batch: Sequence[tuple[Any, ...]], run: Callable[[int, Job], Attempt]) -> list[Attempt | None]:
    """Run jobs in order, each on its own copy. If they take longer than foreseen, hand the rest back."""
    made: list[Attempt | None] = []
    hand_back = monotonic() + 2 * BATCH_SECONDS
    for index, (params, instance, *rest) in enumerate(batch):
        if isinstance(instance, (dict, list)):
            instance = copy.deepcopy(instance)
        made.append(run(index, Job(dict(params), instance, *rest)))
        if monotonic() > hand_back:
            break
    return made + [None] * (len(batch) - len(made))


def make(
    target: Target, job: Job, timeout: float | None = None, passing: tuple[type[BaseException], ...] = ()
) -> Attempt:
    """One run, in this thread. Any exception is its failure, even SystemExit, apart from those `passing`."""
    started = monotonic()
    try:
        result = target.run(job, timeout)
        seconds = monotonic() - started
        if timeout and seconds > timeout and not target.stops_itself:
            raise TimedOutError
        if not isinstance(result, Outcome):
            return Attempt("ok", _cost(result), seconds)
        details = None if result.details is None else _details(result.details)
        seconds = seconds if result.seconds is None else _seconds(result.seconds)
        if result.rejected:
            return Attempt("rejected", None, seconds, None, details)
        return Attempt("ok", _cost(result.cost), seconds, None, details)
    except passing:
        raise
    except TimedOutError:
        return Attempt("timeout", None, monotonic() - started)
    except TargetError as error:
        message = str(error)
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("frace."):
            frames = frames.tb_next
        message = "".join(traceback.format_exception(type(error), error, frames))
    return Attempt("failed", None, monotonic() - started, storable(message))


def storable(message: str) -> str:
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]}\n…\n{message[-LONGEST_MESSAGE // 2 :]}"
    return message.strip().replace("\0", "\\0").encode(errors="backslashreplace").decode()


def _number(value: Any) -> float | None:
    try:
        value = value.item() if hasattr(value, "item") else value  # an array or a tensor of one element
        return float(value) if hasattr(value, "__float__") else None
    except (TypeError, ValueError, RuntimeError):
        return None


def _cost(result: Any) -> float:
    cost = result if type(result) is float else _number(result)
    if cost is None:
        raise TargetError(f"The target returned {result!r:.200}, not a number.")
    if cost != cost:
        raise TargetError("The target returned NaN.")
    return cost + 0.0  # SQLite does not keep the sign of zero


def _seconds(given: Any) -> float:
    seconds = _number(given)
    if seconds is None or not 0 <= seconds < math.inf:
        raise TargetError(f"The target's seconds are {given!r:.200}, not a finite number from 0 up.")
    return seconds


def _details(details: dict[str, Any]) -> str:
    try:
        text = json.dumps(dict(details), default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError):
        raise TargetError(f"The details {details!r:.200} are not a dictionary of JSON values.") from None
    if "NaN" in text or "Infinity" in text:  # JSON has neither, so they become null
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text
