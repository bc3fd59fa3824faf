"""The report's words and tables."""

from typing import Any

import pandas as pd

from frace.errors import InputError
from frace.pages import Section, Table
from frace.reports.costs import TOP, label
from frace.reports.snapshot import Snapshot, text
from frace.results.comparing import between
from frace.results.explanation import REASONS
from frace.results.validation import CONFIDENCE
from frace.words import counted, number, settings
from frace_storage.queries import Record

MOST_COMPARISONS = 60
MOST_NAMED = 4
MOST_VALIDATED = 8
SHORT_SETTINGS = 100
LONGEST_ARGUMENTS = 20_000


class _Exact(Table):
    """Its figures are rounded as on the terminal."""

    @property
    def rows(self) -> list[list[str]]:
        shown = self.frame.head(self.most_rows).itertuples(index=False)
        return [[_cell(value) for value in row] for row in shown]


def _cell(value: Any) -> str:
    return "–" if pd.isna(value) else number(value) if isinstance(value, float) else str(value)


def result(race: Snapshot) -> Section:
    stored = race.result
    # Why it stopped, who is level and what it took: in the very words of the terminal.
    ending, *_, field, effort = str(stored).split("\n")
    if stored.all_tied or not (stored.survivors and stored.survivors[0].runs):
        paragraphs = [field, f"{ending} {effort}"]
    else:
        ready = f"Ready to use: {text(stored.arguments, LONGEST_ARGUMENTS)}"
        paragraphs = [_sentence(race), f"{ending} {field} {effort}", *[ready] * bool(stored.best.params)]
    best = race.standings[:TOP]
    rows = [
        {"candidate": each["candidate"], "params": text(settings(each["params"]), SHORT_SETTINGS)}
        | {"survivor": "yes" if each["survivor"] else "no"}
        | {key: each[key] for key in ("runs", "mean_rank", "median", "mean", "fresh_median")}
        for each in best
    ]
    caption = f"The first {TOP} of {len(race.standings):,} candidates." * (len(race.standings) > TOP)
    if len(race.standings) > 1 and len(race.runs):
        caption += " Median and mean come from the race's own runs, which favour those that it put first."
    return Section("Result", paragraphs, [_table(rows, caption)])


def _sentence(race: Snapshot) -> str:
    best = race.result.best
    params = settings(best.params)
    who = f"Candidate {best.candidate}" + f" ({text(params)})" * (len(params) <= SHORT_SETTINGS)
    own = f"{number(best.median)} on its {counted(best.runs, race.own_kind + ' run')}"
    if len(race.standings) == 1:
        verb = "is the only one"
    else:
        verb, own = "won" if race.result.stop_reason else "leads", f"{own}, which favour it"
    if best.fresh_runs:
        own = f"{number(best.fresh_median)} on {counted(best.fresh_runs, 'fresh run')} and {own}"
    return f"{who} {verb}, with a median cost of {own}."


def failures(race: Snapshot) -> list[Section]:
    if race.failures.empty:
        return []
    # The last line of a traceback names the error.
    messages = race.failures["message"].map(lambda message: text((message or "").rpartition("\n")[2]))
    rows = race.failures.groupby(["status", messages], sort=False).agg(
        runs=("block", "size"), first_candidate=("candidate", "first"), first_block=("block", "first")
    )
    rows = rows.sort_values("runs", ascending=False, kind="stable").reset_index()
    paragraph = (
        f"{counted(len(race.failures), 'stored run')} gave no cost. Where the race went on past such a run "
        "and no retry replaced it, it counts as the worst possible."
    )
    return [Section("Runs without a cost", [paragraph], [_table(rows.to_dict("records"), "By cause.", TOP)])]


def comparisons(race: Snapshot) -> Section:
    made = race.comparisons
    if not made:
        return Section("Comparisons", ["The race has made no comparison."])
    removing = sum(bool(each["eliminated"]) for each in made)
    telling = [each for each in made if each["eliminated"] or each is made[-1]]
    paragraphs = [
        f"The race made {counted(len(made), 'comparison')}, and {removing:,} removed candidates. "
        "The command frace why gives any candidate's margin.",
        *(
            f"If a candidate left by the test “{key}”: {REASONS[key]}"
            for key in REASONS
            if any(each["test"] == key for each in telling)
        ),
    ]
    caption = "The comparisons that removed candidates, and the last."
    if len(telling) > MOST_COMPARISONS:
        half = MOST_COMPARISONS // 2
        caption = f"The first and last {half} of the comparisons that removed candidates."
        telling = telling[:half] + telling[-half:]
    rows = [
        {key: each[key] for key in ("comparison", "block", "test")}
        | {"compared": len(each["candidates"]) or None, "p": _rounded(each["p_value"])}
        | {key: each[key] for key in ("critical_difference", "best")}
        | {"eliminated": _some(each["eliminated"])}
        for each in telling
    ]
    return Section("Comparisons", paragraphs, [_table(rows, caption, MOST_COMPARISONS)])


def _rounded(p: float | None) -> float | None:
    return p and float(f"{p:.3g}")


def _some(candidates: list[int]) -> str:
    more = len(candidates) - MOST_NAMED
    return (", ".join(map(str, candidates[:MOST_NAMED])) or "none") + f" and {more:,} more" * (more > 0)


def fresh(race: Snapshot) -> list[Section]:
    if not race.validated:
        return []
    baselines = [each for each in race.validated if not each.race.parent_candidate]
    shown = [each for each in race.validated if each.race.parent_candidate][:MOST_VALIDATED] + baselines
    labels = {each.name: label(each) for each in shown}
    figures = [
        {
            "entrant": labels[each.name],
            "runs": len(each.runs),
            "median [95% interval]": _interval(each.figures, "median"),
        }
        | {key: each.figures[key] for key in ("mean", "capped", "failed")}
        for each in shown
    ]
    try:
        compared = between(shown, CONFIDENCE, [])
    except InputError as error:
        return [Section("Fresh runs", [str(error)], [_table(figures, "")])]
    pairs = [
        {key: labels.get(pair[key], "not shown") for key in ("first", "second", "better")}
        | {"shift": _interval(pair, "shift")}
        | {"superiority": "{superiority:.2f} [{superiority_low:.2f}, {superiority_high:.2f}]".format(**pair)}
        | {"p": _rounded(pair["p_holm"])}
        for pair in compared.pairs
    ]
    caption = (
        "Shift is the typical cost of the first less that of the second, and superiority the chance that a "
        "run of the first beats one of the second, with 95% intervals. p carries Holm's correction."
    )
    return [Section("Fresh runs", compared.notes, [_table(figures, ""), _table(pairs, caption)])]


def _interval(record: Record, key: str) -> str:
    return "{} [{}, {}]".format(*(number(record[key + end]) for end in ("", "_low", "_high")))


def definition(race: Snapshot) -> Section:
    stored, events = race.result.definition, race.result.events
    space = stored["space"]
    options = {key: value for key, value in stored["options"].items() if value not in (None, [])}
    for key in options.keys() & {"instances", "test_instances"}:
        options[key] = f"{len(options[key]):,}: {text(options[key][:100])}"
    parameters = {
        each["name"]: "; ".join(f"{key} {text(value)}" for key, value in each.items() if key != "name")
        for each in space["parameters"]
    }
    rules = {key: space[key] for key in ("forbidden", "start") if space[key]}
    history = [
        {"at": each["at"], "event": each["kind"], "detail": _detail(each["detail"])} for each in events
    ]
    tables = [
        _entries(stored["target"] | {"fingerprint": race.fingerprint}, "target"),
        _entries(parameters, "parameter"),
        _entries(rules, "space"),
        _entries(options, "option"),
        _table(history, ""),
    ]
    return Section("Definition", tables=tables)


def _detail(detail: Record) -> str:
    shown = detail.get("versions") or {key: value for key, value in detail.items() if key != "target"}
    return text(", ".join(f"{key} {value}" for key, value in shown.items()))


def _entries(entries: dict[str, Any], kind: str) -> Table:
    return _table([{kind: text(key), "value": text(value)} for key, value in entries.items()], "", 200)


def _table(rows: list[Record], caption: str, most_rows: int = 50) -> Table:
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    return _Exact(frame.rename(columns=lambda name: name.replace("_", " ")), caption, most_rows)
