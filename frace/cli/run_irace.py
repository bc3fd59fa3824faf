"""frace run irace."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from frace.cli.options import RaceOptions, with_race_options
from frace.cli.output import note
from frace.cli.run import start
from frace.cli.validate import validate
from frace.errors import InputError


@with_race_options
def irace(shared: RaceOptions, path: Annotated[Path, Argument(help="irace's scenario.txt.")]) -> None:
    """Tune an irace project as it is, then validate on its test instances."""
    from frace.files.irace import read_scenario
    from frace.options import Options

    given = {key: value for key, value in asdict(shared).items() if value is not None}
    scenario = read_scenario(
        path,
        {key: given[key] for key in given.keys() & Options.model_fields},
        lambda: _earlier_instances(shared.db),
    )
    if scenario.replaced:
        note(f"frace's own search replaces these options: {', '.join(scenario.replaced)}.")
    for warning in scenario.warnings:
        note(warning)
    if shared.jobs is None:
        shared = replace(shared, jobs=scenario.jobs)
    setup = scenario.setup
    result = start(setup.target, setup.space, shared, setup.options)
    held_out = setup.options["test_instances"]
    if result and result.survivors and held_out and scenario.test_elites:
        validate(
            result.name,
            top=scenario.test_elites,
            runs=len(held_out),
            jobs=shared.jobs,
            scheduler=shared.scheduler,
            accept_changed_target=shared.accept_changed_target,
            db=shared.db,
        )


def _earlier_instances(db: str | None) -> list[list[str]]:
    """Of the database's irace races, each seen from the folder where it ran."""
    from frace.stored import opened, stored_races

    try:
        with opened(db) as database:
            races = [race.first for race in stored_races(database, parent_id=None)]
    except InputError:  # there is no database yet
        return []
    return [
        [os.path.relpath(each, race["target"]["folder"]) for each in race["options"][key] if each[:1] == "/"]
        for race in races
        if race["target"]["kind"] == "irace"
        for key in ("instances", "test_instances")
    ]
