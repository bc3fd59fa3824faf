"""A real Dask scheduler and real workers on loopback, started through Dask's command line."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support import ROOT, wait_until


def kill(process):
    """kill -9 of a scheduler, or of a worker with its nanny."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Cluster:
    def __init__(self, folder):
        self._folder, self._processes = Path(folder), []
        file = self._folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, threads, *options, **environment):
        return self._dask("worker", self.address, f"--nthreads={threads}", *options, **environment)

    def close(self):
        for process in self._processes:
            kill(process)

    def _dask(self, *arguments, **environment):
        loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        environment |= {
            "PYTHONPATH": str(ROOT),
            "DASK_TEMPORARY_DIRECTORY": str(self._folder),
        }
        with (self._folder / "dask.log").open("a") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *loopback],
                env=os.environ | environment,
                cwd=self._folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process
