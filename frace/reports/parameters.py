"""Cost against each parameter."""

import math
from typing import Any

import numpy as np
import pandas as pd

from frace.pages import Image, Section, drawing, short
from frace.reports.scales import FAINT, LARGEST, OWN, WINNER, CostScale, logarithmic
from frace.reports.snapshot import Snapshot, relative_costs, text
from frace.words import counted
from frace_storage.queries import Record

COLUMNS = 3
PANELS = 12  # to a figure
MOST_PARAMETERS = 48
MOST_DOTS = 1_000
LEADERS = 20
MOST_LEVELS = 20
BINS = 10
LABEL_ROOM = 36  # the characters that fit side by side under a panel


def sections(race: Snapshot) -> list[Section]:
    costs, meaning = candidate_costs(race)
    ranked = [each for each in race.standings if each["candidate"] in costs.index]
    varied = [each for each in race.result.definition["space"]["parameters"] if _varies(each["name"], ranked)]
    if not varied:
        return []
    paragraphs = [
        f"Each dot is a candidate, at {meaning}. The other parameters vary too, so a slope is a hint and "
        "not a test. A conditional parameter is shown where it is active."
    ]
    if len(varied) > MOST_PARAMETERS:
        paragraphs.append(f"These are the first {MOST_PARAMETERS} of {len(varied)} parameters.")
    figures = [
        _figure(race, varied[start : start + PANELS], ranked, costs)
        for start in range(0, min(len(varied), MOST_PARAMETERS), PANELS)
    ]
    return [Section("Cost against each parameter", paragraphs, figures=figures)]


def candidate_costs(race: Snapshot) -> tuple[pd.Series, str]:
    """One cost for each candidate, on terms as equal as the race allows, and what it is in words."""
    runs = race.runs
    if not race.tuned:
        tests = (each for each in race.comparisons if each["eliminated"] and each["test"] != "rejected")
        last = min((each["block"] for each in tests), default=runs["block"].max())
        runs = runs[runs["block"] <= last]
        meaning = f"its median cost on the {counted(last, 'block')} that all candidates ran"
    elif not race.has_instances:
        meaning = "the median cost of its own runs"
    else:
        runs = runs.assign(cost=relative_costs(runs))
        meaning = "the median of its costs, each less the median of all costs on that instance"
    return runs.groupby("candidate")["cost"].median().dropna(), meaning


def _varies(name: str, ranked: list[Record]) -> bool:
    values = (each["params"][name] for each in ranked if name in each["params"])
    first = next(values, None)
    return any(value != first for value in values)


def _figure(race: Snapshot, parameters: list[Record], ranked: list[Record], costs: pd.Series) -> Image:
    scale = CostScale(costs.to_numpy())
    caption = "Blue dots survive and grey ones left. The black marks are medians of all candidates there."
    starred = not race.result.all_tied and ranked[0]["survivor"]
    caption += " The star is first in the race." * starred + scale.note
    if len(ranked) > MOST_DOTS:
        caption += f" Only the first {LEADERS} are all drawn; the others are thinned evenly by place."
    columns = 2 if len(parameters) == 4 else min(len(parameters), COLUMNS)
    rows = math.ceil(len(parameters) / columns)
    longest = max((len(_label(value)) for each in parameters for value in each.get("values", ())), default=0)
    with drawing(caption, height=0.4 + (1.9 + 0.07 * longest) * rows) as image:
        panels = image.figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        heights = scale.place(costs[[each["candidate"] for each in ranked]])
        for axes, parameter in zip(panels, parameters, strict=False):
            _panel(axes, parameter, ranked, heights, starred=starred)
            scale.apply(axes, "y")
        for axes in panels[len(parameters) :]:
            axes.remove()
        image.figure.supylabel(race.cost_label(relative=race.tuned and race.has_instances), fontsize=9)
    return image


def _panel(axes: Any, parameter: Record, ranked: list[Record], heights: np.ndarray, *, starred: bool) -> None:
    name = parameter["name"]
    active = np.array([place for place, each in enumerate(ranked) if name in each["params"]])
    values, heights = [ranked[place]["params"][name] for place in active], heights[active]
    numeric = all(type(value) in (int, float) and abs(value) < LARGEST for value in values)
    if numeric and len(set(values)) > MOST_LEVELS:
        positions = _range(axes, np.array(values, dtype=float), heights, log=parameter.get("log", False))
    else:
        order = sorted(set(values)) if numeric else [*parameter.get("values", ()), *values]
        positions = _levels(axes, values, heights, order)
    survives = np.array([ranked[place]["survivor"] for place in active])
    drawn = np.arange(len(active)) % math.ceil(len(active) / MOST_DOTS) == 0
    drawn[:LEADERS] = True
    size = 16 if len(active) < 200 else 7
    for chosen, colour, alpha in ((drawn & ~survives, FAINT, 0.55), (drawn & survives, OWN, 0.8)):
        axes.scatter(positions[chosen], heights[chosen], s=size, color=colour, alpha=alpha, linewidths=0)
    if starred and active[0] == 0:
        axes.scatter(
            positions[0], heights[0], s=110, marker="*", color=WINNER, edgecolors="white", lw=0.5, zorder=5
        )
    axes.set_title(short(text(name)))
    axes.tick_params(labelsize=8)


def _range(axes: Any, values: np.ndarray, heights: np.ndarray, *, log: bool) -> np.ndarray:
    points = pd.DataFrame({"value": values, "height": heights})
    medians = points.groupby(pd.qcut(values, BINS, labels=False, duplicates="drop")).median()
    axes.plot(medians["value"], medians["height"], color="black", lw=1.2)
    if log and values.max() > 100 * values.min():  # two labelled powers of ten at least
        logarithmic(axes, "x")
    return values


def _label(level: Any) -> str:
    return f"{level:g}" if type(level) is float else text(level, 16)


def _levels(axes: Any, values: list[Any], heights: np.ndarray, order: list[Any]) -> np.ndarray:
    # By repr, because True equals 1 and both may be levels.
    present = set(map(repr, values))
    levels = {repr(level): level for level in [*order, *values] if repr(level) in present}
    places = {key: place for place, key in enumerate(levels)}
    positions = np.array([places[repr(value)] for value in values])
    medians = pd.Series(heights).groupby(positions).median()
    axes.hlines(medians, medians.index - 0.35, medians.index + 0.35, color="black", lw=1.2, zorder=4)
    step = math.ceil(len(levels) / MOST_LEVELS)
    labels = [_label(each) for each in [*levels.values()][::step]]
    crowded = len(labels) * (1 + max(map(len, labels))) > LABEL_ROOM
    axes.set_xticks(range(0, len(levels), step), labels, rotation=90 * crowded)
    return positions + np.random.default_rng(0).uniform(-0.22, 0.22, len(positions))
