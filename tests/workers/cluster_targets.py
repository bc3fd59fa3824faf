"""Targets for the cluster's tests. Light, because every slot imports them."""

import os
import random
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from frace.targets import Outcome, Target


def noisy(job):
    # The hash shows whether a worker has the hash seed of a local race.
    return job.params["x"] + random.Random(f"{job.seed} {job.params} {hash('text')}").gauss(0, 3)


def troubled(job):
    if job.params["x"] == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if job.params["x"] == "hang":
        start_child(job.instance)
    return 1.0


def start_child(folder):
    """Wait for a program that never ends, and leave both process ids in `folder`."""
    child = subprocess.Popen(["sleep", "600"])
    for pid in (os.getpid(), child.pid):
        Path(folder, str(pid)).touch()
    child.wait()


@dataclass
class Gated(Target):
    """Runs from block `first` on wait for the file `gate`. The worker's VERSION is the fingerprint."""

    kind = "gated"

    gate: str
    first: int = 3

    def __call__(self, job):
        worker = os.environ.get("WORKER", "local")
        while job.block >= self.first and not Path(self.gate).exists():
            Path(f"{self.gate}-{worker}").touch()
            time.sleep(0.02)
        return Outcome(noisy(job), {"worker": worker})

    def fingerprint(self):
        return {"version": os.environ.get("VERSION", "1")}

    def title(self):
        return "gated"
