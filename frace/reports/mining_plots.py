"""One plot for each finding. With many parameters, each shows the most important ones."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from frace.mining import Mining
from frace.mining.clusters import CurveSet
from frace.mining.progression import chance_band
from frace.racing.records import Floats
from frace.reports.figures import TITLE_ROOM, Image, drawing, panels, titles, wrapped
from frace.reports.labels import shortened
from frace.reports.scales import BAD, FAINT, GOOD, PALE, CostScale

MOST_PARAMETERS = 16
MOST_LEVELS = 12
MOST_LINES = 30
MOST_LABELS = 16
MOST_CURVE_SETS = 4
MOST_COLOURS = 6
LABEL_ROOM = 18


def _shown(mining: Mining) -> pd.DataFrame:
    """Indexed by each parameter's position in the mining's arrays."""
    return mining.leading().head(MOST_PARAMETERS)


def _settings(mining: Mining) -> list[str]:
    """What counts as on. Name and value are shortened apart, so that the sign between them stays."""
    shown, labels = _shown(mining), []
    for name, row in zip(shortened(shown["parameter"], TITLE_ROOM), shown.itertuples(), strict=True):
        sign, value = row.on.removeprefix(f"{row.parameter} ").split(" ", 1)
        others = mining.levels["level"][mining.levels["parameter"] == row.parameter]
        setting = f"{sign} {shortened([value, *others], TITLE_ROOM - 2)[0]}"
        labels.append(f"{name} {setting}" if len(name + setting) < TITLE_ROOM else f"{name}\n{setting}")
    return labels


def importance(mining: Mining) -> Image:
    labels = titles(_shown(mining)["parameter"])
    return _bars(mining, "importance", labels, "Importance")


def impact(mining: Mining) -> Image:
    return _bars(mining, "impact", _settings(mining), "Impact (positive is better)")


def _bars(mining: Mining, column: str, labels: list[str], axis_label: str) -> Image:
    shown, count = _shown(mining), len(mining.experiments)
    rows, values = np.arange(len(shown)), shown[column].fillna(0)
    row_height = 0.36 if any("\n" in label for label in labels) else 0.26
    legend_height = 0.2 * count if 1 < count <= MOST_COLOURS else 0
    caption = "Bars are means; each dot is one experiment." * (count > 1)
    with drawing(caption, height=0.8 + legend_height + row_height * len(shown)) as image:
        axes = image.figure.subplots()
        colours = np.where(values > 0, GOOD, BAD) if column == "impact" else FAINT
        axes.barh(rows, values, color=colours, alpha=0.6)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set_yticks(rows, labels)
        axes.set(xlabel=axis_label, ylim=(len(shown) - 0.5, -0.5))
        axes.locator_params("x", nbins=4)
        if count > 1:
            each = mining.impacts[column].to_numpy().reshape(count, -1)[:, shown.index]
            heights = rows + np.linspace(-0.25, 0.25, count)[:, None]
            if legend_height:
                _legend(image, axes.plot(each.T, heights.T, "o", ms=4), mining.experiments["experiment"])
            else:
                axes.scatter(
                    each, heights, s=5, color="black", alpha=0.6 if count <= MOST_LINES else 0.2, lw=0
                )
    return image


def _legend(image: Image, lines: Sequence[Any], experiments: Sequence[str]) -> None:
    image.figure.legend(lines, shortened(experiments, 2 * TITLE_ROOM), loc="outside upper center")


def levels(mining: Mining) -> list[Image]:
    shown, tables = _shown(mining), []
    for name in shown["parameter"]:
        own = mining.levels[mining.levels["parameter"] == name]
        tables.append(
            own.loc[own["effect"].abs().sort_values(ascending=False).index[:MOST_LEVELS]].sort_index()
        )
    reach = 1.1 * mining.levels["effect"].abs().max()

    def draw(axes: Any, position: int) -> None:
        gain = -tables[position]["effect"].fillna(0)
        is_clear = pd.notna(shown["best_level"].iloc[position])
        axes.bar(
            range(len(gain)), gain, color=np.where(gain > 0, GOOD, BAD) if is_clear else FAINT, alpha=0.6
        )
        axes.axhline(0, color="black", linewidth=0.6)
        if reach > 0:
            axes.set_ylim(-reach, reach)

    ticks = [shortened(own["level"], TITLE_ROOM) for own in tables]
    return panels(titles(shown["parameter"]), draw, "Gain (positive is better)", ticks)


def _heatmap(
    caption: str, title: str, matrix: Floats, names: Sequence[str], colours: str, limit: float = 0
) -> Image:
    """Rows are named and numbered, and columns carry the numbers."""
    limit = limit or np.abs(matrix[np.isfinite(matrix)]).max(initial=0) or 1
    ticks, labels = range(0, len(names), math.ceil(len(names) / MOST_LABELS)), shortened(names, LABEL_ROOM)
    with drawing(caption, height=1.3 + 0.16 * max(len(ticks), 6)) as image:
        axes = image.figure.subplots()
        axes.set(facecolor=PALE, title=wrapped(title, TITLE_ROOM))
        picture = axes.imshow(
            matrix, colours, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
        )
        axes.set_yticks(ticks, [f"{labels[tick]}  {tick + 1}" for tick in ticks])
        numbered = ticks[:: math.ceil(len(ticks) / 8)]
        axes.set_xticks(numbered, [str(tick + 1) for tick in numbered])
        image.figure.colorbar(picture)
    return image


def interactions(mining: Mining) -> list[Image]:
    names, images = list(_shown(mining)["parameter"]), []
    if len(clear := mining.clear_pairs()):
        half = -clear.pivot(index="first", columns="second", values="contrast").reindex(names, columns=names)
        caption = "Blue pairs do better together than apart. Grey ones were not shown to interact."
        images.append(
            _heatmap(caption, "Synergy", np.fmax(half.to_numpy(), half.to_numpy().T), names, "RdBu")
        )
    if mining.measure == "cost":
        means = (
            mining.interactions.groupby(["first", "second"])["interaction"].mean().unstack().loc[names, names]
        )
        images.append(
            _heatmap("Blue: having both on is better.", "Interaction impact", means.to_numpy(), names, "RdBu")
        )
    return images


def progression(mining: Mining) -> list[Image]:
    shown, lines = _shown(mining), mining.curves.published[:, :, :-1]  # the last point is 0 by convention
    best = np.arange(1, lines.shape[-1] + 1) / (lines.shape[-1] + 1)

    def draw(axes: Any, position: int) -> None:
        column = shown.index[position]
        present = np.flatnonzero(np.isfinite(lines[:, column, 0]))
        axes.set(xlim=(0, 1), ylim=(-0.02, 1.02))
        axes.set_xticks([0.1, 0.9], ["best", "all"])
        axes.tick_params("x", length=0)
        if len(present):
            counts = mining.impacts.iloc[present[0] * len(mining.parameters) + column]
            low, high = chance_band(counts["active"], counts["on"], len(best) + 1)
            axes.fill_between(best, low[:-1], high[:-1], color=PALE)
            thinned = present[:: math.ceil(len(present) / MOST_LINES)]
            axes.plot(best, lines[thinned, column].T, color=GOOD, linewidth=0.5, alpha=0.4)
            axes.plot(best, lines[present, column].mean(axis=0), color=GOOD, linewidth=1.8)

    return panels(_settings(mining), draw, "Presence")


def parameter_correlations(mining: Mining) -> list[Image]:
    shown, images = _shown(mining), []
    sets = [each for each in mining.curve_sets if each.between == "parameters"]
    for kind, title in {"r": "r", "adjusted_r": "Adjusted r"}.items() if len(shown) > 1 else ():
        stacked = np.ma.masked_invalid(
            [getattr(each, kind)[np.ix_(shown.index, shown.index)] for each in sets]
        )
        caption = "Between the parameters' curves, as a mean over the experiments."
        images.append(
            _heatmap(caption, title, stacked.mean(axis=0).filled(np.nan), list(shown["parameter"]), "PuOr", 1)
        )
    return images


def experiment_correlations(mining: Mining) -> list[Image]:
    by_name = {each.within: each for each in mining.curve_sets if each.between == "experiments"}
    names = [name for name in _shown(mining)["parameter"] if name in by_name][:MOST_CURVE_SETS]
    return [
        _alike_experiments(by_name[name], title) for name, title in zip(names, titles(names), strict=True)
    ]


def _alike_experiments(curves: CurveSet, title: str) -> Image:
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = 1 - np.nan_to_num(curves.adjusted_r)[np.triu_indices(len(curves.members), 1)]
    order = leaves_list(linkage(distances.clip(min=0), "average"))
    caption = "Adjusted r between the experiments, with similar ones placed together."
    names = [curves.members[position] for position in order]
    return _heatmap(caption, title, curves.adjusted_r[np.ix_(order, order)], names, "PuOr", 1)


def costs(mining: Mining) -> Image:
    groups = list(mining.costs.dropna(subset="cost").groupby("experiment", observed=True)["cost"])
    groups = groups[:: math.ceil(len(groups) / MOST_LINES)]
    scale, shares = CostScale(mining.costs["cost"].dropna().to_numpy()), np.linspace(0, 1, 501)
    has_legend, from_best = 1 < len(groups) <= MOST_COLOURS, 1 - shares if mining.maximize else shares
    caption = f"The costs of the configurations, one line for each experiment (at most {MOST_LINES})."
    with drawing(caption + scale.note, height=2.4 + 0.2 * len(groups) * has_legend) as image:
        axes = image.figure.subplots()
        lines = [
            axes.plot(shares, scale.place(cost.quantile(from_best, "nearest")), lw=1)[0] for _, cost in groups
        ]
        label = f"Cost ({'higher' if mining.maximize else 'lower'} is better)"
        axes.set(xlabel="Share of the configurations, from the best", ylabel=label, xlim=(0, 1))
        scale.apply(axes, "y")
        if has_legend:
            _legend(image, lines, [experiment for experiment, _ in groups])
    return image
