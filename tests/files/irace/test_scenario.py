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


def test_instances_in_the_scenario_itself(project):
    options = project('instances = 1:3\ntestInstances = c("a, b",\n 2.5)').setup.options
    assert (options["instances"], options["test_instances"]) == (["1", "2", "3"], ["a, b", "2.5"])


def test_a_project_from_before_version_4(project, tmp_path):
    (tmp_path / "Instances").mkdir()
    (tmp_path / "Instances/a").touch()
    (tmp_path / "old.txt").write_text('x "-x " r (0, 1)')
    (tmp_path / "no.txt").write_text("x > 0.5 && x < 0.7")
    (tmp_path / "start.txt").write_text("x\n0.6\n0.26\n")
    files = 'parameterFile="old.txt"\nforbiddenFile="no.txt"\nconfigurationsFile="start.txt"\n'
    scenario = project(files + "digits=1", base="maxExperiments=99\n")
    assert scenario.setup.space.start == [{"x": 0.3}]
    assert scenario.setup.options["instances"] == [f"{tmp_path}/Instances/a"]
    assert "Configuration 1" in scenario.warnings[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("maxTime = 3600", "line 3: maxTime: This is not supported"),
        ("capping = TRUE", "capping: This is not supported"),
        ('testType = "T-test-holm"', "testType: 'T-test-holm' is not supported"),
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
        ("echo 3; echo 0.5 >&2", Outcome(3, {"time": 0.5})),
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
        "Spear/scenario.txt": "t-test",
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
