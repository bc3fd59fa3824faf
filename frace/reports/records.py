"""What the race has on record: its comparisons, its fresh runs and its definition."""

from collections import Counter
from itertools import chain
from typing import Any

import pandas as pd

from frace.errors import InputError
from frace.racing.verdicts import CONFIDENCE
from frace.reports.costs import label
from frace.reports.labels import costs_apart, text
from frace.reports.page import Section, Table
from frace.reports.snapshot import Snapshot
from frace.results.comparing import MOST_ENTRANTS, between
from frace.results.explanation import REASONS
from frace.words import counted
from frace_storage.queries import Record

MOST_COMPARISONS = 20
MOST_NAMED = 4
MOST_PAIRS = 120


def comparisons(race: Snapshot) -> Section:
    made = race.comparisons
    if made.empty:
        return Section("Comparisons", ["The race has made no comparison."])
    removing = made["eliminated"].map(bool)
    telling = made[removing | (made.index == len(made))]
    paragraphs = [
        f"The race made {counted(len(made), 'comparison')}, and {removing.sum():,} of them removed "
        "candidates. The command frace why gives any candidate's margin.",
        *(
            f"If a candidate left by the test “{key}”: {REASONS[key]}"
            for key in REASONS
            if key in set(telling["test"])
        ),
        *_returns(race),
    ]
    caption = "The comparisons that removed candidates, and the last."
    if len(telling) > MOST_COMPARISONS:
        half = MOST_COMPARISONS // 2
        caption = f"The first and last {half} of the comparisons that removed candidates."
        telling = pd.concat([telling.head(half), telling.tail(half)])
    rows = [
        {
            "comparison": each.Index,
            "block": each.block,
            "test": each.test,
            "compared": each.candidates or None,
        }
        | {"p": _rounded(each.p_value), "critical_difference": each.critical_difference, "best": each.best}
        | {"eliminated": _some(each.eliminated)}
        for each in telling.itertuples()
    ]
    return Section("Comparisons", paragraphs, [_table(rows, caption, MOST_COMPARISONS)])


def _returns(race: Snapshot) -> list[str]:
    exits = Counter(chain.from_iterable(race.comparisons["eliminated"]))
    returned = [
        each["candidate"] for each in race.standings if exits[each["candidate"]] + each["survivor"] > 1
    ]
    if not returned:
        return []
    return [
        "Leaving is not final under a budget: a candidate returns when later runs raise the model's estimate "
        f"of it. So one can be listed as eliminated twice, or still win. These returned: {_some(returned)}."
    ]


def _rounded(p: float | None) -> float | None:
    return p and float(f"{p:.3g}")


def _some(candidates: list[int]) -> str:
    more = len(candidates) - MOST_NAMED
    return (", ".join(map(str, candidates[:MOST_NAMED])) or "none") + f" and {more:,} more" * (more > 0)


def fresh(race: Snapshot) -> list[Section]:
    if not race.validated:
        return []
    shown = race.validated
    labels = {each.name: text(label(each)) for each in shown}
    figures = [
        {
            "entrant": labels[each.name],
            "runs": len(each.runs),
            "median [95% interval]": _interval(each.figures, "median"),
        }
        | {"mean": mean, "capped": each.figures["capped"], "failed": each.figures["failed"]}
        for each, mean in zip(shown, costs_apart([each.figures["mean"] for each in shown]), strict=True)
    ]
    entrants = _table(figures, "", len(figures))
    if len(shown) < 2:
        return [Section("Fresh runs", tables=[entrants])]
    try:
        compared = between(shown[:MOST_ENTRANTS], CONFIDENCE, [])
    except InputError as error:
        return [Section("Fresh runs", [str(error)], [entrants])]
    pairs = [
        {key: labels.get(pair[key], "not shown") for key in ("first", "second", "better")}
        | {"shift": _interval(pair, "shift")}
        | {"superiority": "{superiority:.2f} [{superiority_low:.2f}, {superiority_high:.2f}]".format(**pair)}
        | {"p": _rounded(pair["p_holm"])}
        for pair in compared.pairs
    ]
    caption = (
        f"Shift is the typical cost of the first less that of the second ({race.direction}), and superiority "
        "the chance that a run of the first beats one of the second, with 95% intervals. p carries Holm's "
        "correction."
    )
    return [Section("Fresh runs", compared.notes, [entrants, _table(pairs, caption, MOST_PAIRS)])]


def _interval(record: Record, key: str) -> str:
    return "{} [{}, {}]".format(*costs_apart([record[key + end] for end in ("", "_low", "_high")]))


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
        _entries(stored["target"] | {"fingerprint": race.stored.fingerprint}, "target"),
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
    frame = pd.DataFrame(rows, dtype=object).dropna(axis=1, how="all")
    return Table(frame.rename(columns=lambda name: name.replace("_", " ")), caption, most_rows)
