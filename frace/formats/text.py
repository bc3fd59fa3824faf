"""The text of a user's file."""

import gzip
import unicodedata
import zlib
from pathlib import Path

from frace.errors import InputError

MOST_MEGABYTES = 20


def read_bytes(path: str | Path, most_megabytes: int) -> bytes:
    """A name ending in .gz is unpacked."""
    limit = most_megabytes * 10**6
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than {most_megabytes} MB, the limit for this kind of file.")
    return data


def read_text(path: str | Path, most_megabytes: int = MOST_MEGABYTES) -> str:
    """The file's text, from UTF-8, UTF-16 or Windows-1252, with every line ending in a line feed."""
    from bs4.dammit import UnicodeDammit

    data = read_bytes(path, most_megabytes)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise InputError(f'{path} is not text. Save it as UTF-8 (in a spreadsheet: "CSV UTF-8").')
    return text.replace("\r\n", "\n").replace("\r", "\n")


def folded(cell: object) -> str:
    """The same for spellings that differ only in letter case or in how a letter is encoded."""
    return unicodedata.normalize("NFKC", str(cell)).casefold()
