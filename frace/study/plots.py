"""The paper's box plots, on the races' own runs and on fresh seeds."""

from matplotlib.figure import Figure

from frace.study.evidence import KINDS, Evidence
from frace.study.plan import Entry

COMBO, BASELINE = "#9cc3e6", "#dddddd"


def box_plot(evidence: Evidence, entries: list[Entry], title: str) -> Figure:
    figure = Figure((10, 3.8), dpi=110, layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(1, len(KINDS), sharey=True)
    for axes, (kind, words) in zip(panels, KINDS.items(), strict=True):
        runs = [evidence.runs(entry, kind) for entry in entries]
        labels = [
            f"{entry.label}\n{sum(not run['details']['solved'] for run in own)} of {len(own)}\ncapped"
            for entry, own in zip(entries, runs, strict=True)
        ]
        drawn = axes.boxplot(
            [[run["cost"] for run in own] for own in runs],
            tick_labels=labels,
            patch_artist=True,
            medianprops={"color": "black"},
            flierprops={"markersize": 3},
        )
        for box, entry in zip(drawn["boxes"], entries, strict=True):
            box.set_facecolor(COMBO if entry.is_combo else BASELINE)
        axes.set_title(words.capitalize() + ", which favour a winner" * (kind == "own"), fontsize=10)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="Generations", ylim=(0, None))
    return figure
