import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import frace
from frace.api.changes import AMENDABLE
from frace.options import Options
from frace.service import limits
from frace.service.models import Launch, Resume
from frace.stored import opened
from frace_storage import queries, queue
from tests.service.running import BEFORE_THE_GATE, RACE_FILE, SMALL
from tests.support import SPACE, cli, noisy, outcome, wait_until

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


def test_the_csv_is_that_of_the_command_line(service, finished, home):
    answer, written = service.get(NAME, "runs.csv"), cli("runs", NAME, "--format", "csv", "--db", home / "db")
    assert answer.headers["content-type"] == "text/csv; charset=utf-8"
    assert answer.text == written.stdout
    assert answer.text.count("\n") == finished["stored_runs"] + 1


def test_the_same_request_again_changes_nothing_and_another_is_refused(service, finished):
    assert service.launch(**SMALL, name=NAME) == finished
    assert service.post(NAME, "resume").json() == service.post(NAME, "stop").json() == finished
    other = service.client.post("api/races", json=SMALL | {"name": NAME, "seed": 1})
    assert other.status_code == 409
    assert f"The name {NAME!r} is taken" in other.text.replace("\\u00e9", "é")
    assert "seed was 0, now 1" in other.json()["detail"]


def test_every_option_is_a_field():
    assert Options.model_fields.keys() - Launch.model_fields.keys() == {"fresh_seeds"}  # a validation's own
    assert set(AMENDABLE) <= Resume.model_fields.keys()


@pytest.mark.parametrize(
    ("action", "body", "words"),
    [
        ("resume", {"max_runs": 2}, "`min_runs` (3) is above `max_runs` (2)"),
        ("resume", {"max_runs": 3}, "so `max_runs` cannot be 3"),
        ("resume", {"wall_time": "2h"}, "has no budget"),
        ("resume", {"on_error": "never"}, "`on_error`"),
        ("resume", {"target": "mine.py:cost"}, "no field 'target'"),
        ("validate", {"target": "mine.py:cost"}, "no field 'target'"),
        ("validate", {"top": limits.NAMES + 1}, "`top`"),
        ("ablate", {"target": "mine.py:cost"}, "no field 'target'"),
        ("ablate", {}, "no default"),
        ("ablate", {"start": {"scaling": 7}}, "scaling"),
    ],
)
def test_bad_work_is_refused_before_it_is_queued(service, finished, action, body, words):
    response = service.post(NAME, action, **body)
    assert (response.status_code, words in response.json()["detail"]) == (422, True), response.text
    assert service.get(NAME).json() == finished


def test_a_launch_passes_on_its_options_and_plans_for_the_workers(service, home, db):
    options = {"objective": "time", "cutoff": 200, "penalty": 3, "capping": False, "time_budget": 5000}
    options |= {"start": {"selection": "mab", "window": 5}, "name": "several"}
    aos = {"problem": "long-k-path", "selection": ["mab", "pm"], "credit": "xabs", "cap": 300}
    service.launch(aos=aos, **options)
    assert service.post("several", "stop").json()["combo"] == "mab,pm xabs"
    target = frace.AosTarget(**aos)
    frace.register(target, target.space(ranges=True), db=db, jobs=2, **options)
    assert frace.load("several", db=home / "db").definition == frace.load("several", db=db).definition


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"command": "true"}, "no field 'command'"),
        ({"instances": "somewhere/*"}, "`instances`"),
        ({"instances": ["somewhere"]}, "takes no instances"),
        ({"aos": SMALL["aos"] | {"selection": "mine.py:Sticky"}}, "Only built-in"),
        ({"aos": SMALL["aos"] | {"credit": ["xabs", "mine:Credit"]}}, "Only built-in"),
        ({"aos": SMALL["aos"] | {"folder": "."}}, "no field 'aos.folder'"),
        ({"space": {"selection": ["mine.py:Sticky"]}}, "Unknown parameter 'selection'"),
        ({"start": {"selection": "mine.py:Sticky"}}, "Unknown parameter 'selection'"),
        ({"wall_time": "31d"}, "`wall_time`"),
        ({"time_budget": "31d"}, "`time_budget`"),
        ({"width": limits.WIDTH + 1}, "`width`"),
        ({"learn_from": "nobody", "budget": 99}, "Unknown race 'nobody'"),
        ({"db": "other.db"}, "no field 'db'"),
        ({"scheduler": "127.0.0.1:1"}, "no field 'scheduler'"),
        ({"aos": SMALL["aos"] | {"kind": "command"}}, "no field 'aos.kind'"),
        ({"aos": None, "space": {}}, "Give one of"),
        ({"cmaes": {}}, "Give one of"),
        ({"aos": SMALL["aos"] | {"selection": "dmob"}}, "Did you mean 'dmab'"),
        ({"aos": SMALL["aos"] | {"cap": limits.CAP + 1}}, "aos.cap"),
        ({"space": {"cap": [10**12]}}, "Unknown parameter 'cap'"),
        ({"space": {"window": [0]}}, "window is 0"),
        ({"space": {"window": []}}, "window"),
        ({"space": {"scaling": {"type": "real", "low": 1, "high": 9}}}, "needs a budget"),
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
    assert service.post(name, "ask").status_code == 409
    assert service.post(name, "tell", job=1, cost=1).status_code == 409
    assert service.get(name, "audit").json()["ok"]
    assert service.statuses()[name] == "interrupted"
    assert not mark.exists()


@pytest.mark.long
def test_a_race_of_own_aos_classes_is_read_but_never_loaded(service, home, tmp_path, instant):
    rules = tmp_path / "rules.py"
    rules.write_text((Path(frace.__file__).parents[1] / "docs/examples/parts/rules.py").read_text())
    target = frace.AosTarget("long-k-path", f"{rules}:Sticky", "xabs", cap=100)
    space = target.space({"window": [5, 50], "leave": [0.1]})
    frace.race(target, space, name="own", start={"window": 5}, min_runs=2, max_runs=2, db=home / "db")
    rules.write_text(f"open({str(tmp_path / 'loaded')!r}, 'w')")
    for action in ("resume", "validate", "ablate"):
        assert service.post("own", action).status_code == 403
    for action in ("result", "curve", "validation", "ablation", "report", "audit"):
        assert service.get("own", action).status_code == 200
    assert not (tmp_path / "loaded").exists()


def test_a_result_counts_survivors_that_it_does_not_read(service, home, instant):
    space = {"x": list(range(300)), "mode": ["a"]}
    result = frace.race(noisy, space, name="crowd", max_runs=1, eliminate=False, db=home / "db")
    found = service.get("crowd", "result").json()
    assert (found["best"]["candidate"], found["wording"]["winner"]) == (
        result.best.candidate,
        result.wording.winner,
    )
    assert "300 candidates" in found["wording"]["rivals"]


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


@pytest.mark.long
def test_fifty_readers_get_no_errors_and_cost_a_live_race_no_runs(service, folder, home):
    name = service.launch(file="gated.toml", name="watched", jobs=1, max_runs=100, eliminate=False)["name"]
    service.wait_for(name, stored_runs=BEFORE_THE_GATE)

    def read(reader):
        codes = []
        for turn in range(4):
            codes.append(service.get(name, ["", "best", "runs", "why/1"][(reader + turn) % 4]).status_code)
            (folder / "gate").touch()
        return codes

    with ThreadPoolExecutor(50) as readers:
        assert {code for codes in readers.map(read, range(50)) for code in codes} == {200}
    assert service.wait_for(name, status="finished")["stored_runs"] == 400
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
def test_a_finished_file_race_is_extended_by_a_launch_unless_its_data_has_changed(service, folder):
    (folder / "data.txt").write_text("1")
    (folder / "reads.py").write_text(
        "def cost(job):\n    return job.params['x'] * int(open(__file__[:-8] + 'data.txt').read())\n"
    )
    (file := folder / "reads.toml").write_text(RACE_FILE.replace("gated.py", "reads.py"))
    launch = {"file": file.name, "jobs": 1, "eliminate": False}
    try:
        service.launch(**launch, name="data")
        service.wait_for("data", status="finished", runs=32)
        service.launch(**launch, name="data", max_runs=9)
        service.wait_for("data", status="finished", runs=36)
        first = service.wait_for(service.launch(**launch)["name"], status="finished")["name"]
        (folder / "data.txt").write_text("-1")
        second = service.wait_for(service.launch(**launch)["name"], status="finished")["name"]
        assert [service.get(each, "result").json()["best"]["params"]["x"] for each in (first, second)] == [
            1,
            4,
        ]
        refused = service.client.post("api/races", json=launch | {"name": "data"}).json()["detail"]
        assert "has changed" in refused and "`accept_changed_target`" in refused and "--" not in refused
        service.post("data", "resume", accept_changed_target=True)
        service.wait_for("data", status="finished", runs=36)
        assert service.get("data", "result").json()["best"]["params"]["x"] == 4
        assert [name for name in service.statuses() if name.startswith("data")] == ["data~1", "data"]
    finally:
        file.unlink()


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


def test_a_failure_is_forgotten_once_the_race_goes_on_elsewhere(service, home, instant):
    db = home / "db"
    frace.race(noisy, SPACE, name="mended", max_runs=11, eliminate=False, db=db)
    with opened(db) as database, database.write() as connection:
        (record,) = queries.races(connection, name="mended")
        queue.add(connection, record["id"], {"file": "withdrawn.toml", "max_runs": 12})
    assert "Unknown race file" in wait_until(
        lambda: time.sleep(0.1) or service.get("mended").json()["message"]
    )
    frace.resume("mended", max_runs=12, db=db)
    assert service.get("mended").json()["message"] is None
