"""Evolutionary algorithms with adaptive operator selection.

After Fialho, Schoenauer and Sebag, "Analysis of Adaptive Operator Selection Techniques on the Royal Road
and Long K-Path Problems", GECCO 2009.
"""

from aos.catalog import (
    CAP,
    CREDITS,
    GRID,
    PROBLEMS,
    RULES,
    SELECTIONS,
    grid,
    operators,
    problem_settings,
    settings,
)
from aos.credit import Credit
from aos.errors import CodeError, SettingError
from aos.evolution import Problem
from aos.randomness import Random
from aos.rules import Rule
from aos.running import Result, Trace, run, trace
from aos.selector import Selector

# Raise this whenever any seed's result changes: stored runs are comparable only within one version.
VERSION = "1"

__all__ = [
    "CAP",
    "CREDITS",
    "GRID",
    "PROBLEMS",
    "RULES",
    "SELECTIONS",
    "VERSION",
    "CodeError",
    "Credit",
    "Problem",
    "Random",
    "Result",
    "Rule",
    "Selector",
    "SettingError",
    "Trace",
    "grid",
    "operators",
    "problem_settings",
    "run",
    "settings",
    "trace",
]
