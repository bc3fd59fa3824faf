import contextlib
import json
import math
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frace.errors import InputError
from frace.files.irace import read_scenario
from frace.files.irace.settings import read_settings
from frace.targets import Job, Outcome, TargetError, restore

PARAMETERS = """
mode  "--mode "  c (plain, "very low", "'a b'", "")
rate  "--rate="  r,log (0.0000001, 100000) | mode != "plain"
size  "-n "      i (99999, 100001)
fixed ""         c ("--x 1")
[global]
digits = 7
"""
BASE = 'maxExperiments = 200\ntrainInstancesFile = "train.txt"\n'
RECORDER = "printf '%s|' \"$@\" >> calls; echo >> calls; echo $(($1 % 7))"


@pytest.fixture
def project(tmp_path):
    def make(extra="", runner=RECORDER, base=BASE):
        (tmp_path / "parameters.txt").write_text(PARAMETERS)
        (tmp_path / "train.txt").write_bytes(
            b"\xef\xbb\xbf# Instances\r\n  one --time 1 # note\r\n\r\n'two 2'\r\n"
        )
        (tmp_path / "target-runner").write_text(runner)  # irace needs no #! line
        (tmp_path / "target-runner").chmod(0o755)
        (tmp_path / "scenario.txt").write_text(base + extra)
        return read_scenario(tmp_path / "scenario.txt")

    return make


def test_options(project, tmp_path):
    (tmp_path / "held/out").mkdir(parents=True)
    (tmp_path / "held/out/z").touch()
    scenario = project(
        """.unit <- 10  # a variable
        maxExperiments <- 30 * .unit; seed = "12"
        Deterministic = TRUE
        sampleInstances = F
        testInstancesDir = './held/'
        testNbElites = 3L
        targetRunnerRetries = 2
        targetRunnerTimeout = 1.5
        parallel = 4
        firstTest = 5
        elitist = 0
        testType = "f-test"
        maxTime = 0
        capping = NA
        targetEvaluator = ""
        repairConfiguration = NULL
        """
    )
    assert scenario.setup.options == {
        "budget": 300,
        "instances": ["one --time 1", "'two 2'"],
        "test_instances": [f"{tmp_path}/held/out/z"],
        "seed": 12,
        "confidence": 0.95,
        "shuffle": False,
        "deterministic": True,
        "retries": 2,
        "timeout": 1.5,
    }
    assert scenario[1:] == (["firstTest", "elitist"], 3, 4, [])


@pytest.mark.parametrize(
    ("lines", "goal"),
    [
        ("maxExperiments = 50; minExperiments = 80", {"budget": 80}),
        (
            "maxExperiments = 90; minExperiments = 80; testType = 'T-test-Holm'",
            {"budget": 90, "objective": "mean"},
        ),
        ("maxTime = 60", {"time_budget": 60}),
        ("maxTime = 60; boundMax = 5; capping = 0; boundPar = 10", {"time_budget": 60}),
        ("maxTime = 60; boundMax = 5; elitist = 0", {"time_budget": 60}),
        ("maxTime = 60; boundMax = 5", {"time_budget": 60, "objective": "time", "penalty": 1, "cutoff": 5}),
        (
            "maxExperiments = 90; capping = TRUE; boundMax = 5; boundPar = 10",
            {"budget": 90, "objective": "time", "penalty": 10, "cutoff": 5},
        ),
    ],
)
def test_budget_and_objective(project, lines, goal):
    target, _, options = project(lines, base="instances = 1:3\n").setup
    options |= target.default_options(options)
    names = ("budget", "time_budget", "objective", "penalty", "cutoff")
    assert {name: options[name] for name in names if name in options} == goal
    assert target.repeatable() == ("maxTime" not in lines)


@pytest.mark.parametrize(
    ("digits", "cutoff", "bound"),
    [(0, 0.2, "1"), (0, 9.1, "9.5"), (2, 0.07, "0.07"), (1, 1.01, "1.1"), (0, 20, "9.5")],
)
def test_a_capped_runner_gets_its_bound_rounded_up(project, tmp_path, digits, cutoff, bound):
    scenario = project(f"capping = 1; boundMax = 9.5; boundDigits = {digits}", "echo $5 > seen; echo $5 $5")
    assert scenario.setup.target(Job({}, "a", 1, 1, cutoff=cutoff)).cost >= cutoff
    assert (tmp_path / "seen").read_text().strip() == bound


def test_the_time_that_a_runner_prints(project):
    def run(lines, printed, cutoff=None):
        return project(lines, f"echo {printed}").setup.target(Job({}, "a", 1, 1, cutoff=cutoff))

    assert run("boundMax = 5; minMeasurableTime = 0.5", "1 5.4").seconds == 5.4
    assert run("boundMax = 5; minMeasurableTime = 0.5", "1 0.1").seconds == 0.5
    assert run("boundMax = 5; maxTime = 99", "50 2", cutoff=2).cost == 50
    for lines, printed, cutoff, message in [
        ("boundMax = 5", "1 5.4", None, "minMeasurableTime"),
        ("maxTime = 99", "1", None, "COST TIME"),
        ("boundMax = 5; maxTime = 99", "4 0.5", 5, "capping = 0"),
    ]:
        with pytest.raises(TargetError, match=message):
            run(lines, printed, cutoff)


def test_a_copied_project_is_the_same_target_until_its_solver_is_edited(project, tmp_path, tmp_path_factory):
    (tmp_path / "solver.py").write_text("print(1)")
    first = project('testInstancesDir = "."', runner='python3 "$(dirname "$0")/solver.py"').setup.target
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("elsewhere") / "copy")
    second = read_scenario(copy / "scenario.txt").setup.target
    assert first.relocated(first.spec(), lambda path: path.replace(str(tmp_path), str(copy))) == second.spec()
    of_release_1 = dict(list(first.spec().items())[:7])
    assert first.identity(of_release_1) == first.identity(second.spec())
    assert first.from_spec(of_release_1) == first
    assert (first.fingerprint(), first.problem()) == (second.fingerprint(), second.problem())
    (copy / "solver.py").write_text("print(2)")
    assert first.fingerprint()["script solver.py"] != second.fingerprint()["script solver.py"]


def test_instances_in_the_scenario_itself(project):
    options = project('instances = 1:3\ntestInstances = c("a, b",\n 2.5)').setup.options
    assert (options["instances"], options["test_instances"]) == (["1", "2", "3"], ["a, b", "2.5"])


def test_a_project_from_before_version_4(project, tmp_path):
    (tmp_path / "Instances").mkdir()
    (tmp_path / "Instances/a").touch()
    (tmp_path / "old.txt").write_text('x "-x " r (0, 1)')
    (tmp_path / "no.txt").write_text("x > 0.5 && x < 0.7")
    (tmp_path / "start.txt").write_text("x\n0.6\n0.26\n7\n")
    files = 'parameterFile="old.txt"\nforbiddenFile="no.txt"\nconfigurationsFile="start.txt"\n'
    scenario = project(files + "digits=1", base="maxExperiments=99\n")
    assert scenario.setup.space.start == [{"x": 0.3}]
    assert scenario.setup.options["instances"] == [f"{tmp_path}/Instances/a"]
    assert "line 4" in scenario.warnings[0]
    assert "Configuration 1" in scenario.warnings[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("capping = TRUE", "Set boundMax"),
        ("capping = 1; boundMax = 5; boundPar = 0.5", "boundPar must be 1 or more"),
        ("testNbElites = -1", "testNbElites must be 0 or more"),
        ('testType = "z-test"', "testType"),
        ('instances = "train.txt"; testInstances = "tset.txt"', "tset.txt is no file"),
        ('targetEvaluator = "./evaluate"', "targetEvaluator: This is not supported"),
        ("targetRunner = function(experiment, scenario) {\n 1 }", "targetRunner: It is an R function"),
        ('execDir = system("touch made")', "runs no R code"),
        ('source("other.R")', "runs no R code"),
        ('parametersFile = "p.txt"', "Did you mean 'parameterFile'"),
        ("confidence = 0,95", "confidence"),
        ("maxExperiments = 0", "no budget"),
        ('execDir = "absent"', "execDir"),
        ('targetRunner = "./absent"', "no program"),
        ('trainInstancesFile = "absent"', "No such file"),
        ('instances = c("a",\n "b; touch made")', "runs no shell"),
        ('instances = "$HOME/a"', "runs no shell"),
    ],
)
def test_refusal(project, line, message):
    with pytest.raises(InputError, match=message):
        project(line)


def test_the_runner_gets_iraces_arguments(project, tmp_path):
    target = project('boundMax = 60\ntestInstances = c("new")').setup.target
    target = restore(json.loads(json.dumps({"kind": "irace", **target.spec()})))
    params = {"fixed": "--x 1", "mode": "very low", "rate": 1e-7, "size": 100000}
    assert target(Job(params, "one --time 1", 55, 9, 17, 1)) == Outcome(3)
    target(Job({"mode": "'a b'", "rate": 2.0}, "new", 56, 9, 1, 1))
    assert (tmp_path / "calls").read_text().splitlines() == [
        "17|1|55|one|--time|1|60|--mode|very|low|--rate=0.0000001|-n|100000|--x|1|",
        "1|1t|56|new|60|--mode|a b|--rate=2|",
    ]
    assert target.arguments(params) == "--mode very low --rate=0.0000001 -n 100000 --x 1"


def test_a_launcher_and_a_custom_line(project, tmp_path):
    target = project(
        'targetRunnerLauncher = "sh"\ntargetCmdline = "{seed} -i {instance} {targetRunnerArgs}"'
    ).setup.target
    target(Job({"size": 5}, "a", 8, 1, 1, 1))
    assert (tmp_path / "calls").read_text() == "8|-i|a|-n|5|\n"


@pytest.mark.parametrize(
    ("runner", "outcome"),
    [
        ("echo ' 1e2 '", Outcome(100)),
        ("echo 3; echo 0.5 >&2", Outcome(3, {"time": 0.5}, seconds=0.5)),
        ("echo 3 0.001", Outcome(3, {"time": 0.01}, seconds=0.01)),
        ("echo Inf", Outcome(math.inf, rejected=True)),
        ("echo -Inf", Outcome(math.inf, rejected=True)),
    ],
)
def test_output_means_what_it_means_in_irace(project, runner, outcome):
    assert project(runner=runner).setup.target(Job({}, "a", 1, 1)) == outcome


@pytest.mark.parametrize(
    "runner", ["echo note >&2; echo 1", "echo 1 2 3", "echo NaN", "echo 1 0", ":", "echo 1; exit 1"]
)
def test_other_output_is_a_failure(project, runner):
    with pytest.raises(TargetError, match=r"Command: .*target-runner"):
        project(runner=runner).setup.target(Job({}, "a", 1, 1))


@settings(deadline=None)
@given(
    st.lists(
        st.sampled_from([*"()\"';#\n,:=-.1", ".x", "c(", "seed=", "capping=", "NULL", "T", "1:3"]), max_size=9
    )
)
def test_any_scenario_is_refused_or_gives_known_options(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz-scenario.txt"
    path.write_text(".x = c(1, 2)\nseed = " + "".join(pieces))
    with contextlib.suppress(InputError):
        assert set(read_settings(path)) <= {"seed", "capping"}


def test_iraces_own_scenarios(shared):
    refused = {
        "moaco/scenario.txt": "targetEvaluator",
        "tests/bad_scenario.txt": "Unknown",
    }
    paths = list((shared / "data/irace").glob("*/*scenario.txt"))
    assert len(paths) == 7
    for path in paths:
        if message := refused.get(f"{path.parent.name}/{path.name}"):
            with pytest.raises(InputError, match=message):
                read_settings(path)
        else:
            assert read_settings(path)


@pytest.mark.parametrize(
    ("name", "goal"),
    [
        ("smbct", {"time_budget": 72000}),
        ("lucasguesserts", {"time_budget": 600}),
        ("powertomato", {"time_budget": 30000}),
        ("tevador", {"budget": 5000, "objective": "mean"}),
    ],
)
def test_public_projects(shared, tmp_path, name, goal):
    (source,) = (shared / "data/projects").glob(f"{name}__*/tuning")
    for path in source.iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    for folder in ("Instances", "train_instances", "test_instances"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a").touch()
    for runner in ("target-runner", "target-runner-windows.bat"):
        (tmp_path / runner).touch(0o755)
    options = read_scenario(tmp_path / "scenario.txt").setup.options
    assert {key: options[key] for key in options.keys() & {"budget", "time_budget", "objective"}} == goal


RECORD_IN_IRACE = """
library(irace)
scenario <- readScenario("scenario.txt")
invisible(irace_main(scenario))
log <- read_logfile("irace.Rdata")
write.csv(log$allConfigurations, "configurations.csv", row.names = FALSE, na = "<NA>")
"""


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with irace")
@pytest.mark.parametrize(
    "extra", ["", 'boundMax = 25\ntargetRunnerLauncher = "/bin/sh"\ntrainInstancesDir = "sub"']
)
def test_every_call_that_irace_makes_is_made_alike(project, tmp_path, extra):
    import pandas as pd

    (tmp_path / "sub").mkdir()
    (tmp_path / "test.txt").write_text("three\nfour 4\n")
    target, _, options = project(f'testInstancesFile = "test.txt"\n{extra}').setup
    (tmp_path / "train.txt").write_text("one --time 1\n'two 2'\n")  # R would keep the byte-order mark
    subprocess.run(["Rscript", "-e", RECORD_IN_IRACE], cwd=tmp_path, check=True, capture_output=True)
    theirs = (tmp_path / "calls").read_text().splitlines()
    (tmp_path / "calls").unlink()
    table = pd.read_csv(
        tmp_path / "configurations.csv", index_col=".ID.", na_values="<NA>", keep_default_na=False
    )
    for call in theirs:
        candidate, instance, seed = call.split("|")[:3]
        number = int(instance.removesuffix("t"))
        instances = options["test_instances" if instance.endswith("t") else "instances"]
        target(
            Job(
                table.loc[int(candidate)].dropna().to_dict(),
                instances[number - 1],
                seed,
                1,
                candidate,
                number,
            )
        )
    assert len(theirs) > 150
    assert any("t|" in call[:8] for call in theirs)
    assert (tmp_path / "calls").read_text().splitlines() == theirs
