"""Optuna on a problem."""

import warnings
from types import SimpleNamespace
from unittest import mock

import numpy as np

from frace.racing.statistics import ranks
from frace.space import Categorical, Integer, Ordinal
from tests.benchmarks.quality.problem import Pick, penalised

BLOCKS = 20
BLOCKS_FOR_TIMES = 50
MOST_TRIALS = 300  # in a small space it may propose nothing but known candidates


def _study(sampler, **settings):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        pruner = optuna.pruners.WilcoxonPruner(p_threshold=0.1)
        return optuna.create_study(sampler=getattr(optuna.samplers, sampler)(**settings), pruner=pruner)


def tpe(problem, budget, seed):
    return _without_noise(_study("TPESampler", seed=seed, multivariate=True), problem, budget)


def gp(problem, budget, seed):
    return _without_noise(_study("GPSampler", seed=seed, deterministic_objective=True), problem, budget)


def _without_noise(study, problem, budget):
    """A candidate that is proposed again is not charged again, for up to twice the budget in proposals."""
    costs = {}
    while len(costs) < budget and len(study.get_trials(deepcopy=False)) < 2 * budget:
        with warnings.catch_warnings(action="ignore"):  # of crashes, which the GP counts as the worst cost
            trial = study.ask()
            candidate = suggest(trial, problem.space)
        study.tell(trial, costs.setdefault(tuple(candidate.items()), problem.cost(candidate, 1)))
    return Pick(dict(min(costs, key=costs.get)), len(costs))


def pruned_tpe(problem, budget, seed):
    """TPE with the Wilcoxon pruner, on the problem's first blocks in an order shuffled for each trial."""
    import scipy.stats

    study, rng = _study("TPESampler", seed=seed, multivariate=True, group=True), np.random.default_rng(seed)
    blocks = min(BLOCKS_FOR_TIMES if problem.cutoff else BLOCKS, problem.blocks or np.inf)
    known, used, pick, best = {}, 0, None, {}
    with mock.patch("optuna.pruners._wilcoxon.ss.wilcoxon", enumerating(scipy.stats.wilcoxon)):
        while used < budget and len(study.get_trials(deepcopy=False)) < MOST_TRIALS:
            trial = study.ask()
            candidate, costs = suggest(trial, problem.space), {}
            # Optuna keeps no runs between trials. It is not charged for one that it has made before.
            runs = known.setdefault(tuple(candidate.items()), {})
            for block in (rng.permutation(blocks) + 1).tolist():
                if block not in runs:
                    runs[block] = problem.cost(candidate, block)
                    used += problem.spent(runs[block])
                costs[block] = float(penalised(runs[block], problem.cutoff))
                if len(runs) < blocks:
                    trial.report(costs[block], block)
                    if used >= budget or trial.should_prune():
                        break
            value = np.mean(list(costs.values()))
            if len(costs) < blocks:
                # Optuna's tutorial gives TPE the partial mean. Pairing it takes the instances' scales out.
                gap = value / max(np.mean([best[block] for block in costs]), 1e-9)
                value = study.best_value * max(gap, 1 + 1e-9)
            elif not best or value < study.best_value:
                pick, best = candidate, costs
                _report_rest(trial, costs)
            study.tell(trial, value)
    return Pick(pick, used)


def _report_rest(trial, costs):
    with warnings.catch_warnings(action="ignore"):  # of the blocks that are reported already
        for block, cost in costs.items():
            trial.report(cost, block)


def suggest(trial, space):
    """Conditions here are all on categorical parameters that are declared earlier."""
    candidate, active = {}, None
    for name, parameter in space.parameters.items():
        if parameter.when:
            active = active or space.decode(space.encode([candidate]))[0]
            if name not in active:
                continue
        if isinstance(parameter, Categorical):
            candidate[name], active = trial.suggest_categorical(name, parameter.values), None
        elif isinstance(parameter, Ordinal):
            candidate[name] = parameter.axis[trial.suggest_int(name, 0, len(parameter.axis) - 1)]
        else:
            draw = trial.suggest_int if isinstance(parameter, Integer) else trial.suggest_float
            candidate[name] = draw(name, parameter.low, parameter.high, log=parameter.log)
    return candidate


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
