import os
import signal

import pytest

import frace
from tests.faults.campaign import Driver, campaign, write_race
from tests.support import cli, stored_runs, wait_until

pytestmark = pytest.mark.slow

HANGING = """
import subprocess, time
from pathlib import Path

def cost(job):
    if job.block == 2:
        subprocess.Popen(["sleep", "600"], start_new_session=True)
        Path(__file__).with_name("hanging").touch()
        return 9**9**9  # holds the GIL for hours
    return job.params["x"]
"""
INTERRUPTED_IMPORT = """
import signal

try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    raise ImportError("as numpy's C modules do")
"""


@pytest.mark.parametrize("kind", ["race", "tune", "ask"])
def test_a_few_kills(tmp_path, kind):
    campaign(kind, tmp_path, 3, seed=0)


@pytest.mark.long
@pytest.mark.parametrize("kind", ["race", "tune", "ask", "validate", "study"])
def test_500_kills(tmp_path, kind):
    campaign(kind, tmp_path, 100, seed=1)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_hung_target_that_forked_ends_with_its_driver(tmp_path, db, sent):
    driver = Driver("run", "file", write_race(tmp_path, HANGING), "--db", db, "--jobs", 2)
    wait_until(lambda: (tmp_path / "hanging").exists() and stored_runs("r", db))
    assert frace.load("r", db=db).status == "running"
    if sent == signal.SIGINT:
        second = cli("resume", "r", "--db", db)
        assert (second.returncode, "already running" in second.stderr) == (2, True)
    os.killpg(driver.pid, sent)
    stderr = driver.finish()
    assert frace.load("r", db=db).status == "interrupted"
    if sent != signal.SIGKILL:
        assert driver.returncode == 130
        assert f"frace resume r --db {db}" in stderr
        assert "Traceback" not in stderr


def test_ctrl_c_within_an_import_shows_no_traceback(tmp_path, db):
    (tmp_path / "extension.py").write_text(INTERRUPTED_IMPORT)
    race = write_race(tmp_path, "from extension import cost")
    driver = Driver("run", "file", race, "--db", db)
    assert (driver.finish(), driver.returncode) == ("", 130)
