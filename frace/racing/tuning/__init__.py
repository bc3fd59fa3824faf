"""The method behind `frace.tune`. The policy is `tuner.Tuner`; `reasons` explains its decisions."""
