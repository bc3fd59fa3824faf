import gc
import os
import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from distributed import Client, LocalCluster

import frace
from frace.targets.function import FunctionTarget
from frace.workers import cluster as cluster_module
from frace.workers.start import start
from tests.support import ROOT, alive, outcome, wait_until
from tests.workers.cluster_targets import Gated, noisy, troubled
from tests.workers.dask_cluster import Cluster, kill
from tests.workers.test_packing import check_script

SPACE = {"x": list(range(8))}
OPTIONS = {"name": "race", "min_runs": 4, "max_runs": 12}

# The scheduler and its worker are slow to start, so the tests that share them stay in one process.
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("dask"))) as cluster:
        cluster.add_worker(2)
        yield cluster


@pytest.fixture
def empty_cluster(tmp_path):
    with closing(Cluster(tmp_path)) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return record(frace.race(noisy, SPACE, db=tmp_path_factory.mktemp("local") / "db", jobs=1, **OPTIONS))


def record(result):
    return outcome(result.name, result.db)


def living(folder):
    return [file for file in folder.iterdir() if alive(int(file.name))]


def test_a_race_begun_locally_ends_on_a_cluster_with_the_same_record(shared_cluster, local, tmp_path):
    db = tmp_path / "db"
    frace.race(noisy, SPACE, db=db, jobs=1, **OPTIONS | {"max_runs": 4})
    result = frace.resume("race", db=db, max_runs=12, scheduler=shared_cluster.address)
    assert result.blocks > 4
    assert record(result) == local
    assert frace.audit("race", db=db).ok


def test_a_dask_worker_finds_what_the_caller_has_set_up(shared_cluster, tmp_path):
    check_script(tmp_path, shared_cluster.address)


def test_an_adaptive_cluster_grows_from_nothing():
    options = {"n_workers": 0, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="50ms")
        with closing(start(FunctionTarget(noisy), None, scheduler=cluster)) as workers:
            assert workers.expected_slots() == 2
            wait_until(lambda: workers.slots() == 2)
            assert workers.submit([frace.Job({"x": 1}, None, 1, 1)]).result()[0].status == "ok"
        wait_until(lambda: not cluster.scheduler.tasks)


def test_timeouts_and_crashes_are_blamed_on_their_runs(shared_cluster, tmp_path):
    pids = tmp_path / "pids"
    pids.mkdir()
    options = {"instances": [str(pids)], "max_runs": 1, "eliminate": False, "on_error": "worst", "timeout": 1}
    with Client(shared_cluster.address, set_as_default=False) as client:
        space = {"x": ["fine", "hang", "crash"]}
        result = frace.race(troubled, space, db=tmp_path / "db", scheduler=client, **options)
        assert result.to_frame()["status"].tolist() == ["ok", "timeout", "failed"]
        assert len(list(pids.iterdir())) == 2
        assert not living(pids)
        # The user's client stays open, and the race leaves nothing behind.
        wait_until(lambda: not any(client.has_what().values()))
        (worker,) = client.run(os.getpid).values()
        wait_until(lambda: not slot_processes(worker))


def slot_processes(worker):
    try:
        return [each for each in psutil.Process(worker).children() if "tracker" not in str(each.cmdline())]
    except psutil.NoSuchProcess:
        return True  # one has just ended; look again


def test_no_run_outlives_a_killed_driver(shared_cluster, tmp_path):
    pids = tmp_path / "pids"
    pids.mkdir()
    script = (
        "import frace, sys; from tests.workers.cluster_targets import troubled\n"
        "_, pids, db, address = sys.argv\n"
        "frace.race(troubled, {'x': ['hang']}, instances=[pids], db=db, scheduler=address)"
    )
    command = [sys.executable, "-c", script, pids, tmp_path / "db", shared_cluster.address]
    with subprocess.Popen(command, cwd=ROOT) as driver:
        try:
            wait_until(lambda: len(living(pids)) == 4)
        finally:
            driver.kill()
    wait_until(lambda: not living(pids))


def test_the_target_travels_once_to_a_worker(shared_cluster, monkeypatch):
    target, sizes, submit = Gated("x" * 100_000, first=9), [], Client.submit

    def measured(client, function, *arguments, **keywords):
        sizes.append(len(pickle.dumps(arguments)))
        return submit(client, function, *arguments, **keywords)

    monkeypatch.setattr(Client, "submit", measured)
    with closing(start(target, None, scheduler=shared_cluster.address)) as workers:
        wait_until(lambda: workers.slots() == 2)
        for seed in range(3):
            assert workers.submit([({"x": 1}, None, seed, 1)]).result()[0][0] == "ok"
    assert [size > 100_000 for size in sizes] == [True, False, False, False]


def test_workers_may_join_die_or_be_refused_in_mid_race(empty_cluster, local, tmp_path, caplog):
    db, gate = tmp_path / "db", tmp_path / "gate"
    with ThreadPoolExecutor() as threads, closing(empty_cluster):
        race = threads.submit(
            frace.race, Gated(str(gate)), SPACE, db=db, scheduler=empty_cluster.address, **OPTIONS
        )
        wait_until(lambda: "has no workers" in caplog.text)
        first = empty_cluster.add_worker(1, "--no-nanny", WORKER="first")
        wait_until((tmp_path / "gate-first").exists)
        empty_cluster.add_worker(1, "--no-nanny", WORKER="other", VERSION="2")
        empty_cluster.add_worker(1, "--no-nanny", WORKER="second")
        wait_until(lambda: (tmp_path / "gate-second").exists() and "another version" in caplog.text)
        kill(first)
        gate.touch()
        result = race.result(120)
    assert record(result) == local
    runs = list(frace.runs("race", db=db))
    assert {run["status"] for run in runs} == {"ok"}
    assert {run["details"]["worker"] for run in runs} == {"first", "second"}


def test_a_cluster_with_only_another_version_stops_the_race(shared_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(Gated, "fingerprint", staticmethod({"version": "2"}.copy))
    with pytest.raises(frace.FraceError, match=r"No worker .* another version of the target"):
        frace.race(Gated("none"), SPACE, db=tmp_path / "db", scheduler=shared_cluster.address, **OPTIONS)
    assert not list(frace.runs("race", db=tmp_path / "db"))


def test_a_lost_scheduler_stops_the_race_and_loses_nothing(empty_cluster, local, tmp_path):
    db, gate = tmp_path / "db", tmp_path / "gate"
    empty_cluster.add_worker(1, "--no-nanny", WORKER="only")
    with ThreadPoolExecutor() as threads, closing(empty_cluster):
        race = threads.submit(
            frace.race, Gated(str(gate)), SPACE, db=db, scheduler=empty_cluster.address, **OPTIONS
        )
        wait_until((tmp_path / "gate-only").exists)
        kill(empty_cluster.scheduler)
        with pytest.raises(frace.FraceError, match="was lost"):
            race.result(120)
    assert frace.load("race", db=db).stored_runs > 0
    gate.touch()
    assert record(frace.resume("race", db=db, target=Gated(str(gate)), jobs=1)) == local


def test_an_unreachable_scheduler_is_named_before_anything_is_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(frace.FraceError, match=f"No Dask scheduler answered at {address}"):
            frace.race(noisy, SPACE, db=tmp_path / "db", scheduler=address)
    assert not (tmp_path / "db").exists()


@pytest.mark.parametrize("scheduler", ["", 8786, "pigeon://127.0.0.1:1", "127.0.0.1:port"])
def test_what_is_no_address_is_refused(scheduler, tmp_path):
    with pytest.raises(frace.InputError, match="tcp://host:8786"):
        frace.race(noisy, SPACE, db=tmp_path / "db", scheduler=scheduler)


def test_closing_with_runs_in_flight_logs_no_error(shared_cluster, tmp_path, caplog):
    with closing(start(Gated(str(tmp_path / "gate"), 1), None, scheduler=shared_cluster.address)) as workers:
        wait_until(workers.slots)
        workers.submit([({"x": 1}, None, 1, 1)])
        wait_until(lambda: list(tmp_path.glob("gate-*")))
    del workers
    gc.collect()  # asyncio reports a forgotten task's exception only now
    assert [record.getMessage() for record in caplog.records if record.name == "asyncio"] == []
