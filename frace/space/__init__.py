"""The settings that a race chooses among. Pure: no I/O, no clock and no randomness."""

from frace.space.given import as_space
from frace.space.listed import ListedSpace
from frace.space.parameters import Categorical, Integer, Ordinal, Parameter, Real
from frace.space.space import Space

__all__ = ["Categorical", "Integer", "ListedSpace", "Ordinal", "Parameter", "Real", "Space", "as_space"]
