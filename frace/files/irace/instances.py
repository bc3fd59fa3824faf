"""The instances that an irace scenario names."""

import os
from collections.abc import Callable
from pathlib import Path

from frace.errors import InputError
from frace.files.instances import files_under, strays
from frace.files.irace.settings import Settings, Vector
from frace.formats.text import read_text
from frace.targets.irace import r_text

_PROJECT_FILES = {
    "parameterFile": "parameters.txt",
    "targetRunner": "target-runner",
    "configurationsFile": "",
}

Listings = Callable[[], list[list[str]]]


def listed_instances(settings: Settings, vector: str, prefix: str, earlier: Listings) -> list[str]:
    if (given := settings.values.get(vector)) is not None:
        return [r_text(each) for each in (given if isinstance(given, Vector) else [given])]
    file = settings.path(f"{prefix}File")
    # Before version 4, irace looked in ./Instances by default.
    old_default = vector == "instances" and not file and (settings.file.parent / "Instances").is_dir()
    folder = settings.path(f"{prefix}Dir", "Instances" if old_default else "")
    if file:
        lines = (line.partition("#")[0].strip() for line in read_text(file).split("\n"))
        instances = [f"{folder}/{line}" if folder else line for line in lines if line]
    else:
        instances = _without_outputs(files_under(folder), settings, earlier) if folder else []
    if (file or folder) and not instances:
        raise InputError(
            f"Found no instances in {file or folder}. Check {prefix}{'File' if file else 'Dir'}."
        )
    return instances


def _without_outputs(found: list[str], settings: Settings, earlier: Listings) -> list[str]:
    folder = str(settings.path("execDir", "."))
    project = [settings.file.resolve(), *(settings.path(*each) for each in _PROJECT_FILES.items())]
    listings = [[os.path.normpath(Path(folder, each)) for each in listing] for listing in earlier()]
    outputs = strays(found, listings, folder, list(map(str, project)))
    if outputs:
        settings.warnings.append(
            f"Files that look like the output of earlier runs are no instances ({len(outputs):,}, such as "
            f"{min(outputs)}). To include them, list the instances in a file."
        )
    return [path for path in found if path not in outputs]


def check_test_files(train: list[str], test: list[str], settings: Settings) -> None:
    """A test instance that is missing would otherwise show only after the whole budget is spent."""
    folder = settings.path("execDir", ".")

    def is_file(instance: str) -> bool:
        names = [instance, *instance.split()[:1]]
        return any(os.path.isfile(Path(folder or "", name)) for name in names)  # noqa: PTH113

    if test and settings.whole("testNbElites", 1) and all(map(is_file, train)):
        for instance in test:
            if not is_file(instance):
                raise InputError(
                    f"The test instance {instance} is no file, though all training instances are."
                )
