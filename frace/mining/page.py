"""The findings as sections of a page, for `frace mine --out` and for a race's report."""

from pathlib import Path

from frace.mining import plots
from frace.mining.result import Mining
from frace.pages import Section, Table, write_page

MOST_ROWS = 15


def write(mining: Mining, path: str | Path) -> None:
    write_page(path, f"Which parameters matter: {mining.title}", sections(mining))


def sections(mining: Mining) -> list[Section]:
    parts = [_data(mining), _importance(mining), _levels(mining)]
    if len(mining.pairs):
        parts.append(_interactions(mining))
    return [*parts, _progression(mining), _correlations(mining)]


def _data(mining: Mining) -> Section:
    best = mining.costs.sort_values("cost", ascending=not mining.maximize, kind="stable")
    best = best.drop_duplicates("experiment").sort_values("experiment")
    return Section(
        "What was mined" + (" (descriptive)" if mining.descriptive else ""),
        [mining.extent(), *mining.notes],
        [Table(best, "The best configuration of each experiment.", MOST_ROWS)],
        [plots.costs(mining)],
    )


def _importance(mining: Mining) -> Section:
    return Section(
        "Importance and impact",
        [
            "Importance is a parameter's share of what a forest of trees can explain. Impact is the mean "
            "cost with it off, less the mean cost with it on. The columns helps and hurts count the "
            "experiments in which the impact is significant at 5%, corrected for the number of tests.",
            mining.fit(),
        ],
        [
            Table(
                mining.parameters.sort_values("importance", ascending=False),
                "Means over the experiments.",
                100,
            ),
            Table(mining.experiments.sort_values("r2"), "The forests, from the worst fit.", MOST_ROWS),
        ],
        [plots.importance_and_impact(mining)],
    )


def _levels(mining: Mining) -> Section:
    return Section(
        "Levels",
        [
            "An impact pools the levels that count as on, which can hide opposite effects. Here each stands "
            "alone."
        ],
        [Table(mining.levels, "Means over the experiments.")],
        [plots.levels(mining)],
    )


def _interactions(mining: Mining) -> Section:
    return Section(
        "Interactions",
        [
            "The interaction impact compares both on with everything else, so it mostly repeats the two "
            "impacts. The contrast removes them: it is zero when the two effects simply add up, and "
            "negative when the pair does better than that."
        ],
        [Table(mining.pairs, "Pairs, from the strongest contrast.", MOST_ROWS)],
        [plots.interactions(mining)],
    )


def _progression(mining: Mining) -> Section:
    return Section(
        "Progression",
        [
            "Each curve follows how many of the best n configurations have the parameter on, scaled from "
            "the fewest possible (0) to the most possible (1)."
        ],
        figures=[plots.progression(mining)],
    )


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
            Table(mining.chance, "Links found, and the number expected from random rankings."),
            *(
                Table(own, f"Clusters of {between}.", MOST_ROWS)
                for between, own in clusters.groupby("between")
            ),
        ],
        [plots.parameter_correlations(mining), *plots.experiment_correlations(mining)],
    )
