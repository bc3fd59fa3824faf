"""Starting and ending the service."""

import ipaddress
import logging
import os
import re
import secrets
import socket
from contextlib import closing
from pathlib import Path

import uvicorn

from frace.errors import FraceError, InputError
from frace.service.child import Settings
from frace.service.guard import Guard
from frace.service.races import Races
from frace.service.routes import api
from frace.service.runner import Runner
from frace.stored import opened
from frace.workers.start import count
from frace_storage.location import Location

CLOSING_SECONDS = 5  # for the requests in hand

log = logging.getLogger("frace")


def serve(db: Location, host: str, port: int, jobs: int | None, folder: Path | None) -> None:
    """Answer requests until Ctrl-C or SIGTERM. The first line on stdout has the page's address."""
    given, cores = _given_token(), count(jobs)
    token = given or secrets.token_urlsafe(32)
    if folder is not None and not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Name the one that holds the race files.")
    with _listen(host, port) as listener, opened(db, create=True) as database:
        location = str(database.path or database.url.render_as_string(hide_password=False))
        settings = Settings(location, str(folder.resolve()) if folder else None, cores)
        address, port = listener.getsockname()[:2]
        private = ipaddress.ip_address(address).is_loopback
        if not private:
            log.warning("Other machines can reach this service, and its token travels unencrypted.")
        with closing(Runner(settings, database)) as runner:
            # Checking the name keeps out a site that points its own name at loopback.
            hosts = {"localhost", "127.0.0.1", "::1", address, host.lower()} if private else None
            config = uvicorn.Config(
                Guard(api(Races(settings, database, runner.wake)), token, hosts),
                lifespan="off",
                ws="none",
                log_level="warning",
                server_header=False,
                timeout_graceful_shutdown=CLOSING_SECONDS,
            )
            link = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
            # A browser sends what follows # to no server. A token that the operator has is never printed.
            print(
                f"Open {link} and sign in with FRACE_TOKEN." if given else f"Open {link}#token={token}",
                flush=True,
            )
            uvicorn.Server(config).run([listener])


def _given_token() -> str | None:
    token = os.environ.get("FRACE_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(
            "FRACE_TOKEN travels in a header, so it may hold only ASCII characters, and no spaces."
        )
    return token or None


def _listen(host: str, port: int) -> socket.socket:
    if not host:
        raise InputError("The host is empty. Leave out --host, or give an address such as 127.0.0.1.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise FraceError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from None
    # asyncio does this only for sockets of its own making. Without it, small answers wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
