"""The loop itself."""

from collections.abc import Callable
from contextlib import closing

from frace.driver.dispatcher import Dispatcher
from frace.driver.race import OpenRace
from frace.driver.signals import deferred_signals
from frace.garbage import rarely_collected


@rarely_collected()
def drive(race: OpenRace, dispatcher: Dispatcher, tick: Callable[[], object]) -> None:
    """Race until the end, a signal or a failure that the race cannot pass."""
    with deferred_signals() as stopping, closing(dispatcher):
        race.give_up = stopping
        try:
            while not (race.finished or race.failure or stopping()):
                dispatcher.fill()
                race.commit_if_due()  # while the workers are busy
                tick()
                results = dispatcher.collect()
                if stopping():  # a scheduler's signal reaches the runs too, and that is not their failure
                    results = [(job, attempt) for job, attempt in results if attempt.status != "failed"]
                race.tell(results)
        finally:
            race.commit(whole=True)
