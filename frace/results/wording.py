"""A result in words."""

from typing import TYPE_CHECKING, NamedTuple

from frace.words import counted, number, settings

if TYPE_CHECKING:
    from frace.results.result import Result


class Wording(NamedTuple):
    """The parts of a result's text. One that does not apply is empty."""

    ending: str
    winner: str
    details: list[str]  # of the winner
    verdicts: list[str]  # against the default, and against each validated baseline
    rivals: str
    notes: list[str]
    effort: list[str]

    def __str__(self) -> str:
        details = [f"  {line}" for line in self.details]
        lines = [self.ending, self.winner, *details, *self.verdicts, self.rivals, *self.notes, *self.effort]
        return "\n".join(filter(None, lines))


def worded(result: "Result") -> Wording:
    ending = f"stopped because {result.stop_reason}" if result.stop_reason else f"is {result.status}"
    bare = Wording(f"The race {result.name} {ending}.", "", [], [], "", result.notes, _effort(result))
    if not result.has_winner:
        return bare._replace(winner=f"There is no winner: {why_no_winner(result)}.")
    best = result.best
    if result.all_tied:
        return bare._replace(
            winner="There is no winner: on every block, all candidates had the same cost "
            f"(median {number(best.median)}), so the costs cannot tell them apart."
        )
    title = "Winner" if result.stop_reason else "Leader"
    others = [verdict for label, verdict in result.baselines.items() if label != "default"]
    return bare._replace(
        winner=f"{title}: candidate {best.candidate} ({settings(best.params)})",
        details=_details(result),
        verdicts=[verdict.sentence for verdict in (result.verdict, *others) if verdict],
        rivals=_rivals(result),
        notes=[*_better_mean(result), *result.notes],
    )


def why_no_winner(result: "Result") -> str:
    if not result.survivors:
        return result.stop_reason or "no candidate is left"
    if result.failed or result.timeouts or result.capped:
        return "no run has finished with a cost"
    return "it has no results yet"


def _details(result: "Result") -> list[str]:
    best = result.best
    figures = f"median {number(best.median)}, mean {number(best.mean)}"
    lines = [
        f"Ready to use: {result.arguments}",
        f"On its own {counted(best.runs, 'run')}, which favour it: "
        + (f"no median or mean, with {best.capped:,} capped" if best.capped else figures),
    ]
    if best.fresh_runs:
        figures = f"median {number(best.fresh_median)}, mean {number(best.fresh_mean)}"
        lines.append(f"On {counted(best.fresh_runs, 'fresh run')}: {figures}")
    return lines


def _rivals(result: "Result") -> str:
    others = sum(bool(each.runs) for each in result.survivors[1:])
    identical = f"{result.identical:,} with identical costs"
    if not result.stop_reason:
        return f"Still in the race: {counted(others, 'other candidate')}, {identical}."
    if result.level == others:
        return f"Level with it: {counted(others, 'other candidate')}, {identical}."
    if not result.level:
        return f"Not tested against it: {counted(others, 'other candidate')}, {identical}."
    return (
        f"Level with it: {counted(result.level, 'other candidate')}. "
        f"Not tested against it: {others - result.level:,}. In all, {identical}."
    )


def _better_mean(result: "Result") -> list[str]:
    if not (rival := result.better_mean):
        return []
    is_default = result.default and result.default.candidate == rival.candidate
    return [
        f"{'The default' if is_default else f'Candidate {rival.candidate}'} has a clearly better mean: "
        f"{number(rival.mean)} against {number(rival.winner_mean)} on the {counted(rival.blocks, 'block')} "
        "that both ran. Ranks ignore by how much a block is lost; if that matters, use the objective mean."
    ]


def _effort(result: "Result") -> list[str]:
    full, options = result.full_factorial, result.definition["options"]
    line = f"Runs: {result.total_runs:,} on {counted(result.candidate_count, 'candidate')}"
    if options["budget"]:
        line += f", of a budget of {options['budget']:,}"
    elif full and result.stop_reason and (saved := full - result.total_runs) >= 0:
        line += f", which saved {saved:,} ({saved / full:.0%}) of the full factorial's {full:,}"
    if options["time_budget"]:
        line += f", taking {number(result.spent)} of a time budget of {number(options['time_budget'])}"
    spare = result.stored_runs - result.total_runs
    lines = [f"{line}." + f" {spare:,} more were made ahead or failed, and are stored too." * bool(spare)]
    unfinished = {"failed": result.failed, "timed out": result.timeouts, "were capped": result.capped}
    if listed := [f"{count:,} {what}" for what, count in unfinished.items() if count]:
        lines.append(f"Of these runs, {' and '.join(listed)}.")
    return lines
