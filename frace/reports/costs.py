"""The costs of the best candidates and the baselines, on their own runs and on fresh ones."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frace.racing.records import Floats
from frace.reports.figures import Image, drawing
from frace.reports.labels import shortened
from frace.reports.levelling import levelled
from frace.reports.page import Section
from frace.reports.scales import FRESH, OWN, CostScale
from frace.reports.snapshot import Snapshot
from frace.results.entrants import Entrant

TOP = 10
MOST_DOTS = 200
COLOURS = {"own": OWN, "fresh": FRESH}


class Box(NamedTuple):
    label: str
    kind: str
    costs: Floats
    bounds: Floats = np.empty(0)  # the limits of capped runs


def featured(race: Snapshot) -> list[int]:
    """The candidates that tables and figures name: the first ones, the validated ones and the default."""
    wanted = {each.race.parent_candidate for each in race.validated}
    wanted |= {race.result.default.candidate} if race.result.default else set()
    return [
        each["candidate"] for each in race.standings if each["place"] <= TOP or each["candidate"] in wanted
    ]


def section(race: Snapshot) -> Section:
    runs = race.runs[race.runs["candidate"].isin(featured(race))]
    caption = "Boxes span the quartiles and mark the median, whiskers span all runs, and dots are runs."
    if len(race.standings) > 1:
        caption += " Own runs favour the candidates that they put first; fresh runs do not."
    if runs["capped"].any():
        caption += " A triangle is the limit of a capped run, and a candidate that has one gets no box."
    figures = [_figure(_boxes(race, runs), caption, f"Cost ({race.direction})")]
    if race.has_groups and len(race.standings) > 1:
        fit = levelled(runs)
        boxes = list(_own_boxes(race, runs.assign(given=fit.relative)).values())
        how = "divided by" if fit.is_ratio else "less"
        caption = f"The own runs again, each {how} these candidates' typical cost on its instance or block."
        figures.append(_figure(boxes, caption, f"Relative ({race.direction})"))
    return Section("Costs of the best", figures=figures)


def _boxes(race: Snapshot, runs: pd.DataFrame) -> list[Box]:
    """Best first, each candidate's fresh runs below its own, and the baselines last."""
    fresh = [
        (each.race.parent_candidate, Box(label(each), "fresh", each.costs_on(list(each.runs))))
        for each in race.validated
    ]
    found = []
    for number, own in _own_boxes(race, runs).items():
        found += [own, *(box for candidate, box in fresh if candidate == number)]
    return found + [box for candidate, box in fresh if candidate is None]


def label(validation: Entrant) -> str:
    number = validation.race.parent_candidate
    return f"candidate {number}" if number else validation.name.rpartition("/")[2]


def _own_boxes(race: Snapshot, runs: pd.DataFrame) -> dict[int, Box]:
    boxes, default = {}, race.result.default and race.result.default.candidate
    for number in featured(race):
        own = runs[runs["candidate"] == number]
        if len(own):
            costs, bounds = (own["given"][own["capped"] == capped].to_numpy() for capped in (False, True))
            boxes[number] = Box(
                "default" if number == default else f"candidate {number}", race.own_kind, costs, bounds
            )
    return boxes


def _figure(boxes: list[Box], caption: str, axis_label: str) -> Image:
    scale = CostScale(np.concatenate([np.append(each.costs, each.bounds) for each in boxes]))
    with drawing(caption + scale.note, height=0.8 + 0.24 * len(boxes)) as image:
        axes = image.figure.subplots()
        for row, box in enumerate(boxes):
            _draw(axes, row, box, scale)
        names = shortened([each.label for each in boxes], 16)
        labels = [
            f"{name}, {len(box.costs) + len(box.bounds):,} {box.kind}"
            for name, box in zip(names, boxes, strict=True)
        ]
        axes.set_yticks(range(len(boxes)), labels)
        axes.set(xlabel=axis_label, ylim=(len(boxes) - 0.4, -0.6))
        axes.grid(axis="x", alpha=0.3)
        scale.apply(axes, "x")
        axes.tick_params("x", labelrotation=30)
    return image


def _draw(axes: Any, row: int, box: Box, scale: CostScale) -> None:
    placed, colour = scale.place(box.costs), COLOURS[box.kind]
    if len(box.bounds):
        bounds = scale.place(box.bounds[:MOST_DOTS])
        axes.scatter(
            bounds, np.full(len(bounds), row), s=24, color="black", marker=">", linewidths=0, zorder=4
        )
    else:
        low, first, third, high = np.quantile(placed, [0, 0.25, 0.75, 1])
        with np.errstate(invalid="ignore"):
            median = scale.place(2 * np.median(box.costs / 2))
        axes.hlines([row, row], [low, third], [first, high], color=colour, lw=1)
        axes.barh(row, third - first, 0.62, first, facecolor=(colour, 0.25), edgecolor=colour)
        axes.vlines(median, row - 0.31, row + 0.31, color="black", lw=1.6, zorder=4)
        axes.use_sticky_edges = False  # or the axis would begin at a box's edge
    dots = placed[:: 1 + len(placed) // MOST_DOTS]
    spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(dots))
    axes.scatter(dots, row + spread, s=6, color=colour, alpha=0.6, linewidths=0, zorder=3)
