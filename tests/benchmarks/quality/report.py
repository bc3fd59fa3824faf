"""A question's table."""

import numpy as np
from scipy.special import stdtrit

from tests.benchmarks.quality.scenarios import DEVELOPMENT, HELD_OUT

MATCH = 1.03


def interval(samples):
    """Each scenario's log ratios to their geometric mean and its 95% interval. Scenarios weigh the same."""
    counts = np.array([len(each) for each in samples])
    centre = np.mean([np.mean(each) for each in samples])
    if counts.min() < 2:
        return np.exp(centre), 0, np.inf
    variances = np.array([np.var(each, ddof=1) for each in samples]) / counts + 1e-30
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()  # Welch and Satterthwaite
    error = stdtrit(freedom, 0.975) * np.sqrt(variances.sum()) / len(samples)
    return np.exp(centre + np.array([0, -error, error]))


def _row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _ratio(samples, pooled=False):
    if not all(len(each) for each in samples):
        return "not measured"
    mean, low, high = interval(samples)
    fewest, most = min(map(len, samples)), max(map(len, samples))
    repeats = fewest if fewest == most else f"{fewest}–{most}"
    verdict = (", matches" if high < MATCH else ", does not match") if pooled else ""
    return f"{mean:.3f} ({low:.3f} to {high:.3f}), n={repeats}{verdict}"


def _measure(question, scenario, scores, repeats):
    """Prints the scenario's row, and returns its log ratios against each of the others."""
    ours, theirs = [], [[] for _ in question.others]
    for repeat in range(repeats):
        ours.append(scores.get(scenario, question.ours, repeat))
        for found, other in zip(theirs, question.others, strict=True):
            if not other.is_peer or scores.has(scenario, other, repeat):
                found.append((ours[-1], scores.get(scenario, other, repeat)))
    samples = [[np.log(mine.cost / other.cost) for mine, other in found] for found in theirs]
    used = [[each.used for each in ours], *([other.used for _, other in found] for found in theirs if found)]
    _row(
        scenario.name,
        f"{np.exp(np.mean(np.log([each.cost for each in ours]))):.4g}",
        f"{np.mean([each.seconds for each in ours]):.2f}",
        " / ".join(f"{np.mean(each):,.0f}" for each in used),
        *(_ratio([each]) for each in samples),
    )
    return samples


def report(question, scores, repeats):
    def pooled(title, rows):
        _row(f"**{title}**", "", "", "", *(_ratio(column, True) for column in zip(*rows, strict=True)))

    print(f"\n{question.words}\n")
    _row("Scenario", "Cost", "CPU seconds", "Used", *(f"Against {each.name}" for each in question.others))
    _row(*["---"] * (4 + len(question.others)))
    halves = []
    for half in DEVELOPMENT, HELD_OUT:
        if scenarios := [each for each in question.scenarios if each.half == half]:
            halves.append([_measure(question, each, scores, repeats) for each in scenarios])
            pooled(half.capitalize(), halves[-1])
    if len(halves) > 1:
        pooled("All", halves[0] + halves[1])
