import psutil
import pytest
import sqlalchemy as sa

import frace
from tests.service.running import BEFORE_THE_GATE, race_folder
from tests.support import alive, sql, wait_until

GATED = {"file": "gated.toml", "eliminate": False}


def drivers(service):
    return psutil.Process(service.process.pid).children()


def made_once(name, db):
    runs = [(run["candidate"], run["block"]) for run in frace.runs(name, db=db)]
    return len(runs) == len(set(runs)) == 32 and frace.audit(name, db=db).ok


@pytest.mark.parametrize("kind", ["db", pytest.param("postgres_db", marks=pytest.mark.long)])
def test_accepted_races_go_on_after_a_kill_and_stopped_ones_stay_so(serve, tmp_path, kind, request):
    db, folder = request.getfixturevalue(kind), race_folder(tmp_path)
    options, token = ("--jobs", 1, "--folder", folder), "the-operators-token"
    service = serve(db, *options, FRACE_TOKEN=token)
    for name in ("first", "stopped", "second"):
        service.launch(**GATED, name=name)
    service.wait_for("first", stored_runs=BEFORE_THE_GATE)
    service.post("stopped", "stop")
    assert service.statuses() == {"first": "running", "stopped": "stopped", "second": "queued"}
    assert service.post("second", "resume").status_code == 409
    wait_until(lambda: len(drivers(service)) == 1)  # the child that read the file may still be ending
    family = psutil.Process(service.process.pid).children(recursive=True)
    shown = [str((each.cmdline(), each.environ())) for each in family]

    service.process.kill()
    wait_until(lambda: not any(alive(each.pid) for each in family))
    (folder / "gate").touch()
    service = serve(db, *options, FRACE_TOKEN=token)
    service.wait_for("second", status="finished")
    assert service.statuses() == {"first": "finished", "stopped": "stopped", "second": "finished"}
    assert made_once("first", db) and made_once("second", db)
    assert next(frace.runs("first", db=db))["details"] == {"env": []}
    wait_until(lambda: sql(db, "SELECT state FROM queue") == [("stopped",)])

    shown += [service.greeting, service.log.read_text(), service.client.get("api/races").text]
    secrets = [token] + ([sa.make_url(db).password] if kind == "postgres_db" else [])
    assert not [secret for secret in secrets if secret in "".join(shown)]


@pytest.mark.long
def test_races_share_the_cores_in_the_order_accepted(serve, db, tmp_path):
    folder = race_folder(tmp_path)
    service = serve(db, "--jobs", 3, "--folder", folder)
    for name, jobs in {"a": 1, "b": 1, "wide": 2, "narrow": 1}.items():
        service.launch(**GATED, name=name, jobs=jobs)
    service.wait_for("b", stored_runs=BEFORE_THE_GATE)
    assert list(service.statuses().values()) == ["running", "running", "queued", "queued"]
    wait_until(lambda: len(drivers(service)) == 2)
    service.post("a", "stop")
    service.wait_for("wide", status="running")
    assert service.statuses()["narrow"] == "queued"
    service.process.terminate()
    assert service.process.wait() == 130
    assert {race["status"] for race in frace.races(db=db)} == {"interrupted"}
    assert sql(db, "SELECT COUNT(*) FROM queue WHERE state = 'queued'") == [(3,)]


@pytest.mark.long
def test_a_second_service_stands_by_and_takes_over(serve, any_db, tmp_path):
    folder = race_folder(tmp_path)
    first = serve(any_db, "--jobs", 1, "--folder", folder)
    first.launch(**GATED, name="race")
    first.wait_for("race", stored_runs=BEFORE_THE_GATE)
    second = serve(any_db, "--jobs", 2, "--folder", folder)
    assert second.launch(**GATED, name="race")["status"] == "running"
    assert second.post("race", "stop").json()["status"] == "stopped"
    second.post("race", "resume")
    second.wait_for("race", status="running")
    wait_until(lambda: (len(drivers(first)), drivers(second)) == (1, []))
    first.process.kill()
    wait_until(lambda: drivers(second))
    (folder / "gate").touch()
    second.wait_for("race", status="finished")
    assert made_once("race", any_db)


@pytest.mark.long
def test_a_failed_race_stays_failed_and_a_killed_driver_is_replaced(serve, db, tmp_path):
    folder = race_folder(tmp_path)
    (folder / "broken").touch()
    service = serve(db, "--jobs", 1, "--folder", folder)
    service.launch(**GATED, name="failing")
    assert "out of order" in service.wait_for("failing", status="failed")["message"]
    service.process.kill()
    (folder / "broken").unlink()
    service = serve(db, "--jobs", 1, "--folder", folder)
    service.launch(**GATED, name="killed")
    service.wait_for("killed", stored_runs=BEFORE_THE_GATE)
    drivers(service)[0].kill()
    (folder / "gate").touch()
    service.wait_for("killed", status="finished")
    assert made_once("killed", db)
    assert service.statuses()["failing"] == "failed"
    assert service.post("failing", "resume").json()["message"] is None
    service.wait_for("failing", status="finished")


@pytest.mark.long
def test_a_queued_race_is_not_run_once_its_file_is_withdrawn(serve, db, tmp_path):
    service = serve(db, "--jobs", 1, "--folder", race_folder(tmp_path))
    service.launch(**GATED, name="race")
    service.wait_for("race", stored_runs=BEFORE_THE_GATE)
    service.process.kill()
    service = serve(db)
    assert "Unknown race file" in service.wait_for("race", status="failed")["message"]
    assert service.post("race", "resume").status_code == 403
