"""What a child of the service does: all that makes runs or loads the operator's code.

The order comes as a line of JSON on stdin, since a command line would show the database's password.
When stdin closes, as it does however the service ends, the child stops.
"""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import frace
from frace.api.recall import recall
from frace.api.running import Running
from frace.errors import FraceError
from frace.service import permitted
from frace.service.child import STOP_SECONDS, task_lock
from frace.service.storing import store
from frace.stored import find, opened
from frace_storage import locks

QUEUED: dict[str, Callable] = {"race": frace.resume, "validate": frace.validate, "ablate": frace.ablate}


def drive(
    db: str, folder: str | None, name: str, task: str = "race", file: str | None = None, **options: Any
) -> None:
    """Work on an entry of the queue."""
    with opened(db) as database, locks.hold(database, task_lock(name)):
        QUEUED[task](name, db=db, target=permitted.target_of(name, db, folder, file)[0], **options)


def register(
    db: str, folder: str | None, file: str, options: dict[str, Any], jobs: int, accepts: bool
) -> tuple[str, dict[str, Any]]:
    running = Running(db, jobs, accept_changed_target=accepts)
    return store(permitted.file_request(folder, file, options), running)


def accept(db: str, folder: str | None, name: str, file: str | None, jobs: int) -> None:
    """Record that a race's target has changed, or start it anew if its stored costs no longer hold."""
    with opened(db) as database:
        wanted = recall(find(database, name), permitted.target_of(name, db, folder, file)[0])
    Running(db, jobs, accept_changed_target=True).store(wanted)


def find_file(db: str, folder: str | None, name: str) -> str | None:
    return permitted.target_of(name, db, folder)[1]


def audit(db: str, folder: str | None, name: str, rerun: int) -> dict[str, Any]:
    target = permitted.target_of(name, db, folder)[0]
    return asdict(frace.audit(name, db=db, rerun=rerun, target=target, jobs=1))


TASKS: dict[str, Callable] = {each.__name__: each for each in (drive, register, accept, find_file, audit)}


def _stop_with_service(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os._exit(1)


def main() -> None:
    task, arguments = json.loads(sys.stdin.readline())
    # Out of reach of the operator's code, which may read and print.
    lifeline, answers = os.dup(0), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_stop_with_service, args=(lifeline,), daemon=True).start()
    answer: dict[str, Any]
    try:
        answer = {"result": TASKS[task](**arguments)}
    except FraceError as error:
        answer = {"error": type(error).__name__, "message": str(error)}
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the answer closes the lifeline, and it may end in peace
    print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
