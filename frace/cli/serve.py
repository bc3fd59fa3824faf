"""frace serve."""

from pathlib import Path
from typing import Annotated

from typer import Option

from frace.cli.options import Db
from frace.errors import require


def serve(
    db: Db = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    jobs: Annotated[
        int | None, Option(help="Worker processes of all races together. Default: all cores.")
    ] = None,
    folder: Annotated[Path | None, Option(help="A folder of race files that requests may launch.")] = None,
) -> None:
    """Queue and watch races through a web page and a JSON API."""
    for library in ("fastapi", "uvicorn"):
        require(library, "service")
    from frace.service import server

    server.serve(db, host, port, jobs, folder)
