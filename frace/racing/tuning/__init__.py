"""Racing under a budget: sampling, a model of ranks, and a final. docs/tune.md describes the method."""

VERSION = "1"  # raise it with any change that alters a race's runs or decisions
