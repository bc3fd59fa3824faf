"""How good are frace's picks? docs/quality.md describes the method.

A ratio is the cost of frace's pick over that of another's, on what neither saw; below 1, frace wins.
"""

import argparse
import json
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from tests.benchmarks.quality.questions import QUESTIONS
from tests.benchmarks.quality.report import report
from tests.benchmarks.quality.scenarios import DEVELOPMENT, HELD_OUT
from tests.benchmarks.quality.scores import Scores


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="+", choices=QUESTIONS)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds real/ and aos/")
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps all results")
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--half", choices=[DEVELOPMENT, HELD_OUT, "both"], default=DEVELOPMENT)
    parser.add_argument("--only", default="*", help="patterns for the scenarios' names, with commas between")
    parser.add_argument("--options", type=json.loads, default={}, help="more of frace's options, as JSON")
    parser.add_argument(
        "--peers",
        help="run the peers whose names match this pattern, not frace. Tables use those in the cache",
    )
    return parser.parse_args()


def main():
    given = parse()
    scores = Scores(given.data, given.cache, given.options)
    for question in map(QUESTIONS.get, given.questions):
        scenarios = [
            each
            for each in question.scenarios
            if given.half in (each.half, "both")
            and any(fnmatch(each.name, pattern) for pattern in given.only.split(","))
        ]
        if not given.peers:
            report(question._replace(scenarios=scenarios), scores, given.repeats)
            continue
        peers = [each for each in question.others if each.is_peer and fnmatch(each.name, given.peers)]
        for repeat, scenario, peer in product(range(given.repeats), scenarios, peers):
            if not scores.has(scenario, peer, repeat):
                print(scenario.name, peer.name, repeat, scores.get(scenario, peer, repeat), flush=True)


if __name__ == "__main__":
    main()
