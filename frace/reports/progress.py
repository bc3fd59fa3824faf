"""The leader's cost against what the race has spent, and whether it was still improving."""

import json
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from frace.mining.scores import ranks_within
from frace.racing.records import Floats
from frace.racing.statistics import differences
from frace.reports.figures import drawing
from frace.reports.labels import costs_apart
from frace.reports.levelling import levelled
from frace.reports.page import Section
from frace.reports.scales import FRESH, OWN, WINNER, CostScale, whole_numbers
from frace.reports.snapshot import Snapshot
from frace_storage import ledger, schema

SLIGHT = 0.05  # a gain below this share of the cost, and of the whole gain, is none to speak of
CLEAR = 3  # standard errors; more than the usual two, since the present leader was picked from many
FEWEST_RUNS = 3
ROUNDING = 1e-6
MOST_LINKED_RUNS = 50_000  # in a larger race, the fit would be slow


class Estimate(NamedTuple):
    """Of a candidate's median or mean, on the terms of the present leader's own runs."""

    candidate: int
    runs: int
    cost: float
    is_bound: bool  # it has capped runs

    def worded(self, cost: str) -> str:
        return f"at least {cost}" if self.is_bound else cost


class Progress(NamedTuple):
    leaders: list[Estimate]
    since: Floats  # what had been spent when each took the lead
    spent: float
    unit: str
    default: Estimate | None
    scatter: float  # of single runs, at the present leader's cost


def progress_of(race: Snapshot) -> Progress | None:
    """None if the race has not chosen a leader, or if that has no finite cost."""
    changes, default = _changes(race), race.result.default and race.result.default.candidate
    if changes.empty or len(race.standings) < 2:
        return None
    chosen = race.runs["candidate"].isin([*changes, default])
    if race.options.samples and race.has_groups and len(race.runs) <= MOST_LINKED_RUNS:
        chosen |= race.runs.duplicated("candidate", keep=False)  # they link leaders that never met
    fit = levelled(race.runs[chosen])
    relative, runs = fit.averages(race.average), fit.runs.groupby("candidate")
    # The curve ends on the figure in the standings.
    own, anchor = (float(each[changes.iloc[-1]]) for each in (fit.plain().averages(race.average), relative))
    if not math.isfinite(own):
        return None
    costs = relative / anchor * own if fit.is_ratio else relative - anchor + own
    columns = (each.tolist() for each in (costs.index, runs.size(), costs, runs["capped"].any()))
    estimates = {each.candidate: each for each in map(Estimate, *columns)}
    scatter = fit.scatter * (own if fit.is_ratio else 1)
    if scatter > ROUNDING * abs(own):
        changes = _well_measured(changes, runs.size())
    unit, spent = _spending(race)
    leaders = [estimates[each] for each in changes]
    return Progress(leaders, spent[changes.index - 1], spent[-1], unit, estimates.get(default or 0), scatter)


def _changes(race: Snapshot) -> pd.Series:
    """Each new leader, by the number of runs after which it took the lead."""
    by_block, by_step = _leaders_by_block(race), _leaders_by_step(race)
    by_block.index = np.sort(race.taken["block"]).searchsorted(by_block.index, "right")
    leaders = pd.concat([by_block, by_step])
    leaders = leaders[(leaders.index > 0) & leaders.isin(race.runs["candidate"])]
    if len(leaders):
        leaders = pd.concat([leaders, pd.Series([race.standings[0]["candidate"]], [len(race.taken)])])
    leaders = leaders.groupby(level=0).last()
    return leaders[leaders != leaders.shift()]


def _well_measured(changes: pd.Series, runs: pd.Series) -> pd.Series:
    """Without the leaders whose cost would be mostly noise, apart from the first and the last."""
    kept = changes[(changes.map(runs) >= FEWEST_RUNS) | changes.index.isin(changes.index[[0, -1]])]
    return kept[kept != kept.shift()]


def _leaders_by_step(race: Snapshot) -> pd.Series:
    """Those that a search named, by the number of runs that it had seen."""
    stored, named = race.stored, schema.steps.c.leaders.is_not(None)
    steps = ledger.read(
        stored.database, schema.steps, stored.id, stored.summary.step, ["taken", "leaders"], only=named
    )
    firsts = {trial: each for trial, leaders in steps for each in json.loads(leaders)[:1]}
    return pd.Series(list(firsts.values()), race.taken["trial"].searchsorted(list(firsts), "right"), int)


def _leaders_by_block(race: Snapshot) -> pd.Series:
    """A grid's steps name no leader, and format 1 kept none. There, each comparison follows its block."""
    runs, made = race.runs, race.comparisons
    if race.options.samples:
        made = made.iloc[: race.stored.heads["comparisons"].migrated]
    elif race.average == "mean":  # under capping, a comparison's best is only the best without capped runs
        present = runs[runs["candidate"] == race.standings[0]["candidate"]].set_index("block")["cost"]
        runs = runs[runs["block"].isin(present.index)]
        gaps = differences(runs["cost"].to_numpy(), present[runs["block"]].to_numpy()) / len(runs)
        return _least_so_far(runs, np.where(runs["capped"], np.inf, gaps))
    made = made[made["best"].notna()]
    compared = pd.Series(made["best"].to_numpy(int), made["block"].to_numpy(int))
    if race.options.samples:  # a search that went back to earlier blocks cannot be dated by them
        return compared if compared.index.is_monotonic_increasing else compared.iloc[:0]
    untested = runs[runs["block"] < compared.index.min()] if len(compared) else runs
    return pd.concat([_least_so_far(untested, ranks_within(untested, untested["block"])), compared])


def _least_so_far(runs: pd.DataFrame, values: Floats | pd.Series) -> pd.Series:
    """For each block, that one of its candidates whose values up to there have the least sum."""
    runs = runs[["block", "candidate"]].assign(value=values).sort_values(["block", "candidate"])
    totals = runs.groupby("candidate")["value"].cumsum().fillna(np.inf)
    return runs.loc[totals.groupby(runs["block"]).idxmin()].set_index("block")["candidate"]


def _spending(race: Snapshot) -> tuple[str, np.ndarray]:
    """What the race is short of, and how much of it was gone after each run."""
    options, spent = race.options, race.taken["spent"].to_numpy()
    if (options.objective == "time" or options.time_budget or options.wall_time) and 0 < spent.max() < 1e300:
        return "Effort spent" if options.objective == "time" else "Seconds spent in runs", spent.cumsum()
    return "Runs", np.arange(1, len(spent) + 1)


def convergence(race: Snapshot, progress: Progress) -> str:
    """It compares the leaders at halfway and at the end."""
    first, last = progress.leaders[0], progress.leaders[-1]
    if not race.options.samples:
        return (
            f"Candidate {last.candidate} took the lead after {progress.since[-1] / progress.spent:.0%} of "
            "the race. This is a grid, so more runs would bring no new candidates."
        )
    if progress.since[0] > progress.spent / 2:
        return "There is no telling yet, since the first half of the race has no leader on record."
    halfway = progress.leaders[progress.since.searchsorted(progress.spent / 2, "right") - 1]
    if halfway.candidate == last.candidate:
        return f"The search has levelled off. Candidate {last.candidate} already led at halfway."
    before, after = costs_apart([halfway.cost, last.cost])
    change = (
        f"Over the second half of the race, the leader's {race.average} cost went from "
        f"{halfway.worded(before)} to {last.worded(after)}"
    )
    gain, whole = (race.stored.objective.sign * (each.cost - last.cost) for each in (halfway, first))
    if gain <= 0 and not (halfway.is_bound or last.is_bound):
        return (
            f"The search has levelled off. The leader at halfway did no worse than the present one, with a "
            f"{race.average} cost of {before} against {after}."
        )
    if gain <= SLIGHT * min(abs(halfway.cost), max(whole, 0)) and gain < math.inf and not halfway.is_bound:
        return f"The search has levelled off. {change}."
    if gain <= CLEAR * progress.scatter * math.sqrt(1 / halfway.runs + 1 / last.runs) or last.is_bound:
        return f"The search made no clear gain of late. {change}, which their runs cannot tell apart."
    return f"The search was still improving, so more budget may help. {change}."


def section(race: Snapshot, progress: Progress) -> Section:
    leaders, default = progress.leaders, progress.default
    scale = CostScale(np.array([each.cost for each in (*leaders, default) if each]))
    heights, bounds = (
        scale.place([each.cost for each in leaders]),
        np.array([each.is_bound for each in leaders]),
    )
    caption = f"The {race.average} cost of the candidate that led at each moment, judged by all its runs"
    caption += " and adjusted for how hard its blocks were." if race.has_groups else "."
    caption += (
        " A small mark rests on few runs, which luck may have helped, so a later leader can look worse."
    )
    caption += " A triangle is a lower bound: that leader has capped runs." * bool(bounds.any())
    with drawing(caption + scale.note, height=2.5) as image:
        axes = image.figure.subplots()
        edges = [*progress.since, progress.spent]
        axes.step(edges, [*heights, heights[-1]], where="post", color=OWN, lw=1.8, label="Leader")
        sizes = np.array([8 + 2 * min(each.runs, 20) for each in leaders])
        for marker, chosen in (("o", ~bounds), ("^", bounds)):
            axes.scatter(
                progress.since[chosen], heights[chosen], sizes[chosen], OWN, marker=marker, clip_on=False
            )
        axes.scatter(progress.spent, heights[-1], 110, WINNER, marker="*", zorder=4, clip_on=False)
        if default:
            label = "Default, at least" if default.is_bound else "Default"
            axes.axhline(
                float(scale.place(default.cost)), color=FRESH, ls="--", lw=1.4, label=label, zorder=1
            )
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
        axes.set(xlabel=progress.unit, ylabel=f"Cost ({race.direction})", xlim=(0, progress.spent))
        if progress.unit == "Runs":
            whole_numbers(axes.xaxis)
        axes.grid(axis="y", alpha=0.3)
        scale.apply(axes, "y")
    return Section("Progress", figures=[image])
