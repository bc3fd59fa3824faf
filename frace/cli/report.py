"""frace report."""

from pathlib import Path
from typing import Annotated

from typer import Option

import frace
from frace.cli.options import Db, Name
from frace.cli.output import note


def report(name: Name, out: Annotated[Path, Option(help="The HTML file to write.")], db: Db = None) -> None:
    """Write a race's result, figures, comparisons and definition as one self-contained page."""
    frace.report(name, out=out, db=db)
    note(f"Wrote {out}.")
