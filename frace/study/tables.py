"""The study's tables, as rows of plain values."""

from typing import Any

import aos
from frace.study.claims import Claim
from frace.study.evidence import KINDS, Evidence
from frace.study.paper import CREDITS, PUBLISHED, RULES
from frace.study.plan import Entry, combos

Row = dict[str, Any]


def races(evidence: Evidence) -> list[Row]:
    """The paper's Table 2."""
    return [
        {
            "problem": entry.problem,
            "combo": entry.label,
            "full_factorial": result.full_factorial,
            "runs": result.total_runs,
            "paper_runs": published.runs,
            "survivors": len(result.survivors),
            "paper_survivors": published.survivors,
        }
        for entry, result in evidence.results.items()
        if (published := PUBLISHED.get((entry.problem, entry.selection, entry.variant or "")))
    ]


def winners(evidence: Evidence, problem: str) -> list[Row]:
    """The paper's Table 3 or 4, and the baselines."""
    return [_winner(evidence, entry) for entry in evidence.on(problem)]


def _winner(evidence: Evidence, entry: Entry) -> Row:
    result, fresh = evidence.results[entry], evidence.validations[entry]
    published = PUBLISHED.get((entry.problem, entry.selection, entry.variant or ""))
    own = evidence.runs(entry, "own")
    return {
        "entry": entry.label,
        "winner": "none: all tied" if result.all_tied else _settings(result.best.params),
        "paper_winner": published
        and _settings(dict(zip(aos.grid(entry.selection), published.settings, strict=False))),
        "own_runs": len(own),
        "own_capped": sum(not run["details"]["solved"] for run in own),
        "own_best": min(run["cost"] for run in own),
        "paper_best": published and published.best,
        "own_median": result.best.median,
        "paper_median": published and published.median,
        "fresh_median": fresh["fresh_median"],
        "fresh_low": fresh["median_low"],
        "fresh_high": fresh["median_high"],
        "fresh_runs": fresh["fresh_runs"],
        "fresh_capped": fresh["capped"],
    }


def _settings(params: dict[str, Any]) -> str:
    return " ".join(f"{name}={value:g}" for name, value in params.items())


def families(evidence: Evidence, problem: str) -> dict[str, list[Entry]]:
    """The two groups that the paper plots and tests, each with the baselines that it shows."""
    groups = {"rules": combos(problem, RULES, ["xabs"]), "schemes": combos(problem, ["dmab"], CREDITS)}
    beside = [entry for entry in evidence.on(problem) if entry.selection in ("naive", "optimal")]
    raced = {name: [entry for entry in group if entry in evidence.results] for name, group in groups.items()}
    return {name: group + beside for name, group in raced.items() if group}


def tests(evidence: Evidence, problem: str) -> list[Row]:
    """Holm's correction is within each family and kind of runs. The family "all" has every pair."""
    labels = {evidence.plan.name(entry): entry.label for entry in evidence.results}
    return [
        {"problem": problem, "family": family}
        | pair
        | {key: labels.get(pair[key]) for key in ("first", "second", "better")}
        for family, entries in (families(evidence, problem) | {"all": evidence.on(problem)}).items()
        for kind in KINDS
        for pair in evidence.compare(entries, kind).pairs
    ]


def verdicts(claims: list[Claim]) -> list[Row]:
    return [
        {"number": number, "claim": claim.statement}
        | {words: claim.verdict(kind) for kind, words in KINDS.items()}
        for number, claim in enumerate(claims, 1)
    ]


def parts(claim: Claim) -> list[Row]:
    rows = []
    for part in claim.parts:
        row = {"part": part.statement}
        for kind in KINDS:
            row[f"{kind}_verdict"], row[f"{kind}_figures"] = getattr(part, kind) or ("", "")
        rows.append(row)
    return rows
