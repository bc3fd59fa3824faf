"""Running a user's program: no shell, no input, and a bounded memory of its output."""

import errno
import math
import os
import select
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from frace.errors import InputError
from frace.targets.base import TargetError
from frace.targets.limits import Limits, Watch
from frace.targets.tree import Tree, adopted

KEPT_BYTES = 2**20  # of the end of each stream
GRACE_SECONDS = 0.2  # how long a helper of the program, such as tee, may go on writing after it
_QUICK_SECONDS = 0.003
NO_LIMITS = Limits()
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
    cpu_seconds: float
    stopped: str | None  # the one of its Limits that it reached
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
    arguments: list[str],
    folder: str,
    limits: Limits = NO_LIMITS,
    *,
    merge: bool = False,
    overflow: Callable[[str], None] | None = None,
) -> Finished:
    """Run to the end or a limit. `merge` sends stderr to stdout; `overflow` sees what stdout loses."""
    earlier = frozenset() if limits == NO_LIMITS else adopted()
    pipes = [os.pipe() for _ in range(1 if merge else 2)]
    output = _Output([read for read, _ in pipes], overflow)
    try:
        started = perf_counter()
        process = _start(arguments, folder, [write for _, write in pipes])
        tree = Tree(process.pid, earlier)
        watch = Watch(limits, tree, started)
        try:
            cpu_seconds, stopped = _wait(process, output, watch)
            seconds = perf_counter() - started
        finally:
            if process.returncode is None:
                tree.kill()
                process.wait()
        output.drain(0 if stopped else GRACE_SECONDS)
    finally:
        for read, _ in pipes:
            os.close(read)
    if limits.cpu is not None and not stopped and tree.members():
        cpu_seconds += tree.usage().cpu_seconds  # of those that the program did not wait for
        tree.kill()
    cpu_seconds = max(cpu_seconds, watch.cpu_seconds)
    return Finished(arguments, folder, process.returncode, seconds, cpu_seconds, stopped, *output.texts())


class _Output:
    """The ends of a program's streams, stdout first."""

    def __init__(self, pipes: list[int], overflow: Callable[[str], None] | None) -> None:
        self._kept = {pipe: bytearray() for pipe in pipes}
        self._stdout, self._overflow = pipes[0], overflow
        self.open = set(pipes)
        self.poller = select.poll()
        for pipe in pipes:
            self.poller.register(pipe, select.POLLIN)

    def read(self, seconds: float) -> None:
        """Wait for something to happen, at most this long."""
        for pipe, _ in self.poller.poll(1000 * max(seconds, 0)):
            if pipe not in self.open:
                continue
            if piece := os.read(pipe, 2**16):
                self._kept[pipe] += piece
                _trim(self._kept[pipe], self._overflow if pipe == self._stdout else None)
            else:
                self.poller.unregister(pipe)
                self.open.remove(pipe)

    def drain(self, seconds: float) -> None:
        """Read until the pipes close or, if a background child holds them, for this long."""
        end, left = perf_counter() + seconds, math.inf
        while self.open and left > 0:
            left = end - perf_counter()  # before the read, so that a worker that was held up loses nothing
            self.read(left)

    def texts(self) -> list[str]:
        return [_text(kept) for kept in self._kept.values()]


def _wait(process: subprocess.Popen[bytes], output: _Output, watch: Watch) -> tuple[float, str | None]:
    """The CPU seconds of a program that has ended, or else the limit that it has reached."""
    output.drain(_QUICK_SECONDS)
    if not output.open and watch.due == math.inf:  # a quick program, for which watching would be felt
        return _reaped(process, 0) or 0.0, None
    with _woken_at_end(process, output.poller) as is_woken:
        while True:
            pause = 60 if is_woken else 0.01 if output.open else 0.001
            output.read(min(watch.due - perf_counter(), pause))
            if (cpu_seconds := _reaped(process, os.WNOHANG)) is not None:
                return cpu_seconds, None
            if stopped := watch.passed(perf_counter()):
                return 0.0, stopped


def _reaped(process: subprocess.Popen[bytes], options: int) -> float | None:
    """Once a program has ended: its CPU seconds, with those of the children that it waited for."""
    pid, status, usage = os.wait4(process.pid, options)
    if not pid:
        return None
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime


@cache
def _no_input() -> int:
    return os.open(os.devnull, os.O_RDONLY)


@contextmanager
def _woken_at_end(process: subprocess.Popen[bytes], poller: "select.poll") -> Iterator[bool]:
    """Let the program's end wake `poller`, where the system can."""
    try:
        handle = os.pidfd_open(process.pid)
    except (AttributeError, OSError):
        handle = None
    if handle is None:
        yield False
        return
    poller.register(handle, select.POLLIN)
    try:
        yield True
    finally:
        poller.unregister(handle)
        os.close(handle)


def _text(output: bytearray) -> str:
    return output.decode(errors="replace")


def _start(arguments: list[str], folder: str, streams: list[int]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            arguments,
            cwd=folder,
            stdin=_no_input(),
            stdout=streams[0],
            stderr=streams[-1],
            process_group=0,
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


def _trim(output: bytearray, overflow: Callable[[str], None] | None) -> None:
    if len(output) > 2 * KEPT_BYTES:
        cut = max(output.rfind(end, 0, -KEPT_BYTES) for end in b"\n\r") + 1 or KEPT_BYTES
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
