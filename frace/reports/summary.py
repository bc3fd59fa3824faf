"""The first screen: what won, how it compares with the default, convergence, and what mattered."""

import pandas as pd

from frace.mining import Mining
from frace.mining.effects import SIGNIFICANCE
from frace.reports.costs import TOP, featured
from frace.reports.labels import costs_apart, shortened, text, values_apart
from frace.reports.page import Section, Table
from frace.reports.progress import Progress, convergence
from frace.reports.snapshot import Snapshot
from frace.words import counted, number
from frace_storage.queries import Record

LONGEST_SETTINGS = 240
LEAST_SHARE = 0.005
LONGEST_ARGUMENTS = 20_000
MOST_NAMED = 4
NAME_ROOM, VALUE_ROOM = 28, 24


def result(race: Snapshot, progress: Progress | None, mining: Mining | None) -> Section:
    wording = race.result.wording
    if not race.has_leader:
        return Section(
            "Result", [wording.winner, " ".join([wording.ending, *wording.notes, *wording.effort])]
        )
    rivals = f" {wording.rivals}" * (len(race.result.survivors) > 1)
    answers = {"What won" if race.result.stop_reason else "What leads": _winner(race) + rivals}
    if len(race.standings) > 1:
        only_baselines = wording.verdicts and not race.result.default
        answers["Against the baselines" if only_baselines else "Against the default"] = _verdicts(race)
        answers["Convergence"] = convergence(race, progress) if progress else ""
        answers["What mattered"] = _what_mattered(race, mining)
    return Section("Result", wording.notes, answers={key: value for key, value in answers.items() if value})


def _winner(race: Snapshot) -> str:
    best = race.standings[0]
    params = ", ".join(
        f"{text(name)}={values_apart([value], 200)[0]}" for name, value in best["params"].items()
    )
    who = f"Candidate {best['candidate']}" + f" ({params})" * (0 < len(params) <= LONGEST_SETTINGS)
    verb = "is the only one" if len(race.standings) == 1 else "won" if race.result.stop_reason else "leads"
    own = f"its {counted(best['runs'], race.own_kind + ' run')}"
    figures = []
    if best["fresh_runs"]:
        figures.append(
            f"{number(best['fresh_' + race.average])} on {counted(best['fresh_runs'], 'fresh run')}"
        )
    if not best["capped"]:
        figures.append(
            f"{number(best[race.average])} on {own}" + ", which may flatter it" * (len(race.standings) > 1)
        )
    if not figures:
        return f"{who} {verb}. It has no {race.average} cost, with {best['capped']:,} of {own} capped."
    return f"{who} {verb}, with a {race.average} cost of {' and '.join(figures)}."


def _verdicts(race: Snapshot) -> str:
    verdicts, walked = race.result.wording.verdicts, race.ablation and race.ablation.verdict
    if verdicts or walked:
        return " ".join(dict.fromkeys([*verdicts, *([walked.sentence] if walked else [])]))
    if race.result.default:
        return "They have no block in common yet."
    return "The race has no default to compare with. A default is the first candidate given as its start."


def _what_mattered(race: Snapshot, mining: Mining | None) -> str:
    if race.ablation:
        return " ".join(each for each in race.ablation.sentences if each != str(race.ablation.verdict))
    return f"{_changes(race, mining)} {_mined(mining) if mining else ''}".strip()


def _changes(race: Snapshot, mining: Mining | None) -> str:
    default, best = race.result.default, race.result.best
    if not default or default.candidate == best.candidate:
        return ""
    changed = [name for name in best.params if repr(default.params.get(name)) != repr(best.params[name])]
    labels = dict(zip(changed, shortened(changed, NAME_ROOM), strict=True))
    sentence = f"The {race.leader_word} differs from the default in {_listed(list(labels.values()))}."
    if len(changed) < 2:
        return sentence
    gains = [labels[name] for name in mining.gains()["parameter"] if name in labels] if mining else []
    estimate = f" The change of {gains[0]} seems to have gained most." if gains else ""
    return f"{sentence}{estimate} The command frace ablate measures each change."


def _mined(mining: Mining) -> str:
    table = mining.parameters.assign(name=shortened(mining.parameters["parameter"], NAME_ROOM))
    in_some = mining.impacts["parameter"][mining.impacts["best_level"].notna()]
    clear = table[(table["p_levels"] < SIGNIFICANCE) | table["parameter"].isin(in_some)]
    clear = clear[clear["importance"] >= LEAST_SHARE]
    if clear.empty:
        return "No parameter showed a clear effect by itself."
    clear = clear.sort_values("importance", ascending=False)
    named = [f"{each.name} ({each.importance:.0%})" for each in clear.itertuples()]
    idle = len(table.index.difference(clear.index).difference(mining.gains().index))
    rest = f" {counted(idle, 'other')} showed little or no effect." * bool(idle)
    return f"Shares of the differences between all candidates: {_listed(named)}.{rest}"


def _listed(names: list[str]) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def standings(race: Snapshot) -> Section:
    wanted, wording = set(featured(race)), race.result.wording
    shown = [each for each in race.standings if each["candidate"] in wanted]
    default = race.result.default and race.result.default.candidate
    columns = {
        "place": [each["place"] if race.has_leader else None for each in shown],
        "candidate": [
            f"{each['candidate']}" + " (default)" * (each["candidate"] == default) for each in shown
        ],
        "survivor": ["yes" if each["survivor"] else "no" for each in shown],
        "runs": [each["runs"] for each in shown],
        "capped": [each["capped"] or None for each in shown],
        **{
            key.replace("_", " "): costs_apart([each[key] for each in shown])
            for key in ("median", "mean", "mean_rank", f"fresh_{race.average}")
        },
    }
    figures = pd.DataFrame(columns, dtype=object)
    figures = figures.loc[:, (figures.notna() & (figures != "–")).any()]
    caption = f"The first {TOP} of {len(race.standings):,} candidates." * (len(race.standings) > TOP)
    if len(race.standings) > 1 and race.has_leader:
        caption += (
            f" Costs ({race.direction}) come from the race's own runs, which favour those that it put first."
        )
        caption += " After the survivors come those that left last." * (
            len(race.result.survivors) < len(shown)
        )
        caption += " Candidates with different numbers of runs ran on different blocks." * race.has_groups
    paragraphs = [" ".join([wording.ending, *wording.effort])] * race.has_leader
    if race.has_leader and race.result.best.params:
        paragraphs.append(f"Ready to use: {text(race.result.arguments, LONGEST_ARGUMENTS)}")
    table = Table(pd.concat([figures, _settings(race, shown)], axis=1), caption, len(shown))
    return Section("Standings", paragraphs, [table])


def _settings(race: Snapshot, shown: list[Record]) -> pd.DataFrame:
    """A column for each parameter, with those first in which the rows differ."""
    names = [each["name"] for each in race.stored.first["space"]["parameters"]]
    columns = {
        label: values_apart([each["params"].get(name, "–") for each in shown], VALUE_ROOM)
        for name, label in zip(names, shortened(names, NAME_ROOM), strict=True)
    }
    return pd.DataFrame(dict(sorted(columns.items(), key=lambda column: len(set(column[1])) == 1)))
