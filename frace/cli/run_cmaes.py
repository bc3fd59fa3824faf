"""frace run cmaes."""

import re
from typing import Annotated

from typer import Option

import frace
from frace.cli.options import RaceOptions, with_race_options
from frace.cli.run import start
from frace.errors import InputError, choose


@with_race_options
def cmaes(
    shared: RaceOptions,
    functions: Annotated[str, Option(help="BBOB functions, as 1,10 or 15-19.")] = "1-24",
    dimension: Annotated[int, Option(help="The number of variables.")] = 5,
    evaluations: Annotated[int | None, Option(help="Per run. Default: 1,000 per dimension.")] = None,
    modules: Annotated[
        str | None, Option(help="The modules to race, as a,b; the others stay off. Default: all 11.")
    ] = None,
) -> None:
    """Race the modules of a CMA-ES on the BBOB functions."""
    target = frace.CmaesTarget(_numbers(functions), dimension, evaluations)
    space = target.space()
    if modules is not None:
        chosen = {choose("module", name.strip().replace("-", "_"), space) for name in modules.split(",")}
        space = {name: levels for name, levels in space.items() if name in chosen}
    start(target, space, shared, {"instances": target.instances()})


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"f?(\d{1,3})(?:-f?(\d{1,3}))?", part.strip(), re.IGNORECASE)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not span:
            raise InputError(
                f"Cannot read the function {part!r}. Write numbers from 1 to 24, as 1,10 or 15-19."
            )
        numbers += span
    return numbers
