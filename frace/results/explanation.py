"""Why a candidate left its race, or is still in it."""

from frace.database import find, opened
from frace.racing.tuning.reasons import REASONS
from frace.results.listing import check_candidate
from frace.results.words import counted, number, settings
from frace_storage import queries
from frace_storage.location import Location
from frace_storage.queries import Record

EVIDENCE = ("comparison", "block", "test", "statistic", "p_value", "critical_difference")


def why(name: str, candidate: int, *, db: Location = None) -> Record:
    """The comparison that settled a candidate's fate. Its `explanation` puts it in words."""
    with opened(db) as database:
        race = find(database, name)
        check_candidate(race, candidate)
        with database.read() as connection:
            (standing,) = queries.best(connection, race["name"], candidate=candidate)
            eliminated_in = queries.standings(connection, race["id"], candidate)[0][-1]
            latest = eliminated_in or (standing["survivor"] and race["heads"]["comparisons"].rows)
            comparison = queries.comparison(connection, race["id"], latest) if latest else None
            if comparison and not eliminated_in and candidate not in comparison["candidates"]:
                comparison = None
            against = comparison and comparison["best"]
            rival = queries.best(connection, race["name"], candidate=against) if against else []
    answer = {key: standing[key] for key in ("race", "candidate", "params", "survivor", "place", "runs")}
    answer |= _evidence(comparison, candidate) | {"against_params": rival[0]["params"] if rival else None}
    return answer | {"explanation": " ".join([_fate(answer, race), *_grounds(answer, race)])}


def _evidence(comparison: Record | None, candidate: int) -> Record:
    comparison = comparison or {}
    scores = dict(zip(comparison.get("candidates", ()), comparison.get("scores", ()), strict=True))
    own, theirs = scores.get(candidate), scores.get(comparison.get("best"))
    return {key: comparison.get(key) for key in EVIDENCE} | {
        "compared": len(scores),
        "against": comparison.get("best"),
        "score": own,
        "against_score": theirs,
        "margin": None if own is None or theirs is None else own - theirs,
    }


def _fate(answer: Record, race: Record) -> str:
    who = f"Candidate {answer['candidate']} ({settings(answer['params'])})"
    runs = counted(answer["runs"], "run")
    if not answer["survivor"]:
        if answer["comparison"] is None:
            return f"{who} is out of the race after {runs}."
        return f"{who} was eliminated after block {answer['block']}, in comparison {answer['comparison']}."
    if not race["stop_reason"]:
        return f"{who} is still in the race, in place {answer['place']} after {runs}."
    ending = f"The race stopped because {race['stop_reason']}."
    if race["all_tied"]:
        return f"{who} survived, but the costs could not tell any candidates apart. {ending}"
    if answer["place"] > 1:
        return f"{who} survived all its {runs}, in place {answer['place']} of {race['survivors']}. {ending}"
    merit = "lowest rank sum" if race["options"]["budget"] is None else "best estimate from all runs"
    among = f", with the {merit} among {race['survivors']} survivors" if race["survivors"] > 1 else ""
    return f"{who} won after {runs}{among}. {ending}"


def _grounds(answer: Record, race: Record) -> list[str]:
    test = answer["test"]
    if test is None:
        return ["No comparison has judged it."]
    if test == "rejected":
        return ["The target itself rejected it, so no test was needed."]
    if test not in ("friedman", "wilcoxon"):
        return [REASONS.get(test, f"The decision was of the kind {test!r}."), *_margin(answer, "score")]
    if answer["p_value"] is None:
        return ["Every block was a tie, so no test could be made."]
    level = 1 - race["options"]["confidence"]
    named = (
        f"Friedman's test of {answer['compared']:,} survivors"
        if test == "friedman"
        else "The signed-rank test"
    )
    p = f"p = {answer['p_value']:.3g}" if answer["p_value"] else "p < 1e-300"
    verdict = "below" if answer["p_value"] < level else "not below"
    grounds = [f"{named} on {answer['block']} blocks gave {p}, {verdict} {level:.3g}."]
    grounds += _margin(answer, "rank sum")
    if answer["critical_difference"] is not None:
        grounds.append(f"A margin above {number(answer['critical_difference'])} eliminates.")
    if test == "wilcoxon" and not answer["survivor"]:
        grounds.append("That test weighs the sizes of the differences, and they went against it.")
    return grounds


def _margin(answer: Record, score: str) -> list[str]:
    if answer["margin"] is None:
        return []
    if answer["against"] == answer["candidate"]:
        return [f"It was the best there, with a {score} of {number(answer['score'])}."]
    rival = f" ({settings(answer['against_params'])})" if answer["against_params"] is not None else ""
    return [
        f"Its {score} was {number(answer['score'])}, against {number(answer['against_score'])} for the best, "
        f"candidate {answer['against']}{rival}: a margin of {number(answer['margin'])}."
    ]
