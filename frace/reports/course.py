"""How the field shrank, and how each candidate ranked on each block."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from frace.mining.scores import ranks_within
from frace.reports.figures import Image, drawing
from frace.reports.page import Section
from frace.reports.scales import FRESH, GOOD, OWN, WINNER, logarithmic, whole_numbers
from frace.reports.snapshot import Snapshot

RANKS = LinearSegmentedColormap.from_list("ranks", [GOOD, "#c3cad3", FRESH])  # these survive dark mode
MOST_COLUMNS = 200
MOST_ROWS = 150  # more candidates share rows, on a logarithmic axis that keeps the best apart
MOST_NAMED = 24


def sections(race: Snapshot) -> list[Section]:
    if len(race.standings) < 2:
        return []
    return [Section("Survivors", figures=[_field(race)]), Section("Rank map", figures=[_rank_map(race)])]


def survivors(race: Snapshot) -> np.ndarray:
    """How many candidates of a grid are left at the start, and after each block."""
    leaving = np.zeros(race.runs["block"].max() + 1, dtype=int)
    np.add.at(
        leaving,
        race.comparisons["block"].to_numpy(int),
        race.comparisons["eliminated"].map(len).to_numpy(int),
    )
    return len(race.standings) - leaving.cumsum()


def _field(race: Snapshot) -> Image:
    if race.options.samples:
        counts, first = np.bincount(race.runs["block"])[1:], 1
        label = "Candidates run"
        caption = "Candidates run on each block. Under a budget, new candidates join as others leave."
    else:
        counts, first = survivors(race), 0
        label = "Survivors"
        caption = f"Survivors after each block: {counts[0]:,} at the start, {counts[-1]:,} after the last."
    with drawing(caption, height=2.4) as image:
        axes = image.figure.subplots()
        blocks = first + np.arange(len(counts))
        changes = np.union1d(np.flatnonzero(np.diff(counts)) + 1, [0, len(counts) - 1])
        axes.step(blocks[changes], counts[changes], where="post", color=OWN, lw=1.8, clip_on=False)
        axes.set(xlabel="Block", ylabel=label, xlim=(first, max(blocks[-1], first + 1)))
        _count_axis(axes, counts.max())
        axes.set_ylim(0.8 if counts.max() > MOST_ROWS else 0, None)
        axes.grid(axis="y", alpha=0.3)
        whole_numbers(axes.xaxis)
    return image


def rank_cells(race: Snapshot) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean ranks from 0 (best on the block) to 1, then the edges of their blocks and places."""
    runs, count = race.runs, len(race.standings)
    ranks = ranks_within(runs, runs["block"])
    places = np.zeros(count + 1)
    places[[each["candidate"] for each in race.standings]] = np.arange(1, count + 1)
    last = runs["block"].max()
    columns = np.unique(np.linspace(1, last + 1, min(last, MOST_COLUMNS) + 1).round()) - 0.5
    rows = np.arange(1, count + 2) if count <= MOST_ROWS else np.geomspace(1, count + 1, MOST_ROWS)
    edges = [np.unique(rows.round()) - 0.5, columns]
    where = places[runs["candidate"]], runs["block"]
    totals, sizes = (np.histogram2d(*where, edges, weights=each)[0] for each in (ranks, None))
    return np.ma.masked_where(sizes == 0, totals / np.maximum(sizes, 1)), edges[1], edges[0]


def _rank_map(race: Snapshot) -> Image:
    cells, columns, rows = rank_cells(race)
    count, left = len(race.standings), sum(each["survivor"] for each in race.standings)
    caption = "Each run's rank among the runs of its block, in the order of the standings. Blank: not run."
    if race.runs["capped"].any():
        caption += " A capped run is shown midway between the rank of its limit and the last."
    if cells.shape != (count, race.runs["block"].max()):
        caption += " Where space is short, a cell is the mean of several."
    with drawing(caption, height=1.2 + 0.14 * count if count <= MOST_NAMED else 3.6) as image:
        axes = image.figure.subplots()
        mesh = axes.pcolormesh(columns, rows, cells, cmap=RANKS, vmin=0, vmax=1)
        _count_axis(axes, count)
        axes.set(xlabel="Block", ylabel="Place in the race", ylim=(rows[-1], rows[0]))
        if count <= MOST_NAMED:
            axes.set_yticks(range(1, count + 1), [each["candidate"] for each in race.standings], fontsize=8.5)
            axes.set_ylabel("Candidate")
        if 0 < left < count:
            axes.axhline(left + 0.5, color=WINNER, lw=1.6)
            image.caption += " Those above the red line survive."
        whole_numbers(axes.xaxis)
        bar = image.figure.colorbar(mesh, ticks=[0, 1], pad=0.015, aspect=25)
        bar.ax.set_yticklabels(["best", "worst"])
        bar.ax.invert_yaxis()
    return image


def _count_axis(axes: Any, largest: int) -> None:
    if largest > MOST_ROWS:
        logarithmic(axes, "y")
    else:
        whole_numbers(axes.yaxis)
