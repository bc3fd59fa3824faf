"""The costs of the best candidates and the baselines, on their own runs and on fresh ones."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from frace.pages import Image, Section, drawing, short
from frace.racing.records import Floats
from frace.reports.scales import FRESH, OWN, CostScale
from frace.reports.snapshot import Snapshot, relative_costs, text
from frace.results.entrants import Entrant
from frace.words import counted

TOP = 10
MOST_DOTS = 200
COLOURS = {"own": OWN, "fresh": FRESH}


class Sample(NamedTuple):
    label: str
    kind: str
    costs: Floats


def section(race: Snapshot) -> Section:
    caption = "Boxes span the quartiles and mark the median, whiskers span all runs, and dots are runs."
    if len(race.standings) > 1:
        caption += " Own runs favour the candidates that they put first; fresh runs do not."
    figures = [_figure(samples(race), caption, race.cost_label())]
    if race.has_instances and len(race.standings) > 1:
        runs = race.runs[race.runs["candidate"].isin([each["candidate"] for each in race.standings[:TOP]])]
        relative = list(_own_samples(race, runs.assign(cost=relative_costs(runs))).values())
        caption = "The own runs again, each less these candidates' median cost on its instance."
        figures.append(_figure(relative, caption, race.cost_label(relative=True)))
    return Section("Costs of the best", figures=figures)


def samples(race: Snapshot) -> list[Sample]:
    """Best first, each candidate's fresh runs below its own, and the baselines last."""
    fresh = [
        (each.race.parent_candidate, Sample(label(each), "fresh", each.costs_on(list(each.runs))))
        for each in race.validated
    ]
    found = []
    for number, own in _own_samples(race, race.runs).items():
        found += [own, *(sample for candidate, sample in fresh if candidate == number)]
    return found + [sample for candidate, sample in fresh if candidate is None]


def label(validation: Entrant) -> str:
    number = validation.race.parent_candidate
    return f"candidate {number}" if number else short(text(validation.name.rpartition("/")[2]))


def _own_samples(race: Snapshot, runs: pd.DataFrame) -> dict[int, Sample]:
    numbers = [each["candidate"] for each in race.standings[:TOP] if each["runs"]]
    return {
        number: Sample(
            f"candidate {number}", race.own_kind, runs["cost"][runs["candidate"] == number].to_numpy()
        )
        for number in numbers
    }


def _figure(shown: list[Sample], caption: str, axis_label: str) -> Image:
    scale = CostScale(np.concatenate([each.costs for each in shown]))
    with drawing(caption + scale.note, height=0.8 + 0.26 * len(shown)) as image:
        axes = image.figure.subplots()
        for row, sample in enumerate(shown):
            _box(axes, row, sample, scale)
        labels = [f"{each.label}, {counted(len(each.costs), each.kind + ' run')}" for each in shown]
        axes.set_yticks(range(len(shown)), labels)
        axes.set(xlabel=axis_label, ylim=(len(shown) - 0.4, -0.6))
        axes.grid(axis="x", alpha=0.3)
        scale.apply(axes, "x")
    return image


def _box(axes: Any, row: int, sample: Sample, scale: CostScale) -> None:
    placed, colour = scale.place(sample.costs), COLOURS[sample.kind]
    low, first, third, high = np.quantile(placed, [0, 0.25, 0.75, 1])
    with np.errstate(all="ignore"):
        median = scale.place(np.median(sample.costs))
    axes.bxp(
        [{"whislo": low, "q1": first, "med": median, "q3": third, "whishi": high}],
        [row],
        widths=0.62,
        orientation="horizontal",
        patch_artist=True,
        showfliers=False,
        manage_ticks=False,
        boxprops={"facecolor": (colour, 0.25), "edgecolor": colour},
        whiskerprops={"color": colour},
        capprops={"color": colour},
        medianprops={"color": "black", "linewidth": 1.6, "zorder": 4},
    )
    dots = placed[:: -(-len(placed) // MOST_DOTS)]
    spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(dots))
    axes.scatter(dots, row + spread, s=6, color=colour, alpha=0.6, linewidths=0, zorder=3)
