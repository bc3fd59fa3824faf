"""The costs of the best candidates and the baselines, on their own runs and on fresh ones."""

from typing import Any, NamedTuple

import numpy as np

from frace.analysis.pages import Section, drawing, short
from frace.analysis.report.scales import FRESH, OWN, CostScale
from frace.analysis.report.snapshot import Snapshot, text
from frace.analysis.words import counted
from frace.racing.policy import Floats

TOP = 10
MOST_DOTS = 200
COLOURS = {"own": OWN, "fresh": FRESH}


class Sample(NamedTuple):
    label: str
    kind: str
    costs: Floats


def samples(race: Snapshot) -> list[Sample]:
    """Best first, each candidate's fresh runs below its own, and the baselines last."""
    fresh = {
        each.race["parent_candidate"] or each.name.rpartition("/")[2]: each.costs_on(list(each.runs))
        for each in race.validated
    }
    found = []
    for standing in race.standings[:TOP]:
        number = standing["candidate"]
        if standing["runs"]:
            own = race.runs.loc[race.runs["candidate"] == number, "cost"].to_numpy()
            found.append(Sample(f"candidate {number}", race.own_kind, own))
        if number in fresh:
            found.append(Sample(f"candidate {number}", "fresh", fresh[number]))
    return found + [
        Sample(short(text(key)), "fresh", each) for key, each in fresh.items() if isinstance(key, str)
    ]


def section(race: Snapshot) -> Section:
    shown = samples(race)
    scale = CostScale(np.concatenate([each.costs for each in shown]))
    caption = "Boxes span the quartiles and mark the median, whiskers span all runs, and dots are runs."
    if any(each.kind == "own" for each in shown) and len(race.standings) > 1:
        caption += " Own runs (blue) favour the candidates that they put first; fresh runs (orange) do not."
    with drawing(caption + scale.note, height=0.8 + 0.28 * len(shown)) as image:
        axes = image.figure.subplots()
        for row, sample in enumerate(shown):
            _box(axes, row, sample, scale)
        labels = [f"{each.label}, {counted(len(each.costs), each.kind + ' run')}" for each in shown]
        axes.set_yticks(range(len(shown)), labels)
        axes.set(xlabel=race.cost_label, ylim=(len(shown) - 0.4, -0.6))
        axes.grid(axis="x", alpha=0.3)
        scale.apply(axes, "x")
    return Section("Costs of the best", figures=[image])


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
