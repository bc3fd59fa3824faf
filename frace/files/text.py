"""The text of a user's file."""

import gzip
import unicodedata
import zlib
from pathlib import Path

from frace.errors import InputError

MOST_MEGABYTES = 20


def read_text(path: str | Path, most_megabytes: int = MOST_MEGABYTES) -> str:
    """The file's text with every line ending in a line feed. A name ending in .gz is unpacked."""
    path = Path(path)
    limit = most_megabytes * 10**6
    too_large = InputError(f"{path} is larger than {most_megabytes} MB, the limit for this kind of file.")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    pieces: list[str] = []
    try:
        if path.stat().st_size > limit:
            raise too_large
        with opener(path, "rt", encoding="utf-8-sig") as file:
            while piece := file.read(10**6):  # pipes and packed files do not tell their size
                if len(pieces) == most_megabytes:
                    raise too_large
                if "\0" in piece:
                    raise _not_text(path)
                pieces.append(piece)
    except UnicodeDecodeError:
        raise _not_text(path) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    return "".join(pieces)


def folded(cell: object) -> str:
    """The same for spellings that differ only in letter case or in how a letter is encoded."""
    return unicodedata.normalize("NFKC", str(cell)).casefold()


def _not_text(path: Path) -> InputError:
    return InputError(f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: "CSV UTF-8").')
