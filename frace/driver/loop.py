"""The loop itself."""

from collections.abc import Callable
from contextlib import closing

from frace.driver.dispatcher import Dispatcher, tasks
from frace.driver.recorder import Recorder
from frace.driver.signals import deferred_signals
from frace.driver.state import RaceState
from frace.targets import Job
from frace.workers import Workers
from frace.workers.execution import Report
from frace_storage.writer import Changes, Writer


def drive(
    state: RaceState, recorder: Recorder, writer: Writer, workers: Workers, tick: Callable[[], object]
) -> tuple[Job, Report] | None:
    """Race until the end, a signal or a failure that the race cannot pass. Returns that failure."""
    dispatcher, failure = Dispatcher(state, workers), None
    with deferred_signals() as stopping, closing(workers):

        def commit(changes: Changes) -> None:
            writer.commit(changes, give_up=stopping)

        try:
            while state.needed and not stopping() and not (failure := dispatcher.blocking_failure()):
                dispatcher.fill()
                recorder.save_if_due(commit)  # while the workers are busy
                tick()
                results = dispatcher.collect()
                if stopping():  # a scheduler's signal reaches the runs too, and that is not their failure
                    results = [result for result in results if result[1][0] != "failed"]
                recorder.add_runs(results)
        finally:
            recorder.save(commit, "failed" if failure else "unfinished" if state.needed else "finished")
    return failure and (Job(*tasks(state, [failure[0]])[0]), failure[1])
