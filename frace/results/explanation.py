"""Why a candidate left its race, or is still in it."""

from frace.racing.records import Comparison
from frace.results.listing import check_candidate
from frace.stored import StoredRace, find, opened, rows
from frace.words import counted, number, settings
from frace_storage import ledger, queries, schema
from frace_storage.location import Location
from frace_storage.queries import Record

# What the decisions mean that are no significance test.
REASONS = {
    "screening": (
        "A model fitted to the runs of many candidates did not place it among the leaders; this is an "
        "estimate, not a significance test. Scores are the model's estimates, and lower is better."
    ),
    "rejected": "The target itself rejected it, so no test was needed.",
    "outrun": "It had already taken far more effort than the best on the same blocks, so no test was made.",
}
SCORES = {"friedman": "rank sum", "wilcoxon": "rank sum", "t-test": "mean", "outrun": "mean"}


def why(name: str, candidate: int, *, db: Location = None) -> Record:
    """The comparison that settled a candidate's fate. Its `explanation` puts it in words."""
    with opened(db) as database:
        race = find(database, name)
        check_candidate(race, candidate)
        (standing,) = race.standings(candidate=candidate)
        position, made = _deciding(race, candidate)
        rival = race.standings(candidate=made.best) if made and made.best else []
        keys = ("race", "candidate", "params", "survivor", "place", "runs", "capped")
        answer = {key: standing[key] for key in keys} | {"comparison": position}
        answer |= _evidence(race, made, candidate) | {"against_params": rival[0]["params"] if rival else None}
        words = [_fate(answer, race, standing["finished"]), *_grounds(answer, race), *_capping(answer)]
    return answer | {"explanation": " ".join(words)}


def _deciding(race: StoredRace, candidate: int) -> tuple[int | None, Comparison | None]:
    """The comparison that removed it or, for a survivor, the latest if that judged it."""
    with race.database.read() as connection:
        left_in = queries.eliminated_in(connection, race.id, candidate)
    position = left_in or race.heads["comparisons"].rows
    for row in ledger.read(race.database, schema.comparisons, race.id, position, after=max(position - 1, 0)):
        made = rows.comparison(row[2:])
        if left_in or (candidate in made.candidates and candidate not in made.eliminated):
            return position, made
    return None, None


def _evidence(race: StoredRace, made: Comparison | None, candidate: int) -> Record:
    made = made or Comparison("", [], None, [], [], [])
    scores = dict(zip(made.candidates, made.scores, strict=True))
    own, theirs = scores.get(candidate), scores.get(made.best or 0)
    margin = None if own is None or theirs is None else 0.0 if own == theirs else own - theirs
    if own is not None and theirs is not None and SCORES.get(made.test) == "mean":
        own, theirs = race.objective.sign * own, race.objective.sign * theirs
    critical = made.margins[made.candidates.index(candidate)] if made.margins else made.critical_difference
    return {
        "block": made.blocks[-1] if made.blocks else None,
        "blocks": len(made.blocks),
        "test": made.test or None,
        "statistic": made.statistic,
        "p_value": made.p_value,
        "critical_difference": critical,
        "compared": len(scores),
        "against": made.best,
        "score": own,
        "against_score": theirs,
        "margin": margin,
    }


def _fate(answer: Record, race: StoredRace, finished: int) -> str:
    who = f"Candidate {answer['candidate']} ({settings(answer['params'])})"
    runs, summary, options = counted(answer["runs"], "run"), race.summary, race.options
    if not answer["survivor"]:
        when = runs if options.samples else f"block {answer['block']}"
        return f"{who} was eliminated after {when}, in comparison {answer['comparison']}."
    if not summary.stop_reason:
        return f"{who} is still in the race, in place {answer['place']} after {runs}."
    ending = f"The race stopped because {summary.stop_reason}."
    if not finished:
        return f"{who} survived, but none of its {runs} finished. {ending}"
    if summary.all_tied:
        return f"{who} survived, but the costs could not tell any candidates apart. {ending}"
    if answer["place"] > 1:
        return f"{who} survived all its {runs}, in place {answer['place']} of {summary.survivors}. {ending}"
    by_objective = "lowest rank sum" if options.objective == "rank" else "best mean"
    merit = "best estimate from all runs" if options.samples else by_objective
    among = f", with the {merit} among {summary.survivors} survivors" if summary.survivors > 1 else ""
    return f"{who} won after {runs}{among}. {ending}"


def _grounds(answer: Record, race: StoredRace) -> list[str]:
    test, level = answer["test"], 1 - race.options.confidence
    if test is None:
        return ["No comparison has judged it."]
    if test == "screening" and answer["survivor"]:
        return [
            "A model fitted to all runs placed it among the leaders; lower scores are better.",
            *_margin(answer),
        ]
    if test == "outrun":
        factor, blocks = number(answer["statistic"]), counted(answer["blocks"], "block")
        rule = f"On {blocks}, a mean over {factor} times the best's eliminates."
        return [*[REASONS[test]] * (not answer["survivor"]), *_margin(answer), rule]
    if test == "t-test":
        grounds = [
            f"Paired t-tests on {counted(answer['blocks'], 'block')} set each survivor against the best."
        ]
    elif test not in SCORES:
        return [REASONS.get(test, f"The decision was of the kind {test!r}."), *_margin(answer)]
    elif answer["p_value"] is None:
        return ["Every block was a tie, so no test could be made."]
    else:
        named = (
            f"Friedman's test of {answer['compared']:,} survivors"
            if test == "friedman"
            else "The signed-rank test"
        )
        p = f"p = {answer['p_value']:.3g}" if answer["p_value"] else "p < 1e-300"
        verdict = "below" if answer["p_value"] < level else "not below"
        grounds = [f"{named} on {counted(answer['blocks'], 'block')} gave {p}, {verdict} {level:.3g}."]
    grounds += _margin(answer)
    if answer["critical_difference"] is not None and (
        test != "t-test" or answer["against"] != answer["candidate"]
    ):
        grounds.append(f"A margin above {number(answer['critical_difference'])} eliminates.")
    if answer["survivor"] and answer["blocks"] < race.options.min_runs:
        grounds.append(f"No test eliminates on fewer than {race.options.min_runs} blocks.")
    elif answer["survivor"] and test == "t-test" and (answer["margin"] or 0) > answer["critical_difference"]:
        grounds.append("It was spared, so that it can be set against the winner on every block.")
    if test == "wilcoxon" and not answer["survivor"]:
        grounds.append("That test weighs the sizes of the differences, and they went against it.")
    return grounds


def _margin(answer: Record) -> list[str]:
    score = SCORES.get(answer["test"], "score")
    if answer["margin"] is None:
        return []
    if answer["against"] == answer["candidate"]:
        return [f"It was the best there, with a {score} of {number(answer['score'])}."]
    rival = f" ({settings(answer['against_params'])})" if answer["against_params"] is not None else ""
    bound = "at least " * bool(answer["capped"] and score == "mean")
    return [
        f"Its {score} was {bound}{number(answer['score'])}, against {number(answer['against_score'])} for "
        f"the best, candidate {answer['against']}{rival}: a margin of {bound}{number(answer['margin'])}."
    ]


def _capping(answer: Record) -> list[str]:
    if not answer["capped"]:
        return []
    return [
        f"Of its {counted(answer['runs'], 'run')}, {answer['capped']:,} reached a limit below the cutoff and "
        "were capped. Each counts as needing at least that limit, which can only flatter the candidate."
    ]
