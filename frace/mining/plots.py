"""One plot for each finding. With many parameters, each shows the most important ones."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from frace.mining.clusters import Web
from frace.mining.design import Floats
from frace.mining.progression import chance_band
from frace.mining.result import Mining
from frace.pages import Image, drawing, short

MOST_PARAMETERS = 16
MOST_LEVELS = 12
MOST_LINES = 30
MOST_LABELS = 24
MOST_WEBS = 4
PANELS_PER_ROW = 4
GOOD, BAD, NEUTRAL, FAINT = "#2166ac", "#b2182b", "#6b7a90", "#dfe3e9"


def _shown(mining: Mining) -> pd.DataFrame:
    """Indexed by each parameter's position in the mining's arrays."""
    return mining.parameters.sort_values("importance", ascending=False, kind="stable").head(MOST_PARAMETERS)


def importance_and_impact(mining: Mining) -> Image:
    shown = _shown(mining)
    rows = np.arange(len(shown))
    several = len(mining.experiments) > 1
    caption = "Bars are means; each dot is one experiment." if several else "Importance and impact."
    with drawing(caption, height=1 + 0.26 * len(shown)) as image:
        left, right = image.figure.subplots(1, 2)
        left.barh(rows, shown["importance"].fillna(0), color=NEUTRAL, alpha=0.6)
        right.barh(rows, shown["impact"].fillna(0), color=np.where(shown["impact"] > 0, GOOD, BAD), alpha=0.6)
        right.axvline(0, color="black", linewidth=0.6)
        left.set_yticks(rows, [short(name) for name in shown["parameter"]])
        right.set_yticks(rows, [short(row.on) for row in shown.itertuples()])
        left.set_xlabel("importance")
        right.set_xlabel("impact (positive helps)")
        for axes, column in ((left, "importance"), (right, "impact")):
            axes.locator_params("x", nbins=6)
            axes.set_ylim(len(shown) - 0.5, -0.5)
            if several:
                each = mining.impacts.pivot(index="experiment", columns="parameter", values=column)
                spread = rows + np.linspace(-0.25, 0.25, len(each))[:, None]
                axes.scatter(
                    each[shown["parameter"]],
                    spread,
                    s=5,
                    color="black",
                    alpha=0.6 if len(each) <= MOST_LINES else 0.2,
                    linewidths=0,
                )
    return image


def _panels(image: Image, titles: Sequence[str], **shared: Any) -> list[Any]:
    columns = min(PANELS_PER_ROW, len(titles))
    grid = image.figure.subplots(_panel_rows(titles), columns, squeeze=False, **shared).ravel()
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(short(title))
    for spare in grid[len(titles) :]:
        spare.remove()
    return list(grid[: len(titles)])


def _panel_rows(titles: Sequence[str]) -> int:
    return math.ceil(len(titles) / PANELS_PER_ROW)


def levels(mining: Mining) -> Image:
    names = list(_shown(mining)["parameter"])
    with drawing(
        "The effect of each level on the cost; below zero is better.", height=0.4 + 1.8 * _panel_rows(names)
    ) as image:
        for axes, name in zip(_panels(image, names, sharey=True), names, strict=True):
            own = mining.levels[mining.levels["parameter"] == name]
            own = own.loc[own["effect"].abs().sort_values(ascending=False).index[:MOST_LEVELS]].sort_index()
            places, labels = np.arange(len(own)), [short(level) for level in own["level"]]
            axes.bar(places, own["effect"].fillna(0), color=np.where(own["effect"] < 0, GOOD, BAD), alpha=0.6)
            axes.axhline(0, color="black", linewidth=0.6)
            tilt = {"rotation": 45, "ha": "right"} if sum(len(label) + 2 for label in labels) > 26 else {}
            axes.set_xticks(places, labels, **tilt)
    return image


def _heatmap(
    axes: Any, matrix: Floats, labels: Sequence[str], colours: str, limit: float | None = None
) -> Any:
    limit = limit or np.abs(matrix[np.isfinite(matrix)]).max(initial=0) or 1
    axes.set_facecolor(FAINT)
    picture = axes.imshow(matrix, cmap=colours, vmin=-limit, vmax=limit, interpolation="nearest")
    ticks = range(0, len(labels), math.ceil(len(labels) / MOST_LABELS))
    axes.set_xticks(ticks, [short(labels[tick]) for tick in ticks], rotation=90, fontsize=7)
    axes.set_yticks(ticks, [short(labels[tick]) for tick in ticks], fontsize=7)
    return picture


def interactions(mining: Mining) -> Image:
    names = list(_shown(mining)["parameter"])
    means = mining.interactions.groupby(["first", "second"])[["interaction", "contrast"]].mean()
    with drawing(
        "Blue is good in both: both on helps, and the two do better together than apart.", height=4
    ) as image:
        left, right = _panels(image, ["interaction impact", "contrast"])
        for axes, column, colours in ((left, "interaction", "RdBu"), (right, "contrast", "RdBu_r")):
            matrix = means[column].unstack().loc[names, names].to_numpy()
            image.figure.colorbar(_heatmap(axes, matrix, names, colours), ax=axes, shrink=0.7)
    return image


def progression(mining: Mining) -> Image:
    shown = _shown(mining)
    titles = [row.on for row in shown.itertuples()]
    lines = mining.curves.published[:, :, :-1]  # the last point is 0 by convention
    best = np.arange(1, lines.shape[-1] + 1) / (lines.shape[-1] + 1)
    caption = "The grey band holds 95% of random rankings; above it, the setting favours a good rank."
    if len(lines) > 1:
        caption += f" Thin lines are experiments (at most {MOST_LINES}); the thick one is the mean of all."
    with drawing(caption, height=0.6 + 1.7 * _panel_rows(titles)) as image:
        for axes, column in zip(_panels(image, titles, sharey=True), shown.index, strict=True):
            present = np.flatnonzero(np.isfinite(lines[:, column, 0]))
            axes.set(xlim=(0, 1), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1])
            if not len(present):
                continue
            counts = mining.impacts.iloc[present[0] * len(mining.parameters) + column]
            low, high = chance_band(counts["active"], counts["on"], len(best) + 1)
            axes.fill_between(best, low[:-1], high[:-1], color=FAINT)
            thinned = present[:: math.ceil(len(present) / MOST_LINES)]
            axes.plot(best, lines[thinned, column].T, color=GOOD, linewidth=0.5, alpha=0.4)
            axes.plot(best, lines[present, column].mean(axis=0), color=GOOD, linewidth=1.8)
        image.figure.supxlabel("share of the ranking, from the best", fontsize=9)
    return image


def parameter_correlations(mining: Mining) -> Image:
    shown = _shown(mining)
    webs = [web for web in mining.webs if web.between == "parameters"]
    titles = {"r": "r", "chance_r": "r by chance", "adjusted_r": "adjusted r"}
    with drawing(
        "Correlation between the parameters' curves, as a mean over the experiments.", height=3.3
    ) as image:
        panels = _panels(image, list(titles.values()))
        for axes, kind in zip(panels, titles, strict=True):
            stacked = np.ma.masked_invalid(
                [getattr(web, kind)[np.ix_(shown.index, shown.index)] for web in webs]
            )
            picture = _heatmap(axes, stacked.mean(axis=0).filled(np.nan), list(shown["parameter"]), "PuOr", 1)
        image.figure.colorbar(picture, ax=panels, shrink=0.7)
    return image


def experiment_correlations(mining: Mining) -> list[Image]:
    """None if no parameter varies in two experiments."""
    by_name = {web.within: web for web in mining.webs if web.between == "experiments"}
    webs = [by_name[name] for name in _shown(mining)["parameter"] if name in by_name][:MOST_WEBS]
    return [_experiment_heatmaps(webs[start : start + 2]) for start in range(0, len(webs), 2)]


def _experiment_heatmaps(webs: Sequence[Web]) -> Image:
    from scipy.cluster.hierarchy import leaves_list, linkage

    with drawing(
        "Adjusted r between the experiments, with similar ones placed together.", height=3.2
    ) as image:
        panels = _panels(image, [web.within for web in webs])
        for axes, web in zip(panels, webs, strict=True):
            distances = 1 - np.nan_to_num(web.adjusted_r)[np.triu_indices(len(web.members), 1)]
            order = leaves_list(linkage(distances.clip(min=0), "average"))
            labels = [web.members[position] for position in order]
            picture = _heatmap(axes, web.adjusted_r[np.ix_(order, order)], labels, "PuOr", 1)
            axes.set_xticks([])
        image.figure.colorbar(picture, ax=panels, shrink=0.7)
    return image


def costs(mining: Mining) -> Image:
    groups = list(mining.costs.groupby("experiment", observed=True)["cost"])
    groups = groups[:: math.ceil(len(groups) / MOST_LINES)]
    with drawing(
        f"The costs of the configurations, one line for each experiment (at most {MOST_LINES}).", height=2.8
    ) as image:
        axes = image.figure.subplots()
        shares = np.linspace(0, 1, 501)
        lines = [axes.plot(shares, cost.quantile(shares, "nearest"), linewidth=1)[0] for _, cost in groups]
        axes.set(xlabel="share of the configurations, from the lowest cost", ylabel="cost", xlim=(0, 1))
        if 1 < len(groups) <= 10:  # there are ten colours
            image.figure.legend(lines, [short(label) for label, _ in groups], loc="outside right center")
    return image
