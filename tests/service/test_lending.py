import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import frace
from frace.service.lending import Lender
from frace.service.models import Ask, Tell
from frace_storage import Database
from tests.support import outcome

SPACE = {"heat": {"type": "real", "low": 20, "high": 90}, "lid": ["on", "off"]}


def measure(params):
    return (params["heat"] - 60) ** 2 + (params["lid"] == "off")


def test_many_clients_share_the_jobs_and_get_the_race_of_one(service, home, db):
    options = {"name": "oven", "budget": 40, "deterministic": True, "width": 8}
    assert service.launch(space=SPACE, **options)["status"] == "waiting"

    def client(_):
        made = []
        while not (asked := service.post("oven", "ask").json())["finished"]:
            for job in asked["jobs"]:
                made.append(job["job"])
                assert service.post("oven", "tell", job=job["job"], cost=measure(job["params"])).is_success
            time.sleep(0 if asked["jobs"] else 0.05)
        return made

    with ThreadPoolExecutor(6) as clients:
        made = [job for each in clients.map(client, range(6)) for job in each]
    assert len(made) == len(set(made)) == service.wait_for("oven", status="finished")["runs"]
    with frace.open_race(SPACE, db=db, **options) as race:
        while job := race.ask():
            race.tell(job, measure(job.params))
    assert outcome("oven", home / "db") == outcome("oven", db)
    assert service.post("oven", "validate").status_code == 409
    assert service.post("oven", "resume", budget=60).json()["status"] == "waiting"
    assert service.post("oven", "ask").json()["jobs"]


def test_a_loan_outlasts_its_lender_until_it_runs_out(any_db):
    frace.open_race({"x": [1, 2, 3]}, deterministic=True, name="race", db=any_db).close()

    def asked(lender, **wanted):
        return [job["job"] for job in lender.ask(Ask(**wanted))["jobs"]]

    with Database(any_db) as database:
        with closing(Lender(database, str(any_db), "race")) as first:
            assert (asked(first), asked(first, lease=0), asked(first, lease="2h")) == ([1], [2], [2])
        with closing(Lender(database, str(any_db), "race")) as second:
            assert (asked(second, count=5), asked(second)) == ([3], [])
            assert second.tell(Tell(job=1, cost="failed")) == {"finished": False, "again": True}
            assert asked(second) == [1]
            assert [second.tell(Tell(job=job, cost=job))["finished"] for job in (3, 2, 1)][-1]
    assert all(run["seconds"] > 0 for run in frace.runs("race", db=any_db) if run["status"] == "ok")


def test_bad_tellings_and_spaces_are_refused(service):
    rules = {"space": {"x": [1, 2], "y": {"values": [1, 2], "when": "x == 1"}}, "forbidden": ["y == 2"]}
    assert service.launch(**rules, name="told")["candidates"] == 2
    assert service.post("told", "tell", job=1, cost=5).is_success
    assert service.post("told", "tell", job=1, cost=5).is_success
    for body in ({"job": 1, "cost": 6}, {"job": 10**9, "cost": 1}, {"job": 2, "cost": "soon"}, {"job": 2}):
        assert service.post("told", "tell", **body).status_code == 422
    assert service.launch(**rules, name="told")["status"] == "waiting"
    for body in ({"space": SPACE}, rules | {"forbidden": ["open('x')"]}, {"space": {"x": [[1]]}}):
        assert service.client.post("api/races", json=body).status_code == 422


def test_a_clients_instances_are_never_read_as_files(service, home, tmp_path):
    (file := tmp_path / "private.txt").write_text("private")
    service.launch(space={"x": [1, 2]}, instances=[str(file)], name="words")
    assert service.post("words", "ask").json()["jobs"][0]["instance"] == str(file)
    assert frace.load("words", db=home / "db").events[0]["detail"]["fingerprint"] == {}
