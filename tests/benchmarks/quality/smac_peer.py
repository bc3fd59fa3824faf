"""SMAC3's facade for algorithm configuration, on the logarithms of running times and without capping."""

import tempfile
from pathlib import Path

from frace.space import Categorical
from tests.benchmarks.quality.problem import Pick, penalised


def smac(problem, budget, seed):
    from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace, OrdinalHyperparameter
    from smac import AlgorithmConfigurationFacade as Facade
    from smac import Scenario
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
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
        tuner = Facade(
            scenario,
            None,
            runhistory_encoder=RunHistoryLogEncoder(scenario),
            config_selector=Facade.get_config_selector(scenario, retries=1000),  # 16 give up on a small grid
            logging_level=False,
        )
        while used < budget:
            try:
                trial = tuner.ask()
            except ConfigurationSpaceExhaustedException:
                break
            cost = problem.cost(candidate(trial.config), int(trial.instance))
            used += problem.spent(cost)
            tuner.tell(trial, TrialValue(float(penalised(cost, problem.cutoff))), save=False)
        return Pick(candidate(tuner.intensifier.get_incumbent()), used)
