"""irace and Optuna on a problem. Each returns its pick and the runs that it used."""

import json
import subprocess
import warnings
from types import SimpleNamespace
from unittest import mock

import numpy as np

from frace.racing.statistics import ranks
from frace.space import Categorical, Integer, Ordinal, Real
from frace.space.dimension import holds
from frace.space.expressions import Expression
from frace.space.operators import MISSING

OPTUNA_BLOCKS = 20

# irace's defaults throughout. Its instances are the problem's blocks, and Python computes the costs.
IRACE = """
suppressMessages(library(irace))
replies <- file("stdin", "r")
say <- function(block, configuration) {
  cat("@", block, unlist(lapply(configuration[parameters$names], as.character)), "\\n")
  flush(stdout())
}
parameters <- readParameters(text = commandArgs(TRUE)[1], digits = as.integer(commandArgs(TRUE)[5]))
numbers <- as.integer(commandArgs(TRUE)[-1])
run <- function(experiment, scenario) {
  say(experiment$instance, experiment$configuration)
  list(cost = as.numeric(readLines(replies, 1)))
}
best <- irace(list(
  parameters = parameters, targetRunner = run, instances = seq_len(numbers[1]), maxExperiments = numbers[2],
  seed = numbers[3], deterministic = TRUE, sampleInstances = FALSE, logFile = "", quiet = TRUE
))
say(0, best[1, ])
"""


def irace(problem, budget, seed, rscript):
    parameters = problem.space.parameters
    text = "\n".join(irace_line(name, parameter) for name, parameter in parameters.items())
    smallest = min(
        (each.low for each in parameters.values() if isinstance(each, Real) and each.log), default=1
    )
    digits = 4 if smallest >= 1e-4 else 8  # its default of 4 cannot hold a smaller bound
    command = [rscript, "-e", IRACE, text, *map(str, [problem.blocks or budget, budget, seed + 1, digits])]
    runs = 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            _, block, *words = line.split()
            pairs = zip(parameters.items(), words, strict=True)
            candidate = {name: irace_value(each, word) for (name, each), word in pairs if word != "NA"}
            if block == "0":
                return candidate, runs
            runs += 1
            print(float(problem.costs([candidate], [int(block)])[0]), file=process.stdin, flush=True)
    raise RuntimeError("irace stopped without a result")


def irace_line(name, parameter):
    kind = type(parameter).__name__[0].lower()
    if isinstance(parameter, Real | Integer):
        kind, domain = kind + ",log" * parameter.log, f"{parameter.low:f}, {parameter.high:f}"
    else:
        domain = ", ".join(f'"{value}"' for value in parameter.axis)
    return f'{name} "" {kind} ({domain})' + (f" | {parameter.when}" if parameter.when else "")


def irace_value(parameter, word):
    if isinstance(parameter, Real | Integer):
        return json.loads(word)
    return next(value for value in parameter.values if str(value) == word)


def optuna(problem, budget, seed):
    """TPE with the Wilcoxon pruner, on the problem's first blocks in an order shuffled for each trial."""
    import optuna
    import scipy.stats

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)
        study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1))
    rng, runs, best = np.random.default_rng(seed), 0, None
    with mock.patch("optuna.pruners._wilcoxon.ss.wilcoxon", enumerating(scipy.stats.wilcoxon)):
        while runs < budget:
            trial = study.ask()
            candidate, costs = suggest(trial, problem.space), {}
            for block in (rng.permutation(OPTUNA_BLOCKS) + 1).tolist()[: budget - runs]:
                costs[block] = float(problem.costs([candidate], [block])[0])
                trial.report(costs[block], block)
                if trial.should_prune():
                    break
            runs += len(costs)
            value = np.mean(list(costs.values()))
            if len(costs) == OPTUNA_BLOCKS and (best is None or value < study.best_value):
                best = candidate, costs
            elif len(costs) < OPTUNA_BLOCKS:
                # Optuna's tutorial gives TPE the partial mean. Pairing it takes the instances' scales out.
                gap = value / np.mean([best[1][block] for block in costs]) if value else 1
                value = study.best_value * max(gap, 1 + 1e-9)
            study.tell(trial, value)
    return best[0], runs


def suggest(trial, space):
    row = {name: [MISSING] for name in space.parameters}
    for name, parameter in space.parameters.items():
        if parameter.when and not holds(Expression(parameter.when, row), row, 1)[0]:
            continue
        if isinstance(parameter, Categorical):
            row[name] = [trial.suggest_categorical(name, parameter.values)]
        elif isinstance(parameter, Ordinal):
            row[name] = [parameter.axis[trial.suggest_int(name, 0, len(parameter.axis) - 1)]]
        else:
            draw = trial.suggest_int if isinstance(parameter, Integer) else trial.suggest_float
            row[name] = [draw(name, parameter.low, parameter.high, log=parameter.log)]
    return {name: value for name, (value,) in row.items() if value is not MISSING}


def enumerating(wilcoxon):
    """SciPy's test, but quick where ties make it try every sign pattern, which takes it seconds."""

    def test(differences, **options):
        sizes = np.abs(differences)
        if len(sizes) > 13 or (sizes.all() and len(set(sizes)) == len(sizes)):
            return wilcoxon(differences, **options)
        ranked = ranks(sizes[None])[0]
        sums = np.zeros(1)
        for rank in ranked[sizes > 0]:
            sums = np.concatenate([sums, sums + rank])
        return SimpleNamespace(pvalue=np.mean(sums >= ranked[differences > 0].sum()))

    return test
