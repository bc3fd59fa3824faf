"""Instances from a list, a file that lists them, a folder or a glob pattern."""

import glob
import os
import re
import stat
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from frace.errors import InputError
from frace.formats.text import read_text
from frace.targets.contents import is_own_file

MOST_INSTANCES = 1_000_000
_LOGS = (".stdout", ".stderr", ".out", ".err", ".log", ".Rdata")


def read_instances(source: str | Path | Iterable[Any], folder: str | Path = ".") -> list[Any]:
    """The instances that `source` names, seen from `folder`. Files are given by their absolute paths."""
    if isinstance(source, str | Path):
        instances = _from_path(str(source), Path(folder).resolve())
    elif isinstance(source, Iterable) and not isinstance(source, dict | set | frozenset | bytes):
        instances = [_plain(instance, folder) for instance in islice(source, MOST_INSTANCES + 1)]
    else:
        raise InputError(f"Instances come from a list, a file, a folder or a glob, not from {source!r:.80}.")
    if len(instances) > MOST_INSTANCES:
        raise InputError(f"A race may have {MOST_INSTANCES:,} instances. Choose a sample of them.")
    return instances


def files_under(folder: Path) -> list[str]:
    """Every file at any depth, sorted, except hidden ones and frace's own."""
    return _matches("**", folder)


def strays(found: list[str], listings: list[list[str]], folder: str, known: Collection[str] = ()) -> set[str]:
    """The files in a folder of instances that runs made in `folder` seem to have written there.

    They have appeared since the last of its earlier `listings`, and are named unlike the files in that, the
    `known` ones aside. Either the runs work among the instances, or each is named after one, as a.cnf.log is.
    """
    present = set(found)
    among_them = bool(found) and Path(folder).is_relative_to(os.path.commonpath(found))
    logs = {path for path in found if among_them and path.endswith(_LOGS)}
    old = next((set(each) for each in reversed(listings) if each and present.issuperset(each)), present)
    kinds = {_kind(path) for path in old.difference(known)}
    stems = old | {os.path.splitext(path)[0] for path in old}  # noqa: PTH122

    def is_named_after_one(path: str) -> bool:
        return any(path[: mark.start()] in stems for mark in re.finditer(r"[._-]", path))

    unlike = (path for path in present - old if _kind(path) not in kinds)
    return logs | {path for path in unlike if among_them or is_named_after_one(path)}


def _kind(path: str) -> str:
    """What the names of like files have in common."""
    name = path.rpartition("/")[2]
    return re.sub(r"\d+", "0", name[max(name.rfind("."), 0) :])


def _plain(instance: Any, folder: str | Path) -> Any:
    if isinstance(instance, Path):
        return str(Path(folder, instance).absolute())
    return instance.tolist() if hasattr(instance, "tolist") else instance


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises on a name that is too long)


def _is_instance(path: str) -> bool:
    try:
        found = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(found.st_mode) and not is_own_file(path, found.st_size)


def _matches(pattern: str, folder: Path) -> list[str]:
    names = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207  (Path.glob finds hidden files)
    paths = (os.path.normpath(os.path.join(folder, name)) for name in names)  # noqa: PTH118  (faster)
    files = (path for path in paths if _is_instance(path))
    return sorted(islice(files, MOST_INSTANCES + 1))


def _from_path(source: str, folder: Path) -> list[str]:
    if not source:
        raise InputError("The instances' path is empty. Name a file, a folder or a glob.")
    source = os.path.expanduser(source)  # noqa: PTH111
    path = folder / source
    if _is_file(path):
        instances = _listed(path)
    elif os.path.isdir(path):  # noqa: PTH112
        instances = files_under(path)
    else:
        instances = _matches(source, folder)
    if not instances:
        raise InputError(f"Found no instances in {path}. Name a file that lists them, a folder or a glob.")
    return instances


def _listed(path: Path) -> list[str]:
    """One a line. Lines that name files beside the list become those files' paths."""
    stripped = (line.strip() for line in read_text(path).split("\n"))
    lines = {number: line for number, line in enumerate(stripped, 1) if line and not line.startswith("#")}
    names = {number: _unquoted(line) for number, line in lines.items()}
    if len(names) > MOST_INSTANCES:
        return list(names.values())
    absent = [number for number, name in names.items() if not _is_file(path.parent / name)]
    if len(absent) == len(names):
        return list(names.values())
    if absent:
        raise InputError(
            f"{path}, line {absent[0]}: {names[absent[0]]!r:.80} is no file, though other lines name files. "
            "Correct it, or start the line with # if it is a title."
        )
    return [os.path.normpath(path.parent / name) for name in names.values()]


def _unquoted(line: str) -> str:
    """A spreadsheet puts quotes around a cell that has a comma."""
    return line[1:-1] if len(line) > 2 and line[0] == line[-1] == '"' and line.count('"') == 2 else line
