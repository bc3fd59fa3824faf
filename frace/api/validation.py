"""Fresh runs of a race's best candidates.

Each is stored as a race of one candidate under its parent, so it resumes and is audited like any other.
"""

from typing import Any

from frace.api.claims import set_aside
from frace.api.fresh import FreshRuns, finished_race
from frace.api.running import Running
from frace.errors import InputError
from frace.results.entrants import outdated
from frace.results.validation import DEFAULT_LABEL, validation
from frace.space import Space
from frace.stored import find, opened
from frace.targets.function import AnyTarget
from frace_storage.location import Location
from frace_storage.queries import Record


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
    with opened(db) as database:
        race = finished_race(find(database, name))
        for child in outdated(race):
            set_aside(child)
        fresh = FreshRuns(
            race, Running(db, jobs, scheduler, progress, accept_changed_target), target, on_error
        )
        if not fresh.has_fresh_blocks:
            raise InputError(
                "The target is deterministic and the race used every instance, so there is nothing fresh to "
                "run. Hold some instances out with test_instances."
            )
        space, options = fresh.wanted.definition.space, fresh.options | {"max_runs": runs or fresh.runs}
        entrants = [
            (str(each["candidate"]), each["params"], each["candidate"]) for each in race.standings(top)
        ]
        if baselines:
            named = ({DEFAULT_LABEL: space.start[0]} if space.start else {}) | fresh.wanted.target.baselines()
            entrants += [(label, params, None) for label, params in named.items()]
        with fresh.resumed_by("validate"):
            for label, params, candidate in entrants:
                only = Space({key: [value] for key, value in space.real(params).items()})
                fresh.run(label, only, options, candidate)
    return validation(race.name, db=db)
