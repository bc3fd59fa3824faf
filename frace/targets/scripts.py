"""The code that a command line runs, as far as it can be found without running it."""

# ruff: noqa: PTH111, PTH113  (pathlib raises on a word that is too long for a name)

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from frace.targets import imports
from frace.targets.base import Fingerprint
from frace.targets.contents import hash_files
from frace.targets.template import Template

_SCRIPT_NAME = re.compile(r"(?i)\.(?:pyz?|sh|bash|r|jl|jar|java|js|rb|pl|lua|m|awk)$")
_MOST_FILES = 500
_SYSTEM = ("/usr/bin/", "/usr/lib/", "/usr/sbin/", "/bin/", "/sbin/", "/dev/", "/proc/", "/sys/")

_OUTPUT_SWITCH = re.compile(
    r"-o|--?(?:[\w-]+[-_])?(?:out(?:put|file)?|log|save|write|emit|dump|export|dest)(?:[-_]\w+)?"
)
_OUTPUT_NAME = re.compile(r"(?:out(?:put)?|results?|te?mp|generated)(?![a-z])|.*\.out$")
_SHELL_WORD = re.compile(r"[\w.~/+$-]+")
_SHELL_COMMENT = re.compile(r"(?<!\S)#.*")
_SHELL_WRITES = re.compile(r"(?:>|\s-o)\s*\S+|(?<![\w./-])(?:cp|mv|ln|rm|tee|sed -i|chmod|install)\s.*")
_SHELL_VARIABLE = re.compile(r"(\w+)=(\S+)")
_BUILDS = re.compile(
    r"(?<![\w./-])(?:c?make|ninja|cargo|rustc|mvn|gradle|javac|go build|nvcc|gfortran"
    r"|g?cc|[gc]\+\+|clang|CC|CXX)(?![\w.-])"
)


def code_fingerprint(words: Sequence[str], folder: str) -> Fingerprint:
    """Of the program `words[0]`, the scripts among its arguments, and the user's code that these call."""
    found = {} if Template(words[:1]).names else {Path(words[0]): "program"}
    found |= {path: "script" for path in named_scripts(words, folder) if path not in found}
    found |= dict.fromkeys(imports.behind_switch(words, folder), "module")
    for word in words[1:]:
        if " " in word:  # as after sh -c
            found = dict.fromkeys(_called(word, [folder]), "script") | found
    waiting = list(found)
    for path in waiting:
        for reached, kind in _reached(path, folder):
            if reached not in found and len(found) < _MOST_FILES:
                found[reached] = kind
                waiting.append(reached)
    parts = defaultdict(list)
    for path, kind in found.items():
        name = imports.module_name(path) if kind == "module" else path.name
        parts[f"{kind} {name}"].append(path)
    return {name: hash_files(paths) for name, paths in parts.items()}


def named_scripts(words: Sequence[str], folder: str) -> list[Path]:
    """The code among a program's arguments. Other files may be its output, and so may some code."""
    scripts = []
    for place, word in enumerate(words[1:], 1):
        switch, _, name = word.rpartition("=") if word.startswith("-") else (words[place - 1], "", word)
        after_values = any("{" in earlier for earlier in words[:place])
        is_output = _OUTPUT_SWITCH.fullmatch(switch) or (after_values and _OUTPUT_NAME.match(Path(name).name))
        if not is_output and _is_code(path := Path(folder, name)):
            scripts.append(path)
    return scripts


def has_script_suffix(name: str | Path) -> bool:
    return bool(_SCRIPT_NAME.search(str(name)))


def _is_code(path: Path) -> bool:
    return os.path.isfile(path) and (
        has_script_suffix(path) or _first_line(path).startswith((b"#!", b"\x7fELF"))
    )


def _first_line(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.readline(200)
    return b""


def _reached(path: Path, folder: str) -> Iterator[tuple[Path, str]]:
    """The files that one loads or calls, each with its kind."""
    line = _first_line(path)
    if path.suffix == ".py" or (line.startswith(b"#!") and b"python" in line):
        yield from ((module, "module") for module in imports.imported_by(path, folder))
    elif line and not str(path).startswith(_SYSTEM) and _is_shell_script(path, line):
        with path.open(errors="replace") as file:
            text = file.read(2**18)
        yield from ((script, "script") for script in _called(text, [folder, str(path.parent)]))


def _is_shell_script(path: Path, first_line: bytes) -> bool:
    if first_line.startswith(b"#!"):
        return bool(re.search(rb"\b(?:ba|da|k|z)?sh\b", first_line))
    return path.suffix in (".sh", ".bash", "") and b"\0" not in first_line


def _called(script: str, folders: list[str]) -> Iterator[Path]:
    """The code that a shell script names, except what it may write or build."""
    script = _SHELL_COMMENT.sub("", script).replace("${", "$").replace("$HOME", "~")
    script = re.sub(r"""["'}]""", "", script)
    written = {
        Path(word).name for part in _SHELL_WRITES.findall(script) for word in _SHELL_WORD.findall(part)
    }
    for variable, value in _SHELL_VARIABLE.findall(script):
        if f"${variable}" in written:
            written.add(Path(value).name)
    builds = bool(_BUILDS.search(script))
    words = _SHELL_WORD.findall(script)
    yield from imports.behind_switch(words, folders[0])
    for word in dict.fromkeys(words):
        if Path(word).name in written:
            continue
        # What stands before the slash in $HERE/solver or $(dirname $0)/solver is mostly one of `folders`.
        names = dict.fromkeys([os.path.expanduser(word), re.sub(r"^(?:\$\w+)?/", "", word)])
        paths = (Path(folder, name) for name in names for folder in folders)
        path = next((path for path in paths if not str(path).startswith(_SYSTEM) and _is_code(path)), None)
        if path and not (builds and (path.suffix == ".jar" or _first_line(path).startswith(b"\x7fELF"))):
            yield Path(os.path.normpath(path))
