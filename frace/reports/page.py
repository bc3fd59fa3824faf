"""Sections, and the page that holds them. All text is escaped."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from frace.errors import InputError

if TYPE_CHECKING:
    from frace.reports.figures import Image

_NUMBER = re.compile(r"–|[-+]?([\d,.]+(e[-+]\d+)?|inf)")


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str = ""
    most_rows: int = 50  # the page says how many more there are

    @property
    def numeric(self) -> list[bool]:
        return [all(map(_NUMBER.fullmatch, column)) for column in zip(*self.rows, strict=True)]

    @property
    def rows(self) -> list[list[str]]:
        return [
            [_cell(value) for value in row] for row in self.frame.head(self.most_rows).itertuples(index=False)
        ]


@dataclass(frozen=True)
class Section:
    """Shown in this order: answers, paragraphs, figures, tables."""

    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence["Image"] = ()
    answers: Mapping[str, str] = field(default_factory=dict)  # by question


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return str(value)


def render(title: str, sections: Sequence[Section], subtitle: str = "") -> str:
    """One HTML file that loads nothing from outside."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(title=title, subtitle=subtitle, sections=sections)


def write_page(path: str | Path, html: str) -> None:
    """Write the page. Only an HTML file is replaced, so a slip cannot cost a database or a table."""
    check_page_path(path)
    try:
        Path(path).write_text(html, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def check_page_path(path: str | Path) -> None:
    """Call this before slow work, so that a wrong path is refused at once."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page is HTML, so its name must end in .html, unlike {path}.")
    if not Path(path).parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}. Create it first.")
