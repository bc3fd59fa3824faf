"""A child process on one of the tasks of `frace.service.tasks`."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from frace.errors import FraceError, InputError, RunFailedError
from frace.service import limits

STOP_SECONDS = 20
SECRETS = ("FRACE_TOKEN", "FRACE_DB")


class ForbiddenError(InputError):
    """The race's target is not one that requests may run."""


class ConflictError(InputError):
    """The request does not suit the race's present state."""


_ERRORS = {each.__name__: each for each in (ConflictError, ForbiddenError, InputError, RunFailedError)}


def task_lock(name: str) -> str:
    """Held while a child works on the race. A validation holds no lock of the race's own."""
    return f"\0task {name}"  # no race can have this name


@dataclass(frozen=True)
class Settings:
    db: str = field(repr=False)  # it may hold a password
    folder: str | None
    cores: int


class Child:
    """`answer` is set once its work is over. It ends within STOP_SECONDS of `stop` in any case."""

    def __init__(self, settings: Settings, task: str, /, **arguments: Any):
        self.answer: Future = Future()
        lifeline, end = os.pipe()
        self._lifeline = os.fdopen(end, "w")
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "frace.service.tasks"],
                stdin=lifeline,
                stdout=subprocess.PIPE,
                env={name: value for name, value in os.environ.items() if name not in SECRETS},
                start_new_session=True,  # Ctrl-C is for the service, which then stops its children
            )
            order = [task, {"db": settings.db, "folder": settings.folder, **arguments}]
            threading.Thread(target=self._wait, daemon=True).start()
        finally:
            os.close(lifeline)
        print(json.dumps(order), file=self._lifeline, flush=True)

    def stop(self) -> None:
        self._lifeline.close()

    def _wait(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            line = output.readline()
        if not line.endswith(b"\n"):
            status = self._process.wait()
            self.answer.set_exception(
                FraceError(f"The service's child process ended early (exit status {status}).")
            )
        elif "error" in (answer := json.loads(line)):
            self.answer.set_exception(_ERRORS.get(answer["error"], FraceError)(answer["message"]))
        else:
            self.answer.set_result(answer["result"])
        self._process.wait()


def run_task(settings: Settings, task: str, /, **arguments: Any) -> Any:
    """Wait for a task's answer."""
    child = Child(settings, task, **arguments)
    try:
        return child.answer.result(limits.TASK_SECONDS)
    except TimeoutError:
        raise FraceError(f"This took over {limits.TASK_SECONDS} seconds. Use the command line.") from None
    finally:
        child.stop()
