"""The findings of mining as sections of a page. In every figure and column here, positive is better."""

import pandas as pd

from frace.mining import Mining
from frace.reports import mining_plots as plots
from frace.reports.labels import costs_apart
from frace.reports.page import Section, Table

MOST_ROWS = 15
MOST_GROUP_ROWS = 60


def sections(mining: Mining) -> list[Section]:
    parts = [_data(mining)]
    if mining.parameters["importance"].isna().all():  # all costs are equal
        return parts
    parts += [_importance(mining), _levels(mining)]
    if len(mining.pairs):
        parts.append(_interactions(mining))
    # A search ties its parameters to each other, which is all that their curves would show.
    return parts if mining.measure == "lag" else [*parts, _progression(mining), _correlations(mining)]


def _data(mining: Mining) -> Section:
    title = "What was mined" + " (descriptive)" * mining.descriptive
    paragraphs = [mining.extent(), *mining.notes]
    if mining.measure == "lag":
        return Section(title, paragraphs)
    costs = mining.costs[mining.costs.groupby("experiment", observed=True)["cost"].transform("nunique") > 1]
    best = costs.sort_values("cost", ascending=not mining.maximize, kind="stable").drop_duplicates(
        "experiment"
    )
    table = Table(
        _exact(best.sort_values("experiment"), "cost"),
        "The best configuration of each experiment.",
        MOST_ROWS,
    )
    return Section(title, paragraphs, [table], [plots.costs(mining)])


def _importance(mining: Mining) -> Section:
    explanation = (
        "Importance is a parameter's share of what a forest of trees can explain. Impact is how much better "
        f"the mean {mining.measure} is with the setting under “on” than without it. A best level is named "
        "only where the levels differ significantly (p levels)."
    )
    overall = mining.leading().drop(columns="p")
    if "change_gain" in overall:
        explanation += (
            " Change gain estimates what the winner gained by leaving the default's value; those lead."
        )
    tables = [_table(overall.drop(columns=["helps", "hurts"]), "", 100)]
    if len(mining.experiments) > 1:
        explanation += " Helps and hurts count the experiments in which the impact is significant at 5%."
        each = mining.impacts_by_experiment()
        tables = [
            _table(overall, "Means over the experiments.", 100),
            _table(each, "Each experiment by itself.", MOST_GROUP_ROWS),
            _table(mining.experiments.sort_values("r2"), "The forests, from the worst fit.", MOST_ROWS),
        ]
    figures = [plots.importance(mining), plots.impact(mining)]
    return Section("Importance and impact", [explanation, mining.fit()], tables, figures)


def _levels(mining: Mining) -> Section:
    explanation = (
        "An impact pools the levels that count as on, which can hide opposite effects. Here each stands "
        f"alone: its gain is how much better its mean {mining.measure} is than that of all levels. Grey bars "
        "belong to a parameter whose levels do not differ significantly."
    )
    table = mining.levels.assign(gain=0 - mining.levels["effect"]).drop(columns="effect")
    return Section(
        "Levels", [explanation], [_table(_exact(table, "mean"), "", MOST_GROUP_ROWS)], plots.levels(mining)
    )


def _interactions(mining: Mining) -> Section:
    explanation = (
        "A pair's synergy is how much better two of its levels do together than their own effects add up "
        "to. The strongest is shown for each pair, and p tests all its levels. The interaction impact "
        "compares both on with everything else, so it mostly repeats the two impacts."
    )
    if mining.measure == "lag":
        explanation += (
            " Lags are logarithmic, so two effects that add up in costs can show as a synergy here."
        )
    pairs, clear = mining.synergies(), len(mining.clear_pairs())
    finding = f"Pairs that do more or less than add up: {clear:,} of {len(mining.pairs):,}."
    if not clear:
        finding = "No pair was shown to interact, though a small interaction may have gone unnoticed."
    table = _table(pairs, "Pairs, from the clearest.", MOST_ROWS)
    return Section("Interactions", [finding, explanation], [table], plots.interactions(mining))


def _progression(mining: Mining) -> Section:
    explanation = (
        "Each curve follows how many of the best n configurations have the setting, scaled from the fewest "
        "possible (0) to the most possible (1). The grey band holds 95% of random rankings; above it, the "
        "setting favours a good rank."
    )
    if len(mining.experiments) > 1:
        explanation += (
            f" Thin lines are experiments (at most {plots.MOST_LINES}); the thick one is their mean."
        )
    return Section("Progression", [explanation], figures=plots.progression(mining))


def _correlations(mining: Mining) -> Section:
    clusters = mining.clusters.sort_values("beyond_chance", ascending=False, kind="stable")
    return Section(
        "Correlations and clusters",
        [
            "Two curves are linked when their r passes a threshold, and linked curves form a cluster. "
            "Cumulative curves resemble each other even when the ranking is random. The adjusted r "
            "therefore subtracts the curve that chance gives, and a link is beyond chance when under 5% of "
            "random rankings reach it."
        ],
        [
            _table(mining.chance, "Links found, and the number expected from random rankings.", MOST_ROWS),
            *(
                _table(own, f"Clusters of {between}.", MOST_ROWS)
                for between, own in clusters.groupby("between")
            ),
        ],
        [*plots.parameter_correlations(mining), *plots.experiment_correlations(mining)],
    )


def _exact(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    return frame.assign(**{column: costs_apart(frame[column].tolist())})


def _table(frame: pd.DataFrame, caption: str, most_rows: int) -> Table:
    return Table(frame.rename(columns=lambda name: name.replace("_", " ")), caption, most_rows)
