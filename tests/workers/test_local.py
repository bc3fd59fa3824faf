import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest

import frace
from frace.targets.function import FunctionTarget
from frace.workers.start import count, run_each, start
from tests.support import ROOT, alive, wait_until
from tests.workers.cluster_targets import Gated
from tests.workers.local_targets import obey, slow_to_start


def run_as_batch(instances, timeout=None, function=obey, cost=None, cutoff=None):
    """The attempts of one batch, with the jobs that are handed back run again."""
    made, jobs = {}, [frace.Job({}, instance, 1, 1, cutoff=cutoff) for instance in instances]
    with closing(start(FunctionTarget(function, cost=cost), timeout, jobs=1)) as workers:
        while left := [index for index in range(len(jobs)) if index not in made]:
            answer = workers.submit([jobs[index] for index in left]).result(60)
            made |= {index: attempt for index, attempt in zip(left, answer, strict=True) if attempt}
    return [made[index] for index in range(len(jobs))]


def test_each_failure_in_a_batch_is_blamed_on_its_own_run():
    failures = {
        "segfault": "SIGSEGV",
        "exit": "SystemExit: 3",
        "raise": "KeyError",
        "prompt": "EOFError",
        "fork and crash": "exit status 5",
        ("return", None): "returned None, not a number",
        ("return", "1.5"): "not a number",
        ("return", float("nan")): "NaN",
        ("return", frace.Outcome(1, seconds=-1)): "seconds are -1",
    }
    made = run_as_batch([each for instance in failures for each in ("fine", instance)])
    assert [attempt[:2] for attempt in made[::2]] == [("ok", 1.0)] * len(failures)
    for attempt, expected in zip(made[1::2], failures.values(), strict=True):
        assert attempt.status == "failed"
        assert expected in attempt.message
        assert len(attempt.message.encode()) < 11_000


def test_numpy_values_forks_and_orphans_are_fine():
    outcome = frace.Outcome(np.array([2], "f4"), {"steps": np.int64(3), "loss": [np.nan, "NaN"]}, seconds=7)
    made = run_as_batch([("return", outcome), "fork and return", "orphan", "zombies"])
    assert made[0] == ("ok", 2.0, 7.0, None, '{"steps": 3, "loss": [null, "NaN"]}')
    assert [attempt.cost for attempt in made[1:]] == [1, 1, 0]


def test_a_timeout_or_a_crash_kills_the_whole_tree_of_that_run_alone(tmp_path):
    pids = tmp_path / "pids"
    instances = ["fine", ("spawn", pids, "hang"), "fine", ("spawn", pids, "die"), "fine", "hold the GIL"]
    made = run_as_batch(instances, timeout=1)
    assert [attempt.status for attempt in made] == ["ok", "timeout", "ok", "failed", "ok", "timeout"]
    assert len(pids.read_text().split()) == 6
    wait_until(lambda: not any(alive(int(pid)) for pid in pids.read_text().split()), 10)


def test_a_run_does_not_pay_for_the_start_up_that_a_timeout_forced_on_it():
    made = run_as_batch([0, 60, 0.5], timeout=0.8, function=slow_to_start)
    assert [attempt.status for attempt in made] == ["ok", "timeout", "ok"]


def test_a_timed_function_keeps_its_worker_unless_it_cannot_be_interrupted():
    instances = ["pid", "sleep", "pid", "sleep", "hold the GIL", "pid"]
    first, slept, second, _, held, third = run_as_batch(instances, cost="time", cutoff=0.3)
    assert slept.status == held.status == "ok"
    assert min(slept.cost, held.cost) >= 0.3
    assert first.details == second.details != third.details


def test_cpu_time_stops_compiled_code_and_a_run_that_only_waits(monkeypatch):
    monkeypatch.setattr("frace.targets.limits.IDLE_SECONDS", 0)
    made = run_as_batch(["fine", "hold the GIL", "fine", "sleep"], cost="cpu", cutoff=0.1)
    assert [attempt.cost >= 0.1 for attempt in made] == [False, True, False, True]


def test_a_start_up_is_no_part_of_a_measured_time():
    assert run_as_batch([0], function=slow_to_start, cost="time", cutoff=0.3)[0].cost < 0.3


def test_wall_time_is_measured_with_a_core_for_each_run():
    with closing(start(FunctionTarget(obey, cost="time"), None, jobs=count(None) + 1)) as workers:
        assert workers.slots() == workers.expected_slots() == count(None)


def test_a_worker_with_another_version_of_the_target_is_refused(monkeypatch):
    workers = start(Gated("none"), None, jobs=1)
    monkeypatch.setenv("VERSION", "2")  # too late for the driver's fingerprint
    with pytest.raises(frace.FraceError, match="another version of the target, which differs in version"):
        run_each(workers, [frace.Job({}, None, 1, 1)])


def test_a_target_that_asks_for_it_runs_in_the_caller():
    class Near(FunctionTarget):
        runs_in_caller = True

    lock = threading.Lock()
    target = Near(lambda job: lock.locked() + threading.get_ident())
    (made,) = run_each(start(target, None, jobs=1), [frace.Job({}, None, 1, 1)])
    assert made.cost == threading.get_ident()


def test_few_open_files_mean_fewer_slots_and_a_killed_driver_leaves_no_warning():
    script = """
import multiprocessing, os, resource, signal, joblib, frace
from frace.targets.function import FunctionTarget
from frace.workers.start import start

kept = []

def cost(job):
    kept.append((multiprocessing.get_context("spawn").Lock(), multiprocessing.get_context("loky").Lock()))
    return 1

resource.setrlimit(resource.RLIMIT_NOFILE, (20, 48))
workers = start(FunctionTarget(cost), None, jobs=100)
futures = [workers.submit([frace.Job({}, None, 1, 1)]) for _ in range(100)]
print(workers.slots(), sum(future.result()[0].cost for future in futures), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=90
    )
    slots, total = ended.stdout.split()
    assert 1 < int(slots) < 5
    assert total == "100.0"
    (notice,) = ended.stderr.splitlines()
    assert "ulimit -n" in notice
