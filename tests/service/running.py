"""A real `frace serve` on loopback, and race files for it."""

import os
import re
import subprocess
import time
from urllib.parse import quote

import httpx

from tests.support import FRACE, wait_until

SMALL = {
    "aos": {"problem": "long-k-path", "selection": "mab", "credit": "xabs", "cap": 300},
    "space": {"window": [50], "scaling": [0.01, 1, 100]},
    "min_runs": 3,
    "max_runs": 5,
    "jobs": 1,
}

# From block 4 on, runs wait for the file `gate` beside this one. While there is a file `broken`, they fail.
TARGET = """
import os, random, time
from pathlib import Path
import frace

print("An operator's module may print.")

def cost(job):
    folder = Path(__file__).parent
    if (folder / "broken").exists():
        raise RuntimeError("<b>out of order</b>")
    time.sleep(0.03 * (job.block <= 3))  # or these runs would travel in one batch with those that wait
    while job.block > 3 and not (folder / "gate").exists():
        time.sleep(0.02)
    secrets = sorted(name for name in os.environ if name in ("FRACE_TOKEN", "FRACE_DB"))
    noise = random.Random(job.seed + job.candidate).gauss(0, 9)
    return frace.Outcome(job.params["x"] + noise, {"env": secrets})
"""
RACE_FILE = """
min_runs = 5
max_runs = 8
instances = ["a", "b"]
[target]
function = "gated.py:cost"
[parameters]
x = [1, 2, 3, 4]
"""
BEFORE_THE_GATE = 12


def race_folder(parent):
    folder = parent / "races"
    folder.mkdir()
    (folder / "gated.py").write_text(TARGET)
    (folder / "gated.toml").write_text(RACE_FILE)
    return folder


class Service:
    def __init__(self, db, log, *options, **environment):
        self.log = log
        inherited = {name: value for name, value in os.environ.items() if name != "FRACE_TOKEN"}
        with log.open("a") as errors:
            self.process = subprocess.Popen(
                [*FRACE, "serve", "--port", "0", *map(str, options)],
                env=inherited | {"FRACE_DB": str(db)} | environment,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self.greeting = self.process.stdout.readline()
        assert self.greeting, log.read_text()
        self.link = re.search(r"http://\S+", self.greeting)[0]
        self.url, _, printed = self.link.partition("#token=")
        self.token = environment.get("FRACE_TOKEN", printed)
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(
            base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False
        )

    def close(self):
        self.client.close()
        self.process.terminate()
        self.process.communicate(timeout=60)

    def get(self, name, action="", **query):
        return self.client.get(_path(name, action), params=query)

    def post(self, name, action, **body):
        return self.client.post(_path(name, action), json=body or None)

    def launch(self, **body):
        response = self.client.post("api/races", json=body)
        assert response.status_code == 202, response.text
        return response.json()

    def statuses(self):
        return {race["name"]: race["status"] for race in self.client.get("api/races").json()}

    def wait_for(self, name, seconds=60, /, **wanted):
        def reached():
            time.sleep(0.1)
            progress = self.get(name).json()
            assert progress["status"] != "failed" or wanted.get("status") == "failed", progress["message"]
            return wanted.items() <= progress.items() and progress

        return wait_until(reached, seconds)


def _path(name, action):
    return f"api/races/{quote(name, safe='')}/{action}".rstrip("/")
