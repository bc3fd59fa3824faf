"""The command line: parse, call the public API, print."""

import os
import signal
import sys

from frace.cli.terminal import inert
from frace.errors import FraceError, InputError


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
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
