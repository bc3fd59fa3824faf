"""Running an ablation."""

from collections.abc import Mapping
from typing import Any

from frace.api.fresh import FreshRuns, finished_race
from frace.api.running import Running
from frace.errors import InputError
from frace.racing.records import Candidate
from frace.results.ablation import Ablation, described
from frace.results.walk import Leg, Walk
from frace.space import Space
from frace.stored import StoredRace, find, opened
from frace.targets.function import AnyTarget
from frace_storage.location import Location

FIRST_TEST = 5  # blocks, in a race that orders changes


def ablate(
    name: str,
    *,
    db: Location = None,
    start: Mapping[str, Any] | None = None,
    runs: int | None = None,
    target: AnyTarget | None = None,
    on_error: str | None = None,
    accept_changed_target: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Ablation:
    """Walk from the default, or from `start`, to the winner, the most useful change first.

    Each point gets `runs` fresh blocks: by default 50, or one per held-out instance if there are more.
    """
    if runs is not None and runs < 1:
        raise InputError("runs must be at least 1.")
    with opened(db) as database:
        race = finished_race(find(database, name))
        if not ((best := race.standings(1)[0])["finished"] and best["survivor"]):
            raise InputError(f"The race {race.name!r} has no winner to walk to.")
        if start is None and not race.definition.space.start:
            raise InputError(
                f"The race {race.name!r} has no default to walk from, since it was given no starting "
                "candidate. Name one with --start NAME=VALUE,NAME=VALUE (in Python: start={...})."
            )
        fresh = FreshRuns(
            race, Running(db, jobs, scheduler, progress, accept_changed_target), target, on_error
        )
        space = fresh.wanted.definition.space
        walk = Walk(race, _start(space, start, best["params"]))
        blocks = max(runs or fresh.runs, fresh.stored_runs(walk.ends.label))

        def run(leg: Leg) -> StoredRace:
            options = _options(fresh, leg) | {"max_runs": leg.runs(blocks)}
            return fresh.run(leg.label, space.listing(leg.candidates), options)

        with fresh.resumed_by("ablate"):
            walk.take(run)
        return described(walk)


def _start(space: Space, given: Mapping[str, Any] | None, winner: Candidate) -> Candidate:
    """What `given` leaves out is as in the default or, without one, as in the winner."""
    if given is None:
        return space.start[0]
    try:
        return space.checked(winner | (space.start[0] if space.start else {}) | space.named(given))
    except InputError as error:
        raise InputError(f"The ablation cannot start at {given!r:.200}. {error}") from None


def _options(fresh: FreshRuns, leg: Leg) -> dict[str, Any]:
    """Changes are chosen on other seeds than they are measured on, and never on held-out instances."""
    raced = fresh.wanted.definition.options
    if not leg.orders:
        return fresh.options | ({} if fresh.has_fresh_blocks else {"instances": raced.instances})
    racing = {"eliminate": True, "min_runs": FIRST_TEST, "shuffle": True, "seed": raced.seed ^ 1}
    return fresh.options | racing | raced.model_dump(include={"instances", "capping", "cutoff_digits"})
