"""Problems from other people's data. docs/quality.md gives their sources."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from frace.space import Categorical, Integer, Ordinal, Real, Space
from tests.benchmarks.quality.problem import Problem, generator, halved

DIMENSIONS = (2, 5, 10)
SOLVED = 1e-3  # is added to a BBOB gap, so that one exact hit does not outweigh all other repeats


class Table(NamedTuple):
    space: Space
    rows: dict  # the parameters' values -> a cost for each instance
    instances: list
    cutoff: float | None


@cache
def read_table(path):
    stored, kinds = np.load(path), {"categorical": Categorical, "ordinal": Ordinal}
    described = json.loads(str(stored["space"]))
    space = Space({name: kinds[each["type"]](each["values"]) for name, each in described.items()})
    values = [each["values"] for each in described.values()]
    settings = [tuple(map(list.__getitem__, values, row)) for row in stored["index"].tolist()]
    rows = dict(zip(settings, stored["cost"].astype(float), strict=True))
    cutoff = float(stored["cutoff"]) if "cutoff" in stored else None
    return Table(space, rows, stored["instances"].tolist(), cutoff)


def table(name, data, repeat):
    space, rows, instances, cutoff = read_table(data / "real" / f"{name}.npz")

    def costs(candidate, chosen):
        return rows[tuple(map(candidate.get, space.parameters))][chosen]

    return halved(space, costs, len(instances), generator(name, repeat), cutoff)


def convolution(gpu, data, repeat):
    """Padding is left out where the kernel has no use for it. A kernel that is too large crashes."""
    space, rows, gpus, _ = read_table(data / "real" / "gpu-convolution.npz")

    def cost(candidate, block=None):
        for setting in candidate, candidate | {"use_padding": 0}:
            if (row := rows.get(tuple(map(setting.get, space.parameters)))) is not None:
                return float(row[gpus.index(gpu)])
        return np.inf

    return Problem(space, cost, cost)


def bbob(function, data, repeat):
    """The repeats take the dimensions in turn. Tuners see the function's values, never the gap."""
    import ioh

    dimension = DIMENSIONS[(function + repeat) % len(DIMENSIONS)]
    target = ioh.get_problem(function, repeat + 1, dimension)
    space = Space({f"x{position}": Real(-5, 5) for position in range(dimension)})

    def cost(candidate, block=None):
        return target([candidate[name] for name in space.parameters])

    return Problem(space, cost, lambda candidate: cost(candidate) - target.optimum.y + SOLVED)


def yahpo(data, repeat):
    space, error, tasks = _surrogate(data / "real" / "yahpo-rbv2_super")

    def costs(candidate, chosen):
        return np.array([error(candidate | {"task_id": tasks[each]}) for each in chosen])

    return halved(space, costs, len(tasks), generator("yahpo", repeat))


@cache
def _surrogate(folder):
    import onnxruntime

    described, columns, codes = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("config_space", "columns", "encoding")
    )
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    model, fixed = onnxruntime.InferenceSession(folder / "model.onnx", settings), {"trainsize": 1, "repl": 10}
    conditions = {each["child"]: _condition(each) for each in described["conditions"]}
    parameters = {
        each["name"]: _parameter(each, conditions.get(each["name"])) for each in described["hyperparameters"]
    }
    space = Space({name: each for name, each in parameters.items() if name not in ("task_id", *fixed)})

    def error(setting):
        setting = setting | fixed
        labels = [codes[name][setting.get(name, "#na#")] for name in columns["x_cat"]]
        numbers = [setting.get(name, 0) for name in columns["x_cont"]]
        inputs = {"x_cat": np.array([labels], np.int32), "x_cont": np.array([numbers], np.float32)}
        return float(np.ravel(model.run(None, inputs)[0])[columns["outputs"].index("mmce")])

    return space, error, parameters["task_id"].values


def _parameter(described, when):
    if described["type"] == "categorical":
        return Categorical(described["choices"], when=when)
    kind = Integer if described["type"] == "uniform_int" else Real
    return kind(described["lower"], described["upper"], log=described["log"], when=when)


def _condition(described):
    if described["type"] == "AND":
        return " & ".join(f"({_condition(each)})" for each in described["conditions"])
    values = described.get("values") or [described["value"]]
    return " | ".join(f'{described["parent"]} == "{value}"' for value in values)
