import json
import os
import shlex
import signal
import sys
import tracemalloc

import pytest

from frace.errors import InputError
from frace.targets import Job, TargetError, restore
from frace.targets.command import Command

JOB = Job({}, None, 7, 1)


@pytest.fixture
def script(tmp_path):
    def make(body, arguments="", **options):
        path = tmp_path / "solver.sh"
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return Command(f"./solver.sh {arguments}", folder=tmp_path, **options)

    return make


def words(template, **params):
    return shlex.split(Command(f"true {template}").command(Job(params, "my file", 7, 2)))[1:]


def test_values_and_instances_arrive_as_single_arguments(script, tmp_path):
    target = script(r"printf '%s\0' " + '"$@" > seen; echo 1', "{instance} --mode={mode} {empty} {seed}")
    text = "a b; $(touch made) 'q' \"{seed}\" *\nü"
    target(Job({"mode": text, "empty": ""}, text, 7, 1))
    assert (tmp_path / "seen").read_text().split("\0") == [text, f"--mode={text}", "", "7", ""]
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("template", "params", "expected"),
    [
        ("-v --a {a} --b={b} -c {c} d={d}", {"c": -1e-5}, ["-v", "-c", "-1e-05"]),
        ("{a} {b} {instance}", {"b": True}, ["", "true", "my file"]),
        ("--set a={a} --b {b}", {"a": None, "b": 2}, ["--b", "2"]),
        (
            "-v {params:-NAME,VALUE}",
            {"@1:VALUE": "NAME, b", "c:d": 2},
            ["-v", "-@1:VALUE", "NAME, b", "-c:d", "2"],
        ),
        ("{params:-NAME=VALUE} {a:b}", {"x": 1}, ["-x=1", "{a:b}"]),
        ("{2opt} x{2}", {"2opt": 1}, ["1", "x{2}"]),
        ("-v {fast?--fast} {slow?--slow}", {"fast": True, "slow": False}, ["-v", "--fast"]),
        ("-v {params} -a {a}", {"a": 1, "b": "x y", "c": 2.0}, ["-v", "--b=x y", "--c=2.0", "-a", "1"]),
        ("""'{"a":{a}}' '{print $1}' {{a}} {block}""", {"a": 1}, ['{"a":1}', "{print $1}", "{a}", "2"]),
    ],
)
def test_arguments(template, params, expected):
    assert words(template, **params) == expected


def test_an_inactive_parameter_never_takes_an_active_one_with_it():
    with pytest.raises(InputError, match="shares an argument"):
        Command("true --pair={a},{b}").check({"b": 1})


def test_the_winner_is_ready_to_paste():
    target = Command("true -q {instance} --seed {seed} --mode {mode} --n={n} -k {k}")
    assert target.arguments({"mode": "very low", "n": 2}) == "--mode 'very low' --n=2"


@pytest.mark.parametrize(
    ("template", "parameters", "instances", "message"),
    [
        ("{rat}", ["rate"], [], "Did you mean 'rate'"),
        ("{a}", ["a", "b"], [], "never gets the parameter 'b'"),
        ("{seed}", ["seed"], [], "Rename"),
        ("{a}", ["a"], ["x"], "Add {instance}"),
        ("{instance}", [], [], "no instances"),
    ],
)
def test_a_template_must_fit_the_race(template, parameters, instances, message):
    with pytest.raises(InputError, match=message):
        Command(f"true {template}").check_race(parameters, instances)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such-program-here"], "no program"),
        ([__file__], "chmod"),
        (["true | tail -1"], "without a shell"),
        (["true 'open"], "Cannot split"),
        ([""], "starts with the program"),
        (["true x{params}"], "several arguments"),
        (["true", "tiem"], "none of these"),
        (["true", "(["], "no regular expression"),
        (["true", "time", "no/such/folder"], "does not exist"),
        (["true", "time", ".", 0], "exit_codes"),
    ],
)
def test_refusal(arguments, message):
    with pytest.raises(InputError, match=message):
        Command(*arguments)


@pytest.mark.parametrize(
    ("body", "options", "cost"),
    [
        (r"echo 9; printf '\377\n50%%\r 1.5e2 \r\n\n'; echo warning >&2", {}, 150),
        ("cat; echo inf", {}, float("inf")),
        ("echo 4; exit 10", {"exit_codes": [10, 20]}, 4),
        ("echo best 9; echo best 3; echo best 1 >&2; echo done", {"cost": r"^best (\S+)$"}, 3),
        ("echo best 1 >&2", {"cost": r"best (\S+)"}, 1),
        (r"printf 'best 9\r\nbest 3\r\nend\r\n'", {"cost": r"^best (\d+)$"}, 3),
        (r"printf 'best 9\rbest 3\rend'", {"cost": r"^best (\d+)$"}, 3),
        ("(sleep 0.05; echo 5) & echo 6", {}, 5),
    ],
)
def test_cost(script, body, options, cost):
    assert script(body, **options)(JOB) == cost


@pytest.mark.parametrize(
    ("printed", "pattern", "cost"),
    [
        ("cost 1.5e-3", r"cost ([\d.]+)", None),
        ("cost 1.5e-3", r"([\d.]+)", None),
        ("cost 1.5D+03 m", r"cost ([\d.]+).*", None),
        ("cost 1,5", r"cost ([\d.]+)", None),
        ("cost 1,5", r"([\d.]+)", None),
        ("best, 1,234.5", r"best, ([\d.]{1,9})", None),
        ("cost 12.5", r"cost (\d+)", None),
        ("cost 123", r"cost.*(\d+)", None),
        ("cost .5", r"(\d+)", None),
        ("cost: -5", r"cost\D*(\d+)", None),
        ("took 1:30.5", r"took ([\d.]+)", None),
        ("cost 1_000", r"cost (\d+)", None),
        ("cost 1.5e-3", r"cost ([\d.e-]+)", 0.0015),
        ("cost 15, in 2.5s", r"cost ([\d.]+)", 15),
        ("It cost 15.", r"cost (\d+)", 15),
        ("cost.....15evals", r"(\d+)", 15),
        ("run-15", r"(\d+)", 15),
        ("gain -15", r"gain -(\d+)", 15),
        ("7,15,3", r"^\d+,([\d.]+),", 15),
        ("15,3", r"^([^,]+)", 15),
        ("x1:15", r"x1:(\d+)", 15),
    ],
)
def test_a_match_that_cuts_a_number_is_a_failed_run(printed, pattern, cost):
    target = Command(["echo", printed], pattern)
    if cost is None:
        with pytest.raises(TargetError, match="only a part of the number"):
            target(JOB)
    else:
        assert target(JOB) == cost


def test_the_cutoff_is_passed_in_full_unless_a_parameter_has_its_name():
    target = Command("echo --limit {cutoff} {params}")
    for cutoff, text in [(600.0, "600"), (1e-5, "0.00001"), (0.1 + 0.2, "0.30000000000000004")]:
        assert target.command(Job({"a": 1}, None, 1, 1, cutoff=cutoff)).endswith(f"--limit {text} --a=1")
    assert target.arguments({"a": 1}) == "--a=1"
    assert target.arguments({"cutoff": 8}) == "--limit 8"
    target.check_cutoff(["cutoff"], None)
    with pytest.raises(InputError, match="no cutoff to pass"):
        target.check_cutoff(["a"], None)
    with pytest.raises(InputError, match="Rename"):
        target.check_cutoff(["cutoff"], 5)


def test_measured_time(script):
    target = script("sleep 0.05; echo text", cost="Time")
    assert target(JOB) >= 0.05
    assert not target.repeatable()


@pytest.mark.parametrize(
    ("body", "options", "parts"),
    [
        ("echo 1; echo broke >&2; exit 3", {}, ["status 3", "  1\n", "  broke"]),
        ("kill -SEGV $$", {}, ["signal 11", "Segmentation"]),
        ("true", {}, ["printed nothing"]),
        ("echo nan", {}, ["'nan', is not a number"]),
        (r"printf 'cost \033[2J1'", {}, ["is not a number", r"  cost \x1b[2J1"]),
        ("echo 1", {"cost": r"best (\d+)"}, ["Nothing in the command's output matches"]),
    ],
)
def test_a_failure_tells_how_to_repeat_it(script, tmp_path, body, options, parts):
    with pytest.raises(TargetError) as raised:
        script(body, "'a b' {seed}", **options)(JOB)
    for part in [f"Command: {tmp_path}/solver.sh 'a b' 7\nFolder: {tmp_path}", *parts]:
        assert part in str(raised.value)


def test_a_script_saved_on_windows_is_explained(script, tmp_path):
    target = script("")
    (tmp_path / "solver.sh").write_bytes(b"#!/bin/sh\r\necho 1\r\n")
    with pytest.raises(TargetError, match="Windows line end"):
        target(JOB)


def test_a_flood_takes_little_memory_and_hides_no_match(script):
    flood = "yes 'some chatter' | head -c 30000000"
    target = script(f"echo best 9; echo best 2; {flood}; head -c 30000000 /dev/zero >&2", cost=r"best (\d+)")
    tracemalloc.start()
    try:
        assert target(JOB) == 2
        assert tracemalloc.get_traced_memory()[1] < 15e6
    finally:
        tracemalloc.stop()


def test_a_background_child_does_not_hold_up_the_run(script):
    child = int(script("sleep 600 & echo $!")(JOB))
    os.kill(child, signal.SIGKILL)  # raises if the run had waited for its end


def test_a_stored_target_runs_from_any_folder_and_notices_a_changed_script(tmp_path, monkeypatch):
    (tmp_path / "solve.py").write_text("print(open('data.txt').read())")
    (tmp_path / "data.txt").write_text("1")
    monkeypatch.chdir(tmp_path)
    target = Command([sys.executable, "-S", "solve.py", "data.txt", "x" * 5000])
    stored, before = json.loads(json.dumps({"kind": "command", **target.spec()})), target.fingerprint()
    monkeypatch.chdir("/")
    (tmp_path / "data.txt").write_text("2")
    assert restore(stored)(JOB) == 2
    assert restore(stored).fingerprint() == before
    assert target.title() == "solve"
    (tmp_path / "solve.py").write_text("print(3)")
    assert restore(stored).fingerprint() != before
