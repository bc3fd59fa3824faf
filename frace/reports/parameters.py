"""Cost against each parameter. Better is up, whichever way the race counts."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frace.mining.scores import places
from frace.racing.records import Floats
from frace.reports.figures import panels, titles
from frace.reports.labels import values_apart
from frace.reports.page import Section
from frace.reports.scales import FAINT, LARGEST, OWN, WINNER, CostScale, logarithmic, whole_numbers
from frace.reports.snapshot import Snapshot
from frace_storage.queries import Record

MOST_PARAMETERS = 48
MOST_DOTS = 1_000
LEADERS = 20
MOST_LEVELS = 12
LEVEL_ROOM = 16
BINS = 10


class Heights(NamedTuple):
    by_candidate: pd.Series
    label: str
    meaning: str
    set_axis: Callable[[Any], None]


class Column(NamedTuple):
    """One parameter, over the candidates in which it is active."""

    active: np.ndarray  # their places in the standings, from 0
    positions: Floats
    ticks: list[str]  # empty for a range
    log: bool = False


def sections(race: Snapshot) -> list[Section]:
    heights = heights_of(race)
    ranked = [each for each in race.standings if each["candidate"] in heights.by_candidate.index]
    varied = [each for each in race.stored.first["space"]["parameters"] if _varies(each["name"], ranked)]
    if not varied:
        return []
    paragraphs = [
        f"Each dot is a candidate, and better is up. {heights.meaning} The other parameters vary too, so a "
        "slope is a hint and not a test. A conditional parameter is shown where it is active.",
        f"Blue dots survive and grey ones left. The star is the {race.leader_word}, and lines mark medians.",
    ]
    if len(ranked) > MOST_DOTS:
        paragraphs[1] += f" Only the first {LEADERS} are all drawn; the others are thinned evenly by place."
    if len(varied) > MOST_PARAMETERS:
        paragraphs[1] += f" These are the first {MOST_PARAMETERS} of {len(varied)} parameters."
    columns = [_column(each, ranked) for each in varied[:MOST_PARAMETERS]]
    ordered = heights.by_candidate[[each["candidate"] for each in ranked]].to_numpy()
    survives = np.array([each["survivor"] for each in ranked])

    def draw(axes: Any, position: int) -> None:
        active = columns[position].active
        _panel(axes, columns[position], ordered[active], survives[active])
        heights.set_axis(axes)

    headings = titles([each["name"] for each in varied[:MOST_PARAMETERS]])
    figures = panels(headings, draw, heights.label, [each.ticks for each in columns])
    return [Section("Cost against each parameter", paragraphs, figures=figures)]


def heights_of(race: Snapshot) -> Heights:
    """Costs where they can be compared and seen, and otherwise places."""
    costs = pd.Series(
        {each["candidate"]: each[race.average] for each in race.standings}, dtype=float
    ).dropna()
    scale = CostScale(costs.to_numpy())
    if (
        race.has_groups
        or race.runs["capped"].any()
        or costs.empty
        or not scale.shows_most_of(costs.to_numpy())
    ):
        return _places(race)

    def set_axis(axes: Any) -> None:
        scale.apply(axes, "y")
        axes.set_ylim(scale.limits[:: 1 if race.options.maximize else -1])

    meaning = f"Its height is the {race.average} cost of its own runs.{scale.note}"
    return Heights(pd.Series(scale.place(costs), costs.index), "Cost (better is up)", meaning, set_axis)


def _places(race: Snapshot) -> Heights:
    place = places(race.runs, race.runs["group"], by_mean=race.average == "mean")
    count = len(place)

    def set_axis(axes: Any) -> None:
        axes.set_ylim(1.06 * count + 0.5, 0.5 - 0.06 * count)
        whole_numbers(axes.yaxis)
        axes.set_yticks([1, *(tick for tick in axes.get_yticks() if 0.1 * count + 1 < tick <= count)])

    meaning = (
        "Its height is its place by how its runs ranked among those on the same instance or block, allowing "
        "for the strength of its rivals there."
    )
    return Heights(place, "Place within blocks", meaning, set_axis)


def _varies(name: str, ranked: list[Record]) -> bool:
    values = (each["params"][name] for each in ranked if name in each["params"])
    first = next(values, None)
    return any(value != first for value in values)


def _column(parameter: Record, ranked: list[Record]) -> Column:
    name = parameter["name"]
    active = np.array([place for place, each in enumerate(ranked) if name in each["params"]])
    values = [ranked[place]["params"][name] for place in active]
    numeric = all(type(value) in (int, float) and abs(value) < LARGEST for value in values)
    if numeric and len(set(values)) > (MOST_LEVELS if "values" in parameter else 4):
        log = parameter.get("log", False) and max(values) > 100 * min(values)  # two labelled powers of ten
        return Column(active, np.array(values, float), [], log)
    # By repr, because True equals 1 and both may be levels.
    present = set(map(repr, values))
    order = sorted(values) if numeric else [*parameter.get("values", ()), *values]
    levels = {repr(level): level for level in order if repr(level) in present}
    numbers = {key: number for number, key in enumerate(levels)}
    step, labels = math.ceil(len(levels) / MOST_LEVELS), values_apart(list(levels.values()), LEVEL_ROOM)
    ticks = [label * (number % step == 0) for number, label in enumerate(labels)]
    return Column(active, np.array([numbers[repr(value)] for value in values], float), ticks)


def _panel(axes: Any, column: Column, heights: Floats, survives: np.ndarray) -> None:
    points = pd.DataFrame({"x": column.positions, "y": heights})
    if column.ticks:
        medians = points.groupby("x")["y"].median()
        axes.hlines(medians, medians.index - 0.35, medians.index + 0.35, color="black", lw=1.2, zorder=4)
        points["x"] += np.random.default_rng(0).uniform(-0.22, 0.22, len(points))
    else:
        medians = points.groupby(points["x"].rank(pct=True) * BINS // 1.0001).median()
        axes.plot(medians["x"], medians["y"], color="black", lw=1.2)
        logarithmic(axes, "x") if column.log else axes.locator_params("x", nbins=3)
    drawn = (points.index % math.ceil(len(points) / MOST_DOTS) == 0) | (points.index < LEADERS)
    size = 16 if len(points) < 200 else 7
    for chosen, colour, alpha in ((drawn & ~survives, FAINT, 0.55), (drawn & survives, OWN, 0.8)):
        axes.scatter(
            points["x"][chosen], points["y"][chosen], s=size, color=colour, alpha=alpha, linewidths=0
        )
    if column.active[0] == 0:
        axes.scatter(*points.iloc[0], s=110, marker="*", color=WINNER, edgecolors="white", lw=0.5, zorder=5)
