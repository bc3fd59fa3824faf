"""irace on a problem, with its defaults. `Rscript` must be on the PATH, and its R must have irace."""

import json
import subprocess
from functools import cache
from pathlib import Path

from frace.space import Categorical, Ordinal, Real
from tests.benchmarks.quality.problem import PENALTY, Pick, penalised

CUTOFF = 100_000  # irace's bounds are whole numbers, so it gets times in a unit that makes them fine


def plain(problem, budget, seed):
    def run(candidate, block, bound):
        return [problem.cost(candidate, block)], 1

    return _tune(problem, run, seed, f"instances = 1:{problem.blocks or budget}, maxExperiments = {budget}")


def with_t_test(problem, budget, seed):
    return _for_time(problem, budget, seed, 'testType = "t-test"')


def capped(problem, budget, seed):
    return _for_time(problem, budget, seed, f"capping = TRUE, boundMax = {CUTOFF}, boundPar = {PENALTY}")


def _for_time(problem, budget, seed, settings):
    unit = problem.cutoff / CUTOFF

    def run(candidate, block, bound):
        limit = [min(bound, CUTOFF) * unit] if problem.is_live else []
        needed = (
            problem.cost(candidate, block, *limit) / unit + 1e-6
        )  # a run at its limit must not round below it
        time = min(needed, bound, CUTOFF)
        # Under capping, irace applies the penalty itself.
        return [time if bound <= CUTOFF else float(penalised(needed, CUTOFF)), time], time * unit

    settings += f", instances = 1:{problem.blocks}, maxTime = {round(budget / unit)}"
    return _tune(problem, run, seed, settings)


@cache
def _r():
    command = ["Rscript", Path(__file__).with_suffix(".R")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _tune(problem, run, seed, settings):
    parameters, process, used = problem.space.parameters, _r(), 0
    text = json.dumps("\n".join(_line(name, parameter) for name, parameter in parameters.items()))
    # Its default of 4 digits cannot hold a smaller bound.
    digits = 8 if any(isinstance(each, Real) and each.log for each in parameters.values()) else 4
    for candidate in problem.space.start:  # of the live race, which has no ordinals or conditions
        table = " ".join(candidate) + "\n" + " ".join(map(str, candidate.values()))
        settings += f", start = {json.dumps(table)}"
    print(f"tune({text}, {digits}, seed = {seed + 1}, {settings})", file=process.stdin, flush=True)
    for line in (line for line in process.stdout if line.startswith("@")):
        _, block, bound, *words = line.split()
        pairs = zip(parameters.items(), words, strict=True)
        candidate = {name: _value(each, word) for (name, each), word in pairs if word != "NA"}
        if block == "0":
            return Pick(candidate, used)
        reply, spent = run(candidate, int(block), float(bound))
        used += spent
        print(*reply, file=process.stdin, flush=True)
    raise RuntimeError("irace stopped without a result")


def _line(name, parameter):
    if isinstance(parameter, Categorical):
        domain = "c (" + ", ".join(f'"{value}"' for value in parameter.values) + ")"
    elif isinstance(
        parameter, Ordinal
    ):  # as positions, since irace 4.4.1 never draws an ordinal's last value
        domain = f"i (0, {len(parameter.axis) - 1})"
    else:
        kind = ("r" if isinstance(parameter, Real) else "i") + ",log" * parameter.log
        domain = f"{kind} ({parameter.low:.8f}, {parameter.high:.8f})"
    return f'{name} "" {domain}' + (f" | {parameter.when}" if parameter.when else "")


def _value(parameter, word):
    if isinstance(parameter, Categorical):
        return next(value for value in parameter.values if str(value) == word)
    if isinstance(parameter, Ordinal):
        return parameter.axis[int(word)]
    return min(max(json.loads(word), parameter.low), parameter.high)
