"""The command line: parse, call the public API, print."""

import os
import signal
import sys
from types import FrameType

from frace.cli.terminal import inert
from frace.errors import FraceError, InputError


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from frace.cli.app import app

        app(prog_name="frace")
    except (FraceError, OSError) as error:
        if isinstance(error, BrokenPipeError):  # the reader, such as head, has seen enough
            os._exit(0)
        print(f"Error: {inert(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _interrupt(_: int, frame: FrameType | None) -> None:
    while frame and frame.f_code.co_filename != "<frozen importlib._bootstrap>":
        frame = frame.f_back
    if frame:  # within an import, C extensions would turn the exception into a traceback and an ImportError
        os._exit(130)
    raise KeyboardInterrupt
