"""The walk from the default to the winner, if the race has been ablated."""

import numpy as np
import pandas as pd

from frace.reports.figures import TITLE_ROOM, drawing
from frace.reports.labels import costs_apart, shortened, text
from frace.reports.page import Section, Table
from frace.reports.scales import FAINT, FRESH, CostScale
from frace.reports.snapshot import Snapshot
from frace.words import counted, settings

MOST_DRAWN = 20


def sections(race: Snapshot) -> list[Section]:
    walk = race.ablation
    if not walk or not walk.steps:
        return []
    costs = [walk.start_cost, *(step.cost for step in walk)]
    table = pd.DataFrame(
        {
            "step": range(len(costs)),
            walk.average: costs_apart(costs),
            "against the start": ["–", *(step.verdict.outcome for step in walk)],
            "change": ["start", *(text(settings(step.changes)) for step in walk)],
        }
    )
    drawn = np.array(costs[: MOST_DRAWN + 1], float)
    scale, rows = CostScale(drawn), np.arange(len(drawn))
    caption = (
        f"The {walk.average} cost on {counted(walk.blocks, 'block')} after each change and all those above "
        "it. Grey steps were not needed to do as well as the winner."
    )
    with drawing(caption + scale.note, height=0.9 + 0.26 * len(drawn)) as image:
        axes, needed = image.figure.subplots(), rows <= (len(walk) if walk.enough is None else walk.enough)
        axes.plot(scale.place(drawn), rows, color=FAINT, lw=1, zorder=1)
        axes.scatter(scale.place(drawn), rows, color=np.where(needed, FRESH, FAINT))
        axes.set_yticks(
            rows, ["start", *shortened([step.parameter for step in walk], TITLE_ROOM)][: len(rows)]
        )
        axes.set(xlabel=f"Cost ({race.direction})", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
        scale.apply(axes, "x")
    return [Section("From the default to the winner", tables=[Table(table, "", len(table))], figures=[image])]
