"""Records on stdout, as a table, CSV or JSON."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from frace.cli.options import Format
from frace.cli.terminal import inert
from frace.garbage import rarely_collected
from frace.strict_json import to_json
from frace.words import number, settings

Record = Mapping[str, Any]

PAGE = 1_000


def say(text: object) -> None:
    print(inert(str(text)))


def note(text: object) -> None:
    print(inert(str(text)), file=sys.stderr)


def show(records: Iterable[Record], form: Format, columns: Sequence[str]) -> None:
    """JSON gets whole records; a table or CSV gets `columns`. JSON is written as it comes."""
    if form is Format.JSON:
        _json_list(records)
    elif form is Format.CSV:
        from frace.formats.csv_text import csv_text

        listed = list(records)
        write(csv_text([{column: [record.get(column) for record in listed] for column in columns}], columns))
    else:
        _table(list(records), columns)


@rarely_collected()
def write(texts: Iterable[str]) -> None:
    sys.stdout.writelines(map(inert, texts) if sys.stdout.isatty() else texts)


def show_one(record: Record | None, form: Format, text: object) -> None:
    """A single answer, which reads better as `text` than as a table."""
    if form is Format.JSON:
        print(to_json(record))
    elif form is Format.CSV and record:
        show([record], form, list(record))
    else:
        say(text)


def flattened(records: Iterable[Record], key: str, columns: Mapping[str, str]) -> Iterator[Record]:
    """The records, with the entries of their `key` added under the names that `columns` gives."""
    for record in records:
        yield {
            **record,
            **{columns[name]: value for name, value in (record[key] or {}).items() if name in columns},
        }


def _json_list(records: Iterable[Record]) -> None:
    remaining, separator = iter(records), ""
    sys.stdout.write("[")
    while page := list(islice(remaining, PAGE)):
        sys.stdout.write(separator + to_json(page)[1:-1])
        separator = ",\n"
    sys.stdout.write("]\n")


def _table(records: list[Record], columns: Sequence[str]) -> None:
    # Padded by hand: rich's tables cut values to fit, and take a second for a few thousand rows.
    from rich.cells import cell_len

    padded = []
    for column in columns:
        values = [record.get(column) for record in records]
        cells = [_table_cell(column), *map(_table_cell, values)]
        width = max(map(cell_len, cells))
        right = all(type(value) in (int, float) or value is None for value in values)
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        padded.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    print("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value)
    text = settings(value) if isinstance(value, dict) else str(value)
    return inert(text).replace("\n", "\\n").replace("\t", "\\t")
