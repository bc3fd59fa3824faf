"""Fresh runs of a race's best candidates.

Each is stored as a race of one candidate under its parent, so it resumes and is audited like any other.
"""

from typing import Any

from frace.api.claims import OnChange
from frace.api.request import Parent, Request
from frace.api.running import Running
from frace.errors import InputError, Interrupted
from frace.options import Options, checked
from frace.results.validation import validation
from frace.space import Space
from frace.stored import StoredRace, find, opened
from frace.stored.definition import Definition
from frace.targets.function import AnyTarget
from frace_storage.location import Location
from frace_storage.queries import Record

RUNS = 50
INHERITED = (
    *("seed", "shuffle", "deterministic", "maximize", "timeout", "retries", "on_error"),
    *("objective", "cutoff", "penalty"),
)


def validate(
    name: str,
    *,
    db: Location = None,
    top: int = 1,
    runs: int | None = None,
    baselines: bool = True,
    target: AnyTarget | None = None,
    on_error: str | None = None,
    accept_changed_target: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> list[Record]:
    """Run the best `top` candidates, the default and the target's baselines on fresh seeds and instances.

    `runs` is a total per candidate: by default 50, or one per held-out instance if there are more.
    """
    if top < 1 or (runs is not None and runs < 1):
        raise InputError("top and runs must be at least 1.")
    running = Running(db, jobs, scheduler, progress, accept_changed_target)
    with opened(db) as database:
        race = finished_race(find(database, name))
        wanted = running.confirmed(race, target)
        chosen = race.standings(top)
        done = {child.name: child.options.max_runs or 0 for child in race.children()}
        options = fresh_options(race, wanted.definition) | ({"on_error": on_error} if on_error else {})
        again = race.command("validate")
    space = wanted.definition.space
    runs = runs or max(RUNS, len(wanted.definition.options.test_instances))
    entrants = [(str(each["candidate"]), each["params"], each["candidate"]) for each in chosen]
    if baselines:
        named = ({"default": space.start[0]} if space.start else {}) | wanted.target.baselines()
        entrants += [(label, params, None) for label, params in named.items()]
    for label, params, candidate in entrants:
        child = f"{race.name}/{label}"
        limit = checked(Options, options | {"max_runs": max(runs, done.get(child, 0))})
        only = Space({key: [value] for key, value in space.real(params).items()})
        definition = Definition(wanted.definition.target, only, limit)
        fresh = Request(child, wanted.target, definition, limit, Parent(race.id, candidate))
        try:
            running.launch(fresh, OnChange.REPLACE)
        except KeyboardInterrupt:
            raise Interrupted(f"Interrupted. To go on, with the same options: {again}") from None
    return validation(race.name, db=db)


def finished_race(race: StoredRace) -> StoredRace:
    if race.parent_id is not None:
        raise InputError(f"{race.name!r} is itself a validation. Name its race instead.")
    if race.status != "finished":
        raise InputError(f"The race is not finished. First: {race.command('resume')}")
    return race


def fresh_options(race: StoredRace, definition: Definition) -> dict[str, Any]:
    """For runs on blocks that the race has never seen, each with the full cutoff."""
    options = definition.options
    instances = options.test_instances or options.instances
    if options.deterministic and not options.test_instances:
        blocks = definition.blocks
        seen = {blocks[block].instance_number for block in range(1, race.summary.blocks + 1)}
        instances = [each for number, each in enumerate(instances, 1) if number not in seen]
        if not instances:
            raise InputError(
                "The target is deterministic and the race used every instance, so there is nothing fresh to "
                "run. Hold some instances out with test_instances."
            )
    inherited = {key: getattr(options, key) for key in INHERITED}
    uncapped = {"capping": False} if options.objective == "time" else {}
    return inherited | uncapped | {"instances": instances, "eliminate": False, "fresh_seeds": True}
