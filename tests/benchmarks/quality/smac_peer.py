"""SMAC3's facade for algorithm configuration, on the logarithms of running times and without capping."""

import tempfile
from pathlib import Path

from frace.space import Categorical
from tests.benchmarks.quality.problem import Pick, penalised


def smac(problem, budget, seed):
    from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace, OrdinalHyperparameter
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.runhistory import TrialValue
    from smac.runhistory.encoder import RunHistoryLogEncoder

    parameters, space, used = problem.space.parameters, ConfigurationSpace(seed=seed), 0
    for name, parameter in parameters.items():
        kind = CategoricalHyperparameter if isinstance(parameter, Categorical) else OrdinalHyperparameter
        space.add(kind(name, list(range(len(parameter.axis)))))

    def candidate(configuration):
        return {name: parameter.axis[configuration[name]] for name, parameter in parameters.items()}

    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            space,
            output_directory=Path(folder),
            deterministic=True,
            instances=[str(block) for block in range(1, problem.blocks + 1)],
            n_trials=100_000,
            seed=seed,
        )
        encoder = RunHistoryLogEncoder(scenario)
        tuner = AlgorithmConfigurationFacade(scenario, None, runhistory_encoder=encoder, logging_level=False)
        while used < budget:
            try:
                trial = tuner.ask()
            except StopIteration:  # it finds no new candidate
                break
            cost = problem.cost(candidate(trial.config), int(trial.instance))
            used += problem.spent(cost)
            tuner.tell(trial, TrialValue(float(penalised(cost, problem.cutoff))), save=False)
        return Pick(candidate(tuner.intensifier.get_incumbent()), used)
