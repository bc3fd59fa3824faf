"""Fresh runs of a race's best candidates.

Each is stored as a race of one candidate under its parent, so it resumes and is audited like any other.
"""

from typing import Any

from frace.api.changes import changed_target
from frace.api.request import Request
from frace.api.running import Running
from frace.database import command_line, opened
from frace.definition import Definition
from frace.driver.state import RaceState
from frace.errors import InputError, Interrupted
from frace.options import Options, checked
from frace.results.history import current_options, current_target, read
from frace.results.validation import validation
from frace.space import Space
from frace.targets import restore, stored_form
from frace.targets.function import AnyTarget, as_target, stop_if_loading_script
from frace_storage import queries
from frace_storage.location import Location
from frace_storage.queries import Record

RUNS = 50
INHERITED = ("seed", "shuffle", "deterministic", "maximize", "timeout", "retries", "on_error")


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
    """Run the best `top` candidates and the target's baselines on fresh seeds and held-out instances.

    `runs` is a total per candidate: by default 50, or one per held-out instance if there are more.
    """
    stop_if_loading_script()
    if top < 1 or (runs is not None and runs < 1):
        raise InputError("top and runs must be at least 1.")
    running = Running(db, jobs, scheduler, progress, accept_changed_target)
    with opened(db) as database:
        race, events = read(database, name)
        again = command_line(database, "validate", race["name"])
        if race["parent_id"] is not None:
            raise InputError(f"{race['name']!r} is itself a validation. Validate its race instead.")
        if race["status"] != "finished":
            raise InputError(
                f"The race is not finished. First: {command_line(database, 'resume', race['name'])}"
            )
        with database.read() as connection:
            chosen = queries.best(connection, race["name"], top)
            done = {
                each["name"]: current_options(each, queries.events(connection, each["id"]))["max_runs"]
                for each in queries.children(connection, race["id"])
            }
    tuned = restore(current_target(race, events)[0]) if target is None else as_target(target)
    changed_target(tuned, race, events, accept_changed_target)
    options = _fresh_options(race, events) | ({"on_error": on_error} if on_error else {})
    runs = runs or max(RUNS, len(options["instances"]) if race["options"]["test_instances"] else 0)
    entrants = [(str(each["candidate"]), each["params"], each["candidate"]) for each in chosen]
    if baselines:
        entrants += [(label, params, None) for label, params in tuned.baselines().items()]
    for label, params, candidate in entrants:
        child = f"{race['name']}/{label}"
        space = Space({key: [value] for key, value in params.items()})
        limit = checked(Options, options | {"max_runs": max(runs, done.get(child, 0))})
        state = RaceState(Definition(stored_form(tuned), space, limit))
        try:
            running.launch(Request(child, tuned, state, (race["id"], candidate)))
        except KeyboardInterrupt:
            raise Interrupted(f"Interrupted. To go on, with the same options: {again}") from None
    return validation(race["name"], db=db)


def _fresh_options(race: Record, events: list[Record]) -> dict[str, Any]:
    options = current_options(race, events)
    instances = options["test_instances"] or options["instances"]
    if options["deterministic"] and not options["test_instances"]:
        blocks = Definition.from_stored(race).blocks()
        seen = {blocks[block].instance_number for block in range(1, race["blocks"] + 1)}
        instances = [each for number, each in enumerate(instances, 1) if number not in seen]
        if not instances:
            raise InputError(
                "The target is deterministic and the race used every instance, so there is nothing fresh to "
                "run. Hold some instances out with test_instances."
            )
    inherited = {key: options[key] for key in INHERITED}
    return inherited | {"instances": instances, "eliminate": False, "fresh_seeds": True}
