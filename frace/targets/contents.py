"""Hashes of what files hold, wherever they lie."""

# ruff: noqa: PTH100, PTH116, PTH118, PTH123  (pathlib is slower, and raises on a name that is too long)

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from frace.errors import InputError
from frace.targets.base import Fingerprint

# Instance files are read whole up to this size in all. Beyond it, the largest are sampled.
MOST_BYTES = 2**28
MOST_FILES_IN_FOLDER = 100_000
_PIECE_BYTES = 2**14

_LOCK = re.compile(r"-[0-9a-f]{14}\.lock$")
_JOURNALS = ("-journal", "-wal", "-shm")
_PAGE_BYTES, _LEAST_PAGES = 4096, 10
_NAME = re.compile(r"[^\W\d_]|/\d")
_WORD = re.compile(r""""([^"]+)"|'([^']+)'|([^\s=,"']+)""")


class _File(NamedTuple):
    place: str  # among the instances
    path: str
    size: int


def hash_files(paths: Iterable[str | Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        try:
            with Path(path).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return digest.hexdigest()


def instances_fingerprint(instances: Sequence[Any], folder: str | Path = ".") -> Fingerprint:
    """The contents of the files and folders that instances name. Relative paths are seen from `folder`."""
    files = [
        file
        for number, instance in enumerate(instances)
        if not isinstance(instance, int | float)
        for text in _texts(instance)
        for file in _named(text, str(folder), str(number))
    ]
    if not files:
        return {}
    sizes = {file.path: file.size for file in files}
    share = _share(sorted(sizes.values()))
    hashes = {path: _sampled(path, size, share) for path, size in sizes.items()}
    listing = json.dumps([[file.place, file.size, hashes[file.path]] for file in files])
    return {"instance files": hashlib.sha256(listing.encode()).hexdigest()}


def is_own_file(path: str, size: int) -> bool:
    """Whether a file is a database of frace's, under any name, or the journal or lock of one."""
    if path.endswith(_JOURNALS):
        return _is_database(path.rpartition("-")[0])
    if path.endswith(".lock"):
        return bool(_LOCK.search(path))
    # A database is made of whole pages, so few other files need to be opened.
    return size >= _LEAST_PAGES * _PAGE_BYTES and size % _PAGE_BYTES == 0 and _is_database(path)


def _is_database(path: str) -> bool:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(16) == b"SQLite format 3\0" and b"CREATE TABLE frace_version" in file.read(2**20)
    return False


def _texts(instance: Any) -> Iterator[str]:
    if isinstance(instance, str | Path):
        yield str(instance)
    elif isinstance(instance, dict):
        for key in sorted(instance, key=str):
            yield from _texts(instance[key])
    elif isinstance(instance, list | tuple):
        for each in instance:
            yield from _texts(each)


def _named(text: str, folder: str, place: str) -> list[_File]:
    """The files at the path `text` or, as in "a.cnf --proof=a.drat", at the paths in it."""
    if files := _files_at(text, folder, place):
        return files
    words = ["".join(groups) for groups in _WORD.findall(text)] if len(text) < 10_000 else []
    # A word of a longer text is too often a folder's name by chance.
    return [
        file
        for word in words
        if word != text
        for file in _files_at(word, folder, place, enter="/" in word and word == words[0])
    ]


def _files_at(name: str, folder: str, place: str, *, enter: bool = True) -> list[_File]:
    if not _NAME.search(name):
        return []  # "/" is an operator, and "100" a size after which a run may name its output
    path = name if name[0] == "/" else f"{folder}/{name}"
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return []
    if stat.S_ISREG(found.st_mode):
        return [] if is_own_file(path, found.st_size) else [_File(place, path, found.st_size)]
    return _files_in(path, place) if enter and stat.S_ISDIR(found.st_mode) else []


def _files_in(folder: str, place: str) -> list[_File]:
    files: list[_File] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__pycache__")
        for name in sorted(name for name in names if name[0] != "."):
            path = os.path.join(parent, name)
            files += _files_at(os.path.abspath(path), "", f"{place}/{path[len(folder) :].lstrip('/')}")
        if len(files) > MOST_FILES_IN_FOLDER:
            break
    return files


def _share(ascending_sizes: list[int]) -> int:
    """The most bytes that may be read of each file."""
    left = MOST_BYTES
    for done, size in enumerate(ascending_sizes):
        if size > (share := left // (len(ascending_sizes) - done)):
            return max(share, 2**10)
        left -= size
    return MOST_BYTES


def _sampled(path: str, size: int, share: int) -> str:
    """A hash of the whole file or, if it is larger than `share`, of pieces from its start to its end."""
    digest = hashlib.sha256()
    if size <= share:
        length = min(size, 2**20) or 1
        starts = list(range(0, size, length))
    else:
        gaps = max(share // _PIECE_BYTES, 2)
        length = share // (gaps + 1)
        starts = [(size - length) * gap // gaps for gap in range(gaps + 1)]
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            for start in starts:
                digest.update(os.pread(file, length, start))
        finally:
            os.close(file)
    except OSError:
        return "unreadable"  # the run that needs it will say so
    return digest.hexdigest()
