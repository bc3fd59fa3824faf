"""Which operators the winner of an AOS race used, from a traced rerun of one of its runs."""

from typing import Any

import numpy as np

from frace.errors import InputError
from frace.reports.figures import Image, drawing
from frace.reports.page import Section
from frace.reports.scales import OWN, whole_numbers
from frace.reports.snapshot import Snapshot

TITLE = "Operator use"
SECONDS = 10
STRETCHES = 80
COLOURS = ("#4477aa", "#66ccee", "#228833", "#ccbb44", "#ee6677")


def sections(race: Snapshot) -> list[Section]:
    spec, winner = dict(race.stored.target), race.standings[0]
    if spec.pop("kind") != "aos":
        return []
    stored = race.stored.runs(candidate=winner["candidate"])
    runs = sorted(
        (run for run in stored if run["used"] and run["status"] == "ok"), key=lambda run: run["cost"]
    )
    if not runs:
        return []
    run = runs[len(runs) // 2]
    try:
        trace = _retraced(spec, race.stored.fingerprint, run)
    except InputError as error:
        return [Section(TITLE, [f"No run was traced. {error}"])]
    ending = "reached the optimum" if trace.solved else "was capped"
    paragraphs = [
        f"The median run of candidate {winner['candidate']} (block {run['block']}, seed {run['seed']}), made "
        f"again with a trace. As in the race, it {ending} after {trace.generations:,} generations."
    ]
    if not trace.generations:
        return [Section(TITLE, paragraphs)]
    if trace.optimal is not None:
        share = trace.uses[np.arange(trace.generations), trace.optimal].sum() / trace.uses.sum()
        paragraphs.append(
            f"Of its choices, {share:.0%} were optimal. Chance gives {1 / len(trace.operators):.0%}."
        )
    return [Section(TITLE, paragraphs, figures=[_figure(trace)])]


def _retraced(spec: dict[str, Any], fingerprint: object, run: dict[str, Any]) -> Any:
    # The built-in class by its own name: nothing that the database names is imported.
    from frace.targets.aos import AosTarget

    target = AosTarget.from_spec(spec)
    if fingerprint and target.fingerprint() != fingerprint:
        raise InputError(f"The race was run with {fingerprint}, and this is {target.fingerprint()}.")
    trace = target.trace(run["params"], run["seed"], run["cost"], SECONDS)
    if (trace.generations, trace.solved) != (run["cost"], (run["details"] or {}).get("solved")):
        raise InputError("A rerun did not give the stored cost. Check the race with frace audit --rerun.")
    return trace


def _figure(trace: Any) -> Image:
    edges = np.unique(np.linspace(0, trace.generations, STRETCHES + 1).astype(int))
    shares = {"Used": trace.uses}
    caption = "Each operator's share of the applications, stretch by stretch"
    if trace.optimal is not None:
        shares["Optimal"] = np.eye(len(trace.operators), dtype=int)[trace.optimal]
        caption += "; the share of generations in which it was the optimal one"
    with drawing(f"{caption}; and the best fitness.", height=1.8 + 1.2 * len(shares)) as image:
        *panels, below = image.figure.subplots(len(shares) + 1, sharex=True)
        for axes, (label, counts) in zip(panels, shares.items(), strict=True):
            sums = np.add.reduceat(counts, edges[:-1])
            sums = np.vstack([sums, sums[-1]])
            parts = (sums / sums.sum(axis=1, keepdims=True)).T
            axes.stackplot(edges, parts, step="post", colors=COLOURS, labels=trace.operators, linewidth=0)
            axes.set(ylabel=label, ylim=(0, 1), yticks=[0, 0.5, 1])
            axes.yaxis.set_major_formatter("{x:.0%}")
        panels[0].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, columnspacing=1)
        below.plot(np.arange(1, trace.generations + 1), trace.fitness, color=OWN)
        below.set(xlabel="Generation", ylabel="Fitness", xlim=(0, trace.generations))
        whole_numbers(below.xaxis)
    return image
