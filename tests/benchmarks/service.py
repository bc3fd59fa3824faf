"""CPU milliseconds that the service spends on each request of the page, and on an ask with its tell."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

from fastapi.testclient import TestClient

import frace
from frace.service.child import Settings
from frace.service.curves import Curves
from frace.service.races import Races
from frace.service.routes import api
from frace_storage import Database
from tests.support import InstantWorkers

REPEATS = 5
TOLD = 50
RANGES = {name: {"type": "real", "low": -9, "high": 9} for name in "xy"}


def cost(job: frace.Job) -> float:
    return job.params["x"] ** 2 + job.params["y"] ** 2 + hash((job.seed, job.candidate)) % 97


def milliseconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    work()
    began = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - began) / repeats


def fill(db: Path, scale: int) -> None:
    options = {"start": {"x": 1, "y": 1}, "db": db}
    with patch("frace.api.running.start", lambda target, *_: InstantWorkers(target, 1, None)):
        grid = {"x": list(range(100 * scale)), "y": list(range(10))}
        frace.race(cost, grid, name="grid", max_runs=10, eliminate=False, **options)
        frace.tune(cost, RANGES, name="tuned", budget=500 * scale, **options)
        frace.validate("tuned", runs=20 * scale, db=db)
        frace.ablate("tuned", runs=20 * scale, db=db)
    for number in range(20 * scale):
        frace.register(cost, {"x": [1], "y": [number]}, db=db)


def measure(db: Path, scale: int) -> dict[str, float]:
    fill(db, scale)
    races = Races(Settings(str(db), None, 1), Database(db), lambda: None)
    with TestClient(api(races), headers={"Authorization": "Bearer none"}) as client:
        paths = ["races", "compare?names=tuned", "races/tuned/validation", "races/tuned/ablation"]
        paths += [f"races/{name}/{part}" for name in ("grid", "tuned") for part in ("result", "curve")]

        def get(path: str) -> None:
            client.get(f"/api/{path}").raise_for_status()

        def curve(name: str) -> None:
            Curves(races.database).of(name)

        def ask_and_tell() -> None:
            (job,) = client.post("/api/races/told/ask").json()["jobs"]
            told = {"job": job["job"], "cost": job["params"]["x"] ** 2}
            client.post("/api/races/told/tell", json=told).raise_for_status()

        times = {path: milliseconds(partial(get, path)) for path in paths}
        times |= {
            f"renewing {name}'s curve": milliseconds(partial(curve, name)) for name in ("grid", "tuned")
        }
        client.post("/api/races", json={"name": "told", "space": RANGES, "budget": 500 * scale})
        times["ask and tell"] = milliseconds(ask_and_tell, TOLD * scale)
        races.lenders.submit("told", lambda lender: lender.close()).result()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    explained = "At 1: 20 races, a grid of 1,000 candidates with 10,000 runs, and a budget of 500."
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10], help=explained)
    for scale in parser.parse_args().scales:
        with tempfile.TemporaryDirectory() as folder:
            for request, spent in measure(Path(folder, "db"), scale).items():
                print(f"{scale:3} {request:28} {spent:8.1f}", flush=True)


if __name__ == "__main__":
    main()
