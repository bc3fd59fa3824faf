"""What frace adds to modcma's own time per run: python -m tests.benchmarks.cmaes"""

import argparse
import random
import time

import ioh

from frace.targets import Job
from frace.targets.cmaes import MODULES, PLAIN, PRECISION, CmaesTarget, optimiser


def bare_run(job, problem, dimension, budget):
    """modcma's own loop straight on ioh's function, with the same settings. Returns the evaluations used."""
    search = optimiser.configure(job.params, dimension, budget, job.seed)
    search.p.settings.target = problem.optimum.y + PRECISION
    search.run(problem)
    return search.p.stats.evaluations


def compare(dimension, jobs):
    """CPU seconds and evaluations of both ways, taking turns."""
    target = CmaesTarget(dimension=dimension)
    target.prepare()
    ours = theirs = our_evaluations = their_evaluations = 0
    for job in jobs:
        problem = ioh.get_problem(job.instance, 1 + job.seed % optimiser.BBOB_INSTANCES, dimension)
        start = time.process_time()
        their_evaluations += bare_run(job, problem, dimension, target.budget)
        middle = time.process_time()
        our_evaluations += target(job).details["evaluations"]
        ours += time.process_time() - middle
        theirs += middle - start
    return theirs, ours, their_evaluations, our_evaluations


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=96, help="per row")
    runs = parser.parse_args().runs
    draw = random.Random(0)
    print("| Dimension | Configurations | modcma, ms | frace, ms | Added | Added per evaluation |")
    print("|---|---|---|---|---|---|")
    for dimension in (5, 20):
        drawn = [{name: draw.choice(levels) for name, levels in MODULES.items()} for _ in range(runs)]
        for label, configurations in (("plain", [PLAIN] * runs), ("random", drawn)):
            jobs = [Job(params, 1 + turn % 24, turn + 1, 1) for turn, params in enumerate(configurations)]
            theirs, ours, their_evaluations, our_evaluations = compare(dimension, jobs)
            per_evaluation = (ours / our_evaluations) / (theirs / their_evaluations)
            print(
                f"| {dimension} | {label} | {1000 * theirs / runs:.1f} | {1000 * ours / runs:.1f} "
                f"| {ours / theirs - 1:+.0%} | {per_evaluation - 1:+.0%} |"
            )


if __name__ == "__main__":
    main()
