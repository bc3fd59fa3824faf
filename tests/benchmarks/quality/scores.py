"""Entrants' results, kept in a folder so that each is computed once."""

import hashlib
import json
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import frace


class Score(NamedTuple):
    cost: float  # of the pick, on what no tuner saw
    used: float  # of the budget
    seconds: float  # of this process's CPU, the problem's share included


class Scores:
    """frace's own results are kept under a digest of its code, so a change to that computes them anew."""

    def __init__(self, data, folder, options):
        self._data, self._folder, self._options = data, folder, options
        package = Path(frace.__file__).parent
        files = [*sorted(package.glob("racing/**/*.py")), Path(__file__).with_name("tuners.py")]
        code = b"".join(file.read_bytes() for file in files) + json.dumps(options).encode()
        self._ours = f"frace-{hashlib.sha256(code).hexdigest()[:12]}"

    def has(self, scenario, entrant, repeat):
        return self._path(scenario, entrant, repeat).exists()

    def get(self, scenario, entrant, repeat):
        path = self._path(scenario, entrant, repeat)
        if not path.exists():
            problem, began = _problem(scenario, self._data, repeat), time.process_time()
            options = {} if entrant.is_peer else self._options
            candidate, used = entrant.run(problem, entrant.budget(scenario), repeat, **options)
            score = Score(problem.judge(candidate), used, time.process_time() - began)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(score._asdict()))
        return Score(**json.loads(path.read_text()))

    def _path(self, scenario, entrant, repeat):
        name = f"{entrant.name}-{entrant.budget(scenario):g}-{repeat}.json"
        return self._folder / ("peers" if entrant.is_peer else self._ours) / scenario.name / name


@lru_cache(1)
def _problem(scenario, data, repeat):
    return scenario.problem(data, repeat)
