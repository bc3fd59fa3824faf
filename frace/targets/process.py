"""Running a user's program: no shell, no input, and a bounded memory of its output."""

import errno
import os
import select
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from frace.errors import InputError
from frace.targets.base import TargetError
from frace.targets.contents import hash_files  # noqa: F401

KEPT_BYTES = 2**20  # of the end of each stream
GRACE_SECONDS = 0.2  # how long a helper of the program, such as tee, may go on writing after it
_POLL_MILLISECONDS = 10
_SHOWN_LINES, _SHOWN_CHARACTERS = 15, 2000

_START_HINTS: dict[int | None, str] = {
    errno.ENOENT: " If it exists, its #! line names a missing program or has a Windows line end.",
    errno.ENOEXEC: " A script needs a first line such as #!/bin/sh.",
    errno.EACCES: " Make it executable with chmod +x.",
}


class Finished(NamedTuple):
    arguments: list[str]
    folder: str
    status: int
    seconds: float
    stdout: str
    stderr: str = ""

    def failure(self, cause: str) -> TargetError:
        lines = [cause, *_where(self.arguments, self.folder)]
        for stream, text in (("output", self.stdout), ("stderr", self.stderr)):
            if tail := text.rstrip()[-_SHOWN_CHARACTERS:].splitlines()[-_SHOWN_LINES:]:
                lines += [f"End of its {stream}:", *(f"  {_printable(line)}" for line in tail)]
        return TargetError("\n".join(lines))

    def require_status(self, accepted: Iterable[int]) -> None:
        if self.status < 0:
            raise self.failure(
                f"The command was killed by signal {-self.status} ({signal.strsignal(-self.status)})."
            )
        if self.status not in accepted:
            raise self.failure(f"The command exited with status {self.status}.")


def _where(arguments: list[str], folder: str) -> list[str]:
    return [f"Command: {shlex.join(arguments)}", f"Folder: {folder}"]


def _printable(line: str) -> str:
    return "".join(each if each.isprintable() or each == "\t" else repr(each)[1:-1] for each in line)


def run(
    arguments: list[str], folder: str, *, merge: bool = False, overflow: Callable[[str], None] | None = None
) -> Finished:
    """Run to the end. `merge` sends stderr to stdout; `overflow` sees what is not kept of stdout."""
    pipes = [os.pipe() for _ in range(1 if merge else 2)]
    try:
        started = time.perf_counter()
        process = _start(arguments, folder, [write for _, write in pipes])
        outputs = {read: bytearray() for read, _ in pipes}
        ended = _collect(process, outputs, overflow)
    finally:
        for read, _ in pipes:
            os.close(read)
    return Finished(arguments, folder, process.returncode, ended - started, *map(_text, outputs.values()))


def _text(output: bytearray) -> str:
    return output.decode(errors="replace")


def _start(arguments: list[str], folder: str, streams: list[int]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            arguments, cwd=folder, stdin=subprocess.DEVNULL, stdout=streams[0], stderr=streams[-1]
        )
    except OSError as error:
        hint = "" if error.filename == folder else _START_HINTS.get(error.errno, "")
        cause = f"The command could not start: {error.strerror}: {error.filename}.{hint}"
    except ValueError as error:
        cause = f"The command could not start: {error}."
    finally:
        for stream in streams:
            os.close(stream)
    raise TargetError("\n".join([cause, *_where(arguments, folder)]))


def _collect(
    process: subprocess.Popen[bytes], outputs: dict[int, bytearray], overflow: Callable[[str], None] | None
) -> float:
    """Read until the pipes close or, if a background child holds them, soon after the program's end."""
    poller = select.poll()
    for pipe in outputs:
        poller.register(pipe, select.POLLIN)
    stdout, still_open, ended = next(iter(outputs)), len(outputs), None
    while still_open:
        # Asked before the last read, so that a worker that was held up still gets all the output.
        last_round = ended is not None and time.perf_counter() > ended + GRACE_SECONDS
        for pipe, _ in poller.poll(_POLL_MILLISECONDS):
            if piece := os.read(pipe, 2**16):
                outputs[pipe] += piece
                _trim(outputs[pipe], overflow if pipe == stdout else None)
            else:
                poller.unregister(pipe)
                still_open -= 1
        if last_round:
            break
        if ended is None and still_open and process.poll() is not None:
            ended = time.perf_counter()
    process.wait()
    return ended or time.perf_counter()


def _trim(output: bytearray, overflow: Callable[[str], None] | None) -> None:
    if len(output) > 2 * KEPT_BYTES:
        cut = output.rfind(b"\n", 0, len(output) - KEPT_BYTES) + 1 or KEPT_BYTES
        if overflow:
            overflow(_text(output[:cut]))
        del output[:cut]


def find_program(name: str, folder: str) -> str:
    """A program's absolute path. A link is not followed, or Python would leave its virtual environment."""
    found = None if "/" in name else shutil.which(name)
    path = Path(found).absolute() if found else Path(folder, os.path.expanduser(name))  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        places = f"at {path}" if "/" in name else f"on the PATH or in {folder}"
        raise InputError(f"There is no program {name!r} {places}.")
    if not os.access(path, os.X_OK):
        raise InputError(f"{path} is not executable. Run chmod +x on it, or name the program that runs it.")
    return str(path)
