"""The paper's six claims, each split into parts that can be judged."""

from collections import Counter
from typing import Any, NamedTuple

from frace.study.evidence import KINDS, Evidence
from frace.study.paper import CREDITS, PATH, ROAD, RULES
from frace.study.plan import Entry, combos, fixed

# Two entries are level if the whole interval of their superiority is this close to one half.
# For normal costs, that is a gap of half a standard deviation.
MARGIN = 0.14
ABOUT_HALF = (1 / 3, 2 / 3)
ALPHA = 0.05

HOLDS, FAILS, UNDECIDED, NOT_JUDGED = "holds", "fails", "undecided", "not judged"
LEFT_OUT = "the subset leaves out a race that this needs"

Finding = tuple[str, str]  # a verdict, and the figures behind it


class Part(NamedTuple):
    statement: str
    own: Finding
    fresh: Finding | None = None  # None for a statement about the races themselves


class Claim(NamedTuple):
    statement: str
    parts: list[Part]

    def verdict(self, kind: str) -> str:
        findings = [getattr(part, kind) for part in self.parts]
        return summary([finding[0] for finding in findings]) if all(findings) else "does not apply"


class Duel(NamedTuple):
    first: Entry
    second: Entry
    level: bool = False  # otherwise the first is said to beat the second


def claims(evidence: Evidence) -> list[Claim]:
    on_path, on_road = Entry(PATH, "dmab", "xabs"), Entry(ROAD, "dmab", "xabs")
    four_point = Entry(ROAD, "fixed", "4-point")
    extreme = [
        Duel(Entry(problem, rule, f"x{values}"), Entry(problem, rule, f"avg{values}"))
        for problem in (PATH, ROAD)
        for rule in RULES
        for values in ("abs", "norm")
    ]
    path = [Duel(on_path, other) for other in combos(PATH) if other != on_path]
    road = [Duel(on_road, other) for other in [*combos(ROAD, ("ap", "pm"), ["xabs"]), Entry(ROAD, "naive")]]
    operators = [
        Duel(best, other)
        for best in (on_path, on_road)
        for other in fixed(best.problem)
        if other != four_point
    ]
    return [
        Claim(
            "Racing takes about half the runs of the full factorial",
            [_saving(evidence, PATH), _saving(evidence, ROAD)],
        ),
        Claim("Extreme rewards do better than average ones", _duels(evidence, extreme)),
        Claim(
            "On the path, dmab xabs is the best combo and is level with optimal",
            _duels(evidence, [*path, Duel(on_path, Entry(PATH, "optimal"), level=True)]),
        ),
        Claim(
            "On the road, dmab xabs beats ap, pm and naive, and is level with 4-point crossover",
            _duels(evidence, [*road, Duel(on_road, four_point, level=True)]),
        ),
        Claim(
            "dmab ends with the most survivors, and ap mostly at p_min = 0.2",
            [
                *(_survivors(evidence, problem, each) for problem in (PATH, ROAD) for each in CREDITS),
                _uniform(evidence),
            ],
        ),
        Claim(
            "AOS (dmab xabs) beats each fixed operator but the road's 4-point crossover",
            _duels(evidence, operators),
        ),
    ]


def summary(verdicts: list[str]) -> str:
    """A claim holds only if every part does. One part that fails is enough to say so, even in a subset."""
    counts = Counter(verdicts)
    if len(counts) == 1:
        return verdicts[0]
    verdict = "fails in part" if counts[FAILS] else NOT_JUDGED if counts[NOT_JUDGED] else UNDECIDED
    tally = (f"{each}: {counts[each]}" for each in (HOLDS, FAILS, UNDECIDED, NOT_JUDGED) if counts[each])
    return f"{verdict} ({', '.join(tally)})"


def judge(pair: dict[str, Any], *, level: bool) -> Finding:
    """Judge by the interval alone: a test that finds no difference does not show that there is none."""
    low, high = pair["superiority_low"], pair["superiority_high"]
    figures = f"{pair['superiority']:.2f} [{low:.2f}, {high:.2f}]"
    if all(2 * pair[f"{side}_capped"] >= pair[f"{side}_runs"] for side in ("first", "second")):
        figures += ", both mostly capped"
        close = False  # ties at the cap say nothing of how alike they are
    else:
        close = low >= 0.5 - MARGIN and high <= 0.5 + MARGIN
    holds, fails = (close, low > 0.5 or high < 0.5) if level else (low > 0.5, high < 0.5)
    return HOLDS if holds else FAILS if fails else UNDECIDED, figures


def _duels(evidence: Evidence, duels: list[Duel]) -> list[Part]:
    # Bonferroni, over the whole claim, so that a subset gives each part the verdict of the full study.
    confidence = 1 - ALPHA / len(duels)
    parts = []
    for first, second, level in duels:
        statement = f"{first.problem}: {first.label} {'is level with' if level else 'beats'} {second.label}"
        findings = [
            judge(evidence.compare([first, second], kind, confidence).pairs[0], level=level)
            if {first, second} <= evidence.results.keys()
            else (NOT_JUDGED, LEFT_OUT)
            for kind in KINDS
        ]
        parts.append(Part(statement, *findings))
    return parts


def _saving(evidence: Evidence, problem: str) -> Part:
    statement = f"{problem}: the 16 races take a third to two thirds of the runs"
    if not set(combos(problem)) <= evidence.results.keys():
        return Part(statement, (NOT_JUDGED, LEFT_OUT))
    results = [evidence.results[entry] for entry in combos(problem)]
    made, full = sum(each.total_runs for each in results), sum(each.full_factorial or 0 for each in results)
    holds = ABOUT_HALF[0] <= made / full <= ABOUT_HALF[1]
    return Part(statement, (HOLDS if holds else FAILS, f"{made:,} of {full:,}, or {made / full:.0%}"))


def _survivors(evidence: Evidence, problem: str, credit: str) -> Part:
    statement = f"{problem}: with {credit}, dmab keeps the most"
    entries = combos(problem, RULES, [credit])
    if not set(entries) <= evidence.results.keys():
        return Part(statement, (NOT_JUDGED, LEFT_OUT))
    counts = {entry.selection: len(evidence.results[entry].survivors) for entry in entries}
    holds = all(counts["dmab"] > count for rule, count in counts.items() if rule != "dmab")
    figures = ", ".join(f"{rule} {count}" for rule, count in counts.items())
    return Part(statement, (HOLDS if holds else FAILS, figures))


def _uniform(evidence: Evidence) -> Part:
    statement = "most winners of ap have p_min = 0.2"
    entries = combos(PATH, ["ap"]) + combos(ROAD, ["ap"])
    if not set(entries) <= evidence.results.keys():
        return Part(statement, (NOT_JUDGED, LEFT_OUT))
    count = sum(evidence.results[entry].best.params["p_min"] == 0.2 for entry in entries)
    return Part(statement, (HOLDS if 2 * count > len(entries) else FAILS, f"{count} of {len(entries)}"))
