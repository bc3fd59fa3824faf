"""What the names in a comparison stand for, which runs speak for each, and whether they may be compared."""

from typing import NamedTuple

from frace.errors import InputError
from frace.racing.findings import DEFAULT
from frace.results.entrants import Entrant, entrant, instance_key, on_fresh_runs, validations
from frace.results.listing import check_candidate
from frace.results.validation import DEFAULT_LABEL, label
from frace.stored import StoredRace, exists, find, stored_races
from frace_storage import Database
from frace_storage.queries import Record

SET_ASIDE = " (before a change)"  # ends the problem of such a race
LEADERS = 3  # that are compared when a race is named alone


class Named(NamedTuple):
    """A candidate of a race, or a baseline, which has fresh runs only."""

    name: str
    race: StoredRace
    standing: Record
    validation: StoredRace | None


def named(database: Database, name: str) -> Named:
    """RACE stands for its winner, RACE/17 for a candidate, and RACE/default for its default."""
    parent, _, last = name.rpartition("/")
    if exists(database, name):
        race = find(database, name)
        if race.parent_id is None or not (race.parent_candidate or label(race) == DEFAULT_LABEL):
            return _candidate(race, _winner(race), race.name)
        (race,) = stored_races(database, id=race.parent_id)
    elif exists(database, parent) and (last.isdecimal() or last.lower() == DEFAULT_LABEL):
        race = find(database, parent)
    else:
        race = find(database, name)  # raises, and names the nearest
    if last.isdecimal():
        check_candidate(race, int(last))
        return _candidate(race, race.standings(candidate=int(last))[0], f"{race.name}/{int(last)}")
    if not race.definition.space.start:
        raise InputError(f"The race {race.name!r} has no default, since it was given no starting candidate.")
    return _candidate(race, race.standings(candidate=DEFAULT)[0], f"{race.name}/{DEFAULT_LABEL}")


def leaders(race: StoredRace) -> list[Entrant]:
    """The best few and the default, on the race's own runs, as far as they share blocks."""
    best, *others = race.standings(LEADERS)
    default = race.standings(candidate=DEFAULT) if race.definition.space.start else []
    found: list[Entrant] = []
    for candidate, row in {row["candidate"]: row for row in (best, *default, *others)}.items():
        newcomer = entrant(race, row, f"{race.name}/{candidate}")
        if newcomer.runs and all(map(newcomer.shared_with, found)):
            found.append(newcomer)
    return sorted(found, key=lambda each: each.standing["place"])


def on_like_runs(chosen: list[Named], *, own: bool) -> tuple[list[Entrant], list[str]]:
    """With notes. Runs that chose a winner are never set against fresh ones."""
    flattered = [each for each in chosen if (own or not each.validation) and each.race.summary.candidates > 1]
    if not flattered:
        fresh = (
            on_fresh_runs(each.validation, each.name) if each.validation and not own else _on_own_runs(each)
            for each in chosen
        )
        return _distinct(list(fresh)), []
    entrants = _distinct(list(map(_on_own_runs, chosen)))
    fix = "; ".join(dict.fromkeys(map(_validate_command, flattered)))
    if only_fresh := [each.name for each in entrants if each.kind == "fresh"]:
        cause = f"{only_fresh[0]!r} has fresh runs only, and the runs of {flattered[0].name!r} favour it."
        raise InputError(f"{cause} " + ("Leave out --own." if own else f"First: {fix}"))
    return entrants, [] if own else [f"For figures on fresh runs, first: {fix}"]


def check_alike(first: Entrant, second: Entrant, *, accept_changed_target: bool) -> list[str]:
    """Raises InputError unless their costs mean the same. Returns a note on a change that is accepted."""
    one, other, both = first.race, second.race, f"{first.name!r} and {second.name!r}"
    if one.problem.replace(SET_ASIDE, "") != other.problem.replace(SET_ASIDE, ""):
        raise InputError(
            f"{first.name!r} is on {one.problem!r} and {second.name!r} on {other.problem!r}, so their costs "
            "cannot be compared. Name races of one problem."
        )
    if one.options.maximize != other.options.maximize:
        raise InputError(f"One of {both} maximises and the other minimises. Name races of one direction.")
    if not (change := _change(one, other)):
        return []
    if not accept_changed_target:
        raise InputError(
            f"{both} may not be on one problem: {change}. If their costs still mean the same, add "
            "--accept-changed-target (in Python: accept_changed_target=True)."
        )
    return [f"{both} are compared although {change}."]


def _change(one: StoredRace, other: StoredRace) -> str | None:
    if (one.parent_id or one.id) == (other.parent_id or other.id):
        return None
    if aside := [each.name for each in (one, other) if each.problem.endswith(SET_ASIDE)]:
        return f"{aside[0]!r} was set aside when its target changed"
    if one.fingerprint is None or other.fingerprint is None:
        return None
    parts = {part for part, _ in one.fingerprint.items() ^ other.fingerprint.items()}
    parts = {part for part in parts if not part.startswith("the values of ")}  # they belong to the space
    if set(map(instance_key, one.options.instances)) != set(map(instance_key, other.options.instances)):
        parts.discard("instance files")
    if "aos" in one.target["kind"]:  # the rest is the strategy: a problem's own code is in its name
        parts &= {"version"}
    return f"their targets differ in {', '.join(sorted(parts)[:5])}" if parts else None


def _winner(race: StoredRace) -> Record:
    (best,) = race.standings(1)
    if not (best["finished"] and best["survivor"]):
        reason = race.summary.stop_reason or "it has no results yet"
        raise InputError(f"The race {race.name!r} has no winner to compare: {reason}.")
    return best


def _candidate(race: StoredRace, standing: Record, name: str) -> Named:
    fresh = {label(each): each for each in validations(race) if each.summary.blocks}
    as_default = fresh.get(DEFAULT_LABEL) if standing["candidate"] == DEFAULT else None
    return Named(name, race, standing, fresh.get(str(standing["candidate"]), as_default))


def _on_own_runs(chosen: Named) -> Entrant:
    if not chosen.standing["runs"]:
        raise InputError(f"{chosen.name!r} has no runs to compare.")
    return entrant(chosen.race, chosen.standing, chosen.name)


def _distinct(entrants: list[Entrant]) -> list[Entrant]:
    return list({(each.race.id, each.standing["candidate"]): each for each in entrants}.values())


def _validate_command(chosen: Named) -> str:
    place = 1 if chosen.name.endswith(f"/{DEFAULT_LABEL}") else chosen.standing["place"]
    return chosen.race.command("validate", *(["--top", str(place)] if place > 1 else []))
