"""The optimal baseline's predicted run lengths, beside simulated ones: python -m tests.benchmarks.optimal"""

import numpy as np
from scipy.stats import binom

import aos
from aos.optimal import optimal_plan

RUNS = 2000


def predicted(length):
    """A random string has a binomial number of zeros, and is almost never on the path."""
    return binom.pmf(range(length), length, 0.5) @ optimal_plan(3, length).generations_left[:length]


def simulated(length, selection):
    settings = {"problem": "long-k-path", "length": length, "selection": selection, "cap": 10**9}
    lengths = [aos.run(**settings, seed=seed).generations for seed in range(RUNS)]
    return f"{np.mean(lengths):,.0f} ± {np.std(lengths) / RUNS**0.5:,.0f}"


if __name__ == "__main__":
    print("| Length | Predicted | `optimal` | `naive` |\n|--:|--:|--:|--:|")
    for length in (43, 49, 55, 61):
        cells = " | ".join(simulated(length, selection) for selection in ("optimal", "naive"))
        print(f"| {length} | {predicted(length):,.0f} | {cells} |", flush=True)
