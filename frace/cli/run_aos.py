"""frace run aos."""

from typing import Annotated

from typer import Option

import frace
from frace.cli.ending import Validate
from frace.cli.options import RaceOptions, with_race_options
from frace.cli.run import start
from frace.cli.values import parse_space
from frace.errors import InputError

RACED = ("window", "p_min", "alpha", "beta", "scaling", "gamma", "operator")
NO_SETTINGS = ("shared", "param", "validate")
SEVERAL = "; or your own FILE.py:Class. Also several, as a,b or all."
VALUES = "The values to race, as a,b,c; under --budget also LOW:HIGH[:log]."


@with_race_options
def aos(
    shared: RaceOptions,
    problem: Annotated[str, Option(help="long-k-path, royal-road, or your own FILE.py:Class.")],
    selection: Annotated[
        str, Option(help=f"pm, ap, mab or dmab; a baseline: naive, fixed, optimal{SEVERAL}")
    ],
    credit: Annotated[str | None, Option(help=f"xabs, xnorm, avgabs or avgnorm{SEVERAL}")] = None,
    param: Annotated[
        list[str] | None, Option(help="NAME=VALUES for a parameter of your own, or NAME=VALUE for a size.")
    ] = None,
    window: Annotated[str | None, Option(help=f"W. {VALUES}")] = None,
    p_min: Annotated[str | None, Option(help="The least probability, for pm and ap.")] = None,
    alpha: Annotated[str | None, Option(help="The adaptation rate, for pm and ap.")] = None,
    beta: Annotated[str | None, Option(help="The learning rate, for ap.")] = None,
    scaling: Annotated[str | None, Option(help="C, for mab and dmab.")] = None,
    gamma: Annotated[str | None, Option(help="The Page-Hinkley threshold, for dmab.")] = None,
    operator: Annotated[str | None, Option(help="The operators, for fixed.")] = None,
    cap: Annotated[int | None, Option(help="Generations at most. Default: 25,000.")] = None,
    k: Annotated[int | None, Option(help="The path's k (3), or the road's 2^k regions (4).")] = None,
    length: Annotated[int | None, Option(help="The path's bits (49).")] = None,
    b: Annotated[int | None, Option(help="The road's bits to a block (8).")] = None,
    g: Annotated[int | None, Option(help="The road's bits to a gap (7).")] = None,
    m: Annotated[int | None, Option(help="The road's ones that still earn a reward (4).")] = None,
    v: Annotated[float | None, Option(help="The road's reward for a one (0.02).")] = None,
    u_star: Annotated[float | None, Option(help="The road's first bonus on a level (1.0).")] = None,
    u: Annotated[float | None, Option(help="The road's further bonuses (0.3).")] = None,
    part: Annotated[str | None, Option(help="The road's PART: holland (the default) or printed.")] = None,
    validate: Validate = True,
) -> None:
    """Race the settings of one adaptive operator selection combo, or of several."""
    given = {key: value for key, value in locals().items() if value is not None and key not in NO_SETTINGS}
    from frace.options import BUDGETS
    from frace.targets.aos import size_names

    values = parse_space([*(f"{name}={given.pop(name)}" for name in RACED if name in given), *(param or [])])
    sizes = {name.lower() for name in size_names(problem)}
    for name in [name for name in values if name.lower() in sizes]:
        if name in given or not isinstance(size := values.pop(name), list) or len(size) != 1:
            raise InputError(f"{name} belongs to the problem, so it takes one value.")
        given[name] = size[0]
    target = frace.AosTarget(**given)
    samples = any(getattr(shared, budget) is not None for budget in BUDGETS)
    start(target, target.space(values, ranges=samples), shared, validate=validate)
