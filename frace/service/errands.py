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
from frace.errors import FraceError
from frace.service import limits, permitted
from frace.service.child import STOP_SECONDS


def drive(db: str, folder: str | None, name: str, file: str | None = None, **options: Any) -> None:
    frace.resume(name, db=db, target=permitted.target_of(name, db, folder, file)[0], **options)


def register(db: str, folder: str | None, file: str, options: dict[str, Any]) -> str:
    setup = permitted.from_file(folder, file)
    merged = setup.options | options
    # The file's own size is the operator's choice.
    if "max_runs" in options and merged.get("budget") is None:
        limits.check_size(len(setup.space.grid()), options["max_runs"])
    return frace.register(setup.target, setup.space, db=db, **merged)


def find_file(db: str, folder: str | None, name: str) -> str | None:
    return permitted.target_of(name, db, folder)[1]


def audit(db: str, folder: str | None, name: str, rerun: int) -> dict[str, Any]:
    target = permitted.target_of(name, db, folder)[0]
    return asdict(frace.audit(name, db=db, rerun=rerun, target=target, jobs=1))


ERRANDS: dict[str, Callable] = {each.__name__: each for each in (drive, register, find_file, audit)}


def _stop_with_service(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os._exit(1)


def main() -> None:
    errand, arguments = json.loads(sys.stdin.readline())
    # Out of reach of the operator's code, which may read and print.
    lifeline, answers = os.dup(0), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_stop_with_service, args=(lifeline,), daemon=True).start()
    answer: dict[str, Any]
    try:
        answer = {"result": ERRANDS[errand](**arguments)}
    except FraceError as error:
        answer = {"error": type(error).__name__, "message": str(error)}
    print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
