"""Programs that are stopped, and the seconds that they are charged."""

import os
import subprocess
import sys

import pytest

from frace.targets import Job, limits
from frace.targets.base import TimedOutError
from frace.targets.command import Command
from tests.support import alive, wait_until

JOB = Job({}, None, 1, 1)
SPIN = "while :; do :; done"
BURN = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.1: pass'"


def shell(script, folder, cost="last-line"):
    return Command(["sh", "-c", script], cost, folder)


def assert_all_end(folder, count):
    pids = list(map(int, (folder / "pids").read_text().split()))
    assert len(pids) == count
    wait_until(lambda: not any(map(alive, pids)), 10)


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_a_timeout_kills_the_group_and_those_that_left_it(tmp_path, monkeypatch, has_pidfd):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    script = "exec >pids 2>&-; (sleep 600 & echo $!); setsid sleep 600 & echo $! $$; wait"
    with pytest.raises(TimedOutError):
        shell(script, tmp_path).run(JOB, 0.4)
    assert_all_end(tmp_path, 3)
    assert shell("echo 3", tmp_path).run(JOB, 60) == 3


def test_wall_time_stops_at_the_cutoff_and_an_own_cost_does_not(tmp_path):
    job = JOB._replace(cutoff=0.05)
    assert 0.05 <= shell("sleep 600", tmp_path, "time").run(job, 0.05) < 60
    assert shell("sleep 0.1; echo 0.01", tmp_path)(job) == 0.01
    with pytest.raises(TimedOutError):
        shell("sleep 600", tmp_path, "time").run(JOB._replace(cutoff=60), 0.05)


def test_cpu_time_counts_children_and_not_waiting(tmp_path):
    assert 0.2 <= shell(f"{BURN} & {BURN}; wait", tmp_path, "cpu")(JOB) < 0.4
    assert shell("sleep 0.3", tmp_path, "cpu")(JOB._replace(cutoff=0.1)) < 0.1


def test_cpu_time_limits_the_whole_tree(tmp_path):
    script = f"({SPIN}) & echo $! >>pids; setsid sh -c '{SPIN}' & echo $! >>pids; wait"
    assert 0.1 <= shell(script, tmp_path, "cpu")(JOB._replace(cutoff=0.1)) < 2
    assert_all_end(tmp_path, 2)


def test_a_run_that_hangs_ends_under_a_cpu_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
    assert shell("sleep 600", tmp_path, "cpu")(JOB._replace(cutoff=0.2)) == 0.2


AS_A_WORKER = """
import ctypes, sys
from frace.targets import Job
from frace.targets.command import Command

ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)
for script, cost, cutoff in zip(sys.argv[1:], ["time", "cpu", "cpu"], [60, 60, 0.1]):
    print(Command(["sh", "-c", script], cost)(Job({}, None, 1, 1, cutoff=cutoff)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to a worker")
def test_a_run_answers_for_its_own_daemons_only(tmp_path):
    server = "setsid sleep 600 >&- 2>&- & echo $! > server"
    finished = f"(setsid {BURN} &) | cat"
    running = f"(setsid sh -c 'echo $$ > pids; {SPIN}' &); sleep 600"
    arguments = [sys.executable, "-c", AS_A_WORKER, server, finished, running]
    _, counted, limited = map(float, subprocess.check_output(arguments, cwd=tmp_path).split())
    pid = int((tmp_path / "server").read_text())
    assert alive(pid)
    os.kill(pid, 9)
    assert counted >= 0.08
    assert limited >= 0.1
    assert_all_end(tmp_path, 1)
