"""irace's files: scenario, parameters, configurations and instances. Read as data, never run as R."""

from frace.files.irace.scenario import Scenario, read_scenario

__all__ = ["Scenario", "read_scenario"]
