"""The user's own modules that a Python program imports, found by reading it."""

import ast
import os
import re
import shutil
import subprocess
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_PYTHON = re.compile(r"(?:.*/)?(?:python|pypy)[\d.]*t?|\$PY\w*")
_MODULE_SWITCH = re.compile(r"(?:-[WX] \S+ |-\S+ )*?-[bBdEiIOPqsSuv]*m ?([^\W\d][\w.]*)(?: |$)")
# Finding a top-level name imports nothing of it.
_LOCATE = """
import importlib.util, sys
spec = importlib.util.find_spec(sys.argv[1])
print((spec.submodule_search_locations or [spec.origin])[0])
"""


def module_run(words: Sequence[str]) -> tuple[str, str] | None:
    """The interpreter and the module, if the words have a `python -m`."""
    for place, word in enumerate(words):
        if _PYTHON.fullmatch(word) and (
            match := _MODULE_SWITCH.match(" ".join(words[place + 1 : place + 12]))
        ):
            return word, match[1]
    return None


def behind_switch(words: Sequence[str], folder: str) -> list[Path]:
    """The files that `python -m` starts with."""
    if not (found := module_run(words)):
        return []
    python, name = found
    parts = [*name.split("."), "__main__"]
    return _files(parts, _roots(folder)) or _files(parts, _installed(python, parts[0], folder))


def imported_by(path: Path, folder: str) -> Iterator[Path]:
    """Installed libraries are left out, except the package that `path` itself belongs to."""
    path = path.resolve()
    package = _packages(path)
    home = package[-1].parent if package else path.parent
    roots = [root for root in (path.parent, home) if not _is_library(root)] + _roots(folder)
    for level, parts in _imports(path):
        if level:
            yield from _files(parts, list(path.parents)[level - 1 : level])
        else:
            yield from _files(parts, [home] if package and parts[0] == package[-1].name else roots)


def module_name(path: Path) -> str:
    return "/".join([*(package.name for package in reversed(_packages(path))), path.name])


def _packages(path: Path) -> list[Path]:
    """Those that hold a file, innermost first."""
    packages = []
    for parent in path.parents:
        if not (parent / "__init__.py").is_file():
            break
        packages.append(parent)
    return packages


def _imports(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each imported name's leading dots and parts."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return  # written for another Python, or about to fail when it runs
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = node.module.split(".") if node.module else []
            yield from ((node.level, [*start, alias.name]) for alias in node.names)


def _files(parts: list[str], roots: list[Path]) -> list[Path]:
    """What importing a dotted name runs: the __init__.py of each package on the way, and the module."""
    for place in roots:
        files: list[Path] = []
        for part in parts:
            place /= part
            files += filter(os.path.isfile, [place / "__init__.py", place.with_name(f"{part}.py")])
        if files:
            return files
    return []


def _roots(folder: str) -> list[Path]:
    paths = [Path(folder, entry) for entry in ["", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]]
    return [path.resolve() for path in dict.fromkeys(paths) if not _is_library(path)]


def _is_library(path: Path) -> bool:
    return path.name in ("site-packages", "dist-packages") or (path / "sysconfig.py").is_file()


def _installed(python: str, package: str, folder: str) -> list[Path]:
    """Where that interpreter finds a package, as after `pip install -e`."""
    if "/" in python or shutil.which(python):
        with suppress(OSError, subprocess.SubprocessError):
            answer = subprocess.check_output(
                [python, "-c", _LOCATE, package],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=60,
            )
            return [Path(folder, os.fsdecode(answer.strip().rpartition(b"\n")[2])).parent]
    return []
