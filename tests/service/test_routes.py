import math
from concurrent.futures import ThreadPoolExecutor

import pytest

import frace
from frace.service import limits
from tests.service.running import BEFORE_THE_GATE, RACE_FILE, SMALL
from tests.support import SPACE, noisy, outcome

NAME = "lab/<b>é & 100%2F?#/best"


@pytest.fixture(scope="module")
def finished(service):
    assert service.launch(**SMALL, name=NAME)["status"] in ("queued", "running")
    return service.wait_for(NAME, status="finished")


def test_a_launched_race_is_the_race_of_the_library(service, finished, home, db, instant):
    options = {key: SMALL[key] for key in ("min_runs", "max_runs")}
    result = frace.race(frace.AosTarget(**SMALL["aos"]), SMALL["space"], name=NAME, db=db, **options)
    assert outcome(NAME, home / "db") == outcome(NAME, db)
    assert (finished["runs"], finished["stop_reason"]) == (result.total_runs, result.stop_reason)
    assert finished in service.client.get("api/races").json()


def test_queries_give_the_answers_of_the_library(service, finished, home):
    db = home / "db"
    assert service.get(NAME.upper(), "best", top=2).json() == frace.best(NAME, db=db, top=2)
    assert service.get(NAME, "why/2").json() == frace.why(NAME, 2, db=db)
    assert service.get(NAME, "audit").json()["explanation"] == str(frace.audit(NAME, db=db))
    only = service.get(NAME, "runs", candidate=2).json()
    assert only == {"runs": list(frace.runs(NAME, db=db, candidate=2)), "next": None}


def test_pages_hold_every_run_once(service, finished, home):
    runs, after = [], 0
    while after is not None:
        page = service.get(NAME, "runs", after=after, limit=4).json()
        runs, after = runs + page["runs"], page["next"]
    assert len(runs) > 8
    assert runs == list(frace.runs(NAME, db=home / "db"))


def test_the_same_request_again_changes_nothing_and_another_is_refused(service, finished):
    assert service.launch(**SMALL, name=NAME) == finished
    assert service.post(NAME, "resume").json() == service.post(NAME, "stop").json() == finished
    other = service.client.post("api/races", json=SMALL | {"name": NAME, "seed": 1})
    assert (other.status_code, "seed was 0, now 1" in other.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"command": "true"}, "no field 'command'"),
        ({"instances": "somewhere/*"}, "no field 'instances'"),
        ({"db": "other.db"}, "no field 'db'"),
        ({"scheduler": "127.0.0.1:1"}, "no field 'scheduler'"),
        ({"aos": SMALL["aos"] | {"kind": "command"}}, "no field 'aos.kind'"),
        ({"aos": None}, "exactly one of"),
        ({"cmaes": {}}, "exactly one of"),
        ({"aos": SMALL["aos"] | {"selection": "dmob"}}, "Did you mean 'dmab'"),
        ({"aos": SMALL["aos"] | {"cap": limits.CAP + 1}}, "aos.cap"),
        ({"space": {"cap": [10**12]}}, "Unknown parameter 'cap'"),
        ({"space": {"window": [0]}}, "window is 0"),
        ({"space": {"window": []}}, "window"),
        ({"space": {"window": {"type": "integer", "low": 1, "high": 9}}}, "needs a budget"),
        ({"space": {"window": list(range(1, 401)), "scaling": list(range(400))}}, "160,000 candidates"),
        ({"space": {"window": list(range(1, 99))}, "max_runs": 99_999}, "too many"),
        ({"budget": limits.BUDGET + 1}, "budget"),
        ({"jobs": 3}, "has 2 in all"),
        ({"name": "a\nb"}, "printable"),
        ({"seed": 2**70}, "seed"),
        ({"seed": True}, "seed"),
    ],
)
def test_a_bad_launch_is_refused_and_stores_nothing(service, change, words):
    before = service.statuses().keys()
    response = service.client.post("api/races", json=SMALL | change)
    assert (response.status_code, words in response.json()["detail"]) == (422, True), response.text
    assert service.statuses().keys() == before


@pytest.mark.parametrize(
    ("action", "query"),
    [
        ("runs", {"limit": limits.PAGE + 1}),
        ("runs", {"after": 10**30}),
        ("runs", {"candidate": 10**30}),
        ("best", {"top": 0}),
        ("why/4", {}),
        ("why/x", {}),
        ("audit", {"rerun": limits.RERUNS + 1}),
    ],
)
def test_a_bad_query_is_refused(service, finished, action, query):
    assert service.get(NAME, action, **query).status_code == 422


def test_an_unknown_race_is_not_found(service, finished):
    response = service.get(NAME[:-1], "best")
    assert (response.status_code, "Did you mean" in response.json()["detail"]) == (404, True)


def test_only_the_files_listed_in_the_folder_can_be_launched(service, folder):
    (folder / "inner").mkdir()
    others = [folder.parent / "outer.toml", folder / "inner" / "inner.toml", folder / ".hidden.toml"]
    for path in others:
        path.write_text(RACE_FILE)
    assert service.client.get("api/catalog").json()["files"] == ["gated.toml"]
    for name in ["../outer.toml", "inner/inner.toml", ".hidden.toml", str(others[0]), "gated.py", ""]:
        assert "Unknown race file" in service.client.post("api/races", json={"file": name}).json()["detail"]


def test_a_race_with_another_target_shows_up_but_is_never_run(service, home, instant):
    mark = home / "ran"
    name = frace.register(frace.Command(f"touch {mark} {{x}}"), {"x": [1, 2]}, db=home / "db")
    assert service.statuses()[name] == "interrupted"
    assert service.post(name, "resume").status_code == 403
    assert service.get(name, "audit", rerun=1).status_code == 403
    assert service.get(name, "audit").json()["ok"]
    assert service.statuses()[name] == "interrupted"
    assert not mark.exists()


def test_an_infinite_cost_is_strict_json(service, home, instant):
    frace.race(lambda job: math.inf, {"x": [1]}, name="endless", db=home / "db")
    assert service.get("endless", "best").json()[0]["mean"] == "Infinity"


def test_a_race_that_runs_elsewhere_is_left_alone(service, home, instant):
    answers = []

    def target(job):
        if not answers:
            answers.extend([service.statuses()["elsewhere"], service.post("elsewhere", "stop").status_code])
        return noisy(job)

    frace.race(target, SPACE, name="elsewhere", db=home / "db")
    assert answers == ["running", 409]


def test_fifty_readers_get_no_errors_and_cost_a_live_race_no_runs(service, folder, home):
    name = service.launch(file="gated.toml", name="watched", jobs=1, max_runs=400, eliminate=False)["name"]
    service.wait_for(name, stored_runs=BEFORE_THE_GATE)

    def read(reader):
        codes = []
        for turn in range(4):
            codes.append(service.get(name, ["", "best", "runs", "why/1"][(reader + turn) % 4]).status_code)
            (folder / "gate").touch()
        return codes

    with ThreadPoolExecutor(50) as readers:
        assert {code for codes in readers.map(read, range(50)) for code in codes} == {200}
    assert service.wait_for(name, status="finished")["stored_runs"] == 1_600
    assert frace.audit(name, db=home / "db").ok


@pytest.mark.long
def test_a_file_race_of_the_command_line_can_be_resumed_extended_and_rerun(service, folder, home):
    from frace.files.racefile import read_race_file

    (folder / "gate").touch()
    setup = read_race_file(folder / "gated.toml")
    name = frace.register(setup.target, setup.space, db=home / "db", eliminate=False, **setup.options)
    service.post(name, "resume")
    service.wait_for(name, status="finished", runs=32)
    assert service.post(name, "resume", budget=99).status_code == 422
    assert service.post(name, "resume", max_runs=10).json()["status"] in ("queued", "running")
    service.wait_for(name, status="finished", runs=40)
    audit = service.get(name, "audit", rerun=3).json()
    assert (audit["ok"], audit["reruns"]) == (True, 3)


@pytest.mark.long
def test_budgets_and_the_cma_es(service):
    space = {"scaling": {"type": "real", "low": 0.01, "high": 10, "log": True}}
    tuned = service.launch(aos=SMALL["aos"], space=space, budget=200, jobs=1)["name"]
    assert 0 < service.wait_for(tuned, status="finished")["runs"] <= 200
    pytest.importorskip("modcma")
    plain = {name: levels[:1] for name, levels in frace.CmaesTarget().space().items() if name != "active"}
    cmaes = {"functions": [1, 2], "dimension": 2, "evaluations": 100}
    name = service.launch(cmaes=cmaes, space=plain, min_runs=2, max_runs=2, jobs=1)["name"]
    assert service.wait_for(name, status="finished")["runs"] == 4
