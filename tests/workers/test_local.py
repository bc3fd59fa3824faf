import ctypes
import os
import subprocess
import sys
import threading
import time

import cloudpickle
import numpy as np
import pytest

import frace
from frace.targets.function import FunctionTarget
from frace.workers.execution import Assignment
from frace.workers.local import LocalWorkers
from frace.workers.start import run_each, start
from tests.support import alive, noisy, wait_until


def obey(job):
    """Does what its instance says."""
    match job.instance:
        case "segfault":
            ctypes.string_at(0)
        case "exit":
            sys.exit(3)
        case "hard exit":
            os._exit(4)
        case "raise":
            raise KeyError("nul\0 \udc80" + "x" * 100_000)
        case "prompt":
            input()
        case "fork and return":
            os.fork()
        case "fork and crash":
            if not os.fork():
                time.sleep(60)
            os._exit(5)
        case "hold the GIL":
            return 9**9**9
        case "numpy":
            return frace.Outcome(np.float32(2), {"steps": np.int64(3)})
        case ["return", value]:
            return value
        case ["spawn", path]:
            # A child, one in a process group of its own, and a daemon whose parent is gone.
            script = f"sleep 60 & echo $! >> {path}"
            subprocess.run(["sh", "-c", script], check=True)
            subprocess.run(["sh", "-c", script], check=True, process_group=0)
            subprocess.run(["sh", "-c", script], check=True, start_new_session=True)
            time.sleep(60)
    return 1


def task(instance):
    return ({}, instance, 1, 1, 1, 1)


def run_as_batch(instances, timeout=None):
    """The reports of one batch, with the tasks that are handed back run again."""
    workers, reports = start(FunctionTarget(obey), timeout, jobs=1), {}
    try:
        while left := [index for index in range(len(instances)) if index not in reports]:
            answer = workers.submit([task(instances[index]) for index in left]).result(60)
            reports |= {index: report for index, report in zip(left, answer, strict=True) if report}
    finally:
        workers.close()
    return [reports[index] for index in range(len(instances))]


def test_each_failure_in_a_batch_is_blamed_on_its_own_run():
    failures = {
        "segfault": "SIGSEGV",
        "exit": "SystemExit: 3",
        "hard exit": "exit status 4",
        "raise": "KeyError",
        "prompt": "EOFError",
        "fork and crash": "exit status 5",
        ("return", None): "returned None, not a number",
        ("return", "1.5"): "not a number",
        ("return", float("nan")): "NaN",
    }
    reports = run_as_batch([each for instance in failures for each in ("fine", instance)])
    assert [report[:2] for report in reports[::2]] == [("ok", 1.0)] * len(failures)
    for (status, _, _, message, _), expected in zip(reports[1::2], failures.values(), strict=True):
        assert status == "failed"
        assert expected in message
        assert len(message.encode()) < 11_000


def test_numpy_values_and_forks_are_fine():
    reports = run_as_batch(["numpy", "fork and return", "fine"])
    assert [(report[1], report[4]) for report in reports] == [(2.0, '{"steps": 3}'), (1.0, None), (1.0, None)]


def test_a_timeout_kills_the_whole_tree_of_that_run_alone(tmp_path):
    pids = tmp_path / "pids"
    reports = run_as_batch(["fine", ("spawn", pids), "hold the GIL", "fine"], timeout=1)
    assert [report[0] for report in reports] == ["ok", "timeout", "timeout", "ok"]
    assert len(pids.read_text().split()) == 3
    wait_until(lambda: not any(alive(int(pid)) for pid in pids.read_text().split()), 10)


def test_a_worker_with_another_version_of_the_target_is_refused():
    workers = LocalWorkers(Assignment(cloudpickle.dumps(FunctionTarget(noisy)), "other", None), 1)
    with pytest.raises(frace.FraceError, match="another version of the target"):
        run_each(workers, [task(None)])


def test_a_target_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(frace.InputError, match="cannot be sent"):
        start(FunctionTarget(lambda job: lock.locked()), None)
