"""What a race's own runs say of its winner. It is stored with the standings, so reading it needs no runs."""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from frace.options import Options
from frace.racing.estimates import minus
from frace.racing.history import History, Observed
from frace.racing.judge import RANK_TESTS
from frace.racing.records import Comparison, Ints
from frace.racing.standings import Placing, standing_observations
from frace.racing.verdicts import Costs, Verdict, judged
from frace.space import Space

DEFAULT = 1  # the candidate, in a space that has starting ones
# A rival's mean is clearly better by this share of it at least, and this many standard errors.
LEAST_SHARE, ERRORS = 0.01, 3
DISASTER = 3  # times the winner's usual gain on a block. Together, they must be as many times all its gains
NOT_STORED = "{}"

_FIGURE = re.compile(r"-?\d[\d.e+-]*")


@dataclass(frozen=True)
class BetterMean:
    """A rival that ranks behind the winner, though it has a clearly better mean on the blocks of both."""

    candidate: int
    blocks: int
    mean: float
    winner_mean: float


@dataclass(frozen=True)
class Findings:
    verdict: Verdict | None = None  # against the default
    better_mean: BetterMean | None = None
    level: int = 0  # other survivors that a test could not tell from the winner

    def to_json(self) -> str:
        stored = asdict(self)
        if self.verdict:
            del stored["verdict"]["sentence"]  # a later release may word it otherwise
        return json.dumps(stored).replace("Infinity", "1e999")

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        verdict, rival = stored["verdict"], stored["better_mean"]
        return cls(verdict and Verdict(**verdict), rival and BetterMean(**rival), stored["level"])


def findings(history: History, options: Options, first: Placing, space: Space) -> Findings:
    """`first` is the best of the placings."""
    if not (first.survivor and first.finished):
        return Findings()
    seen, winner = standing_observations(history), first.candidate
    last = next((each for each in reversed(history.comparisons) if _is_test_of(each, winner)), None)
    held = last.candidates if last and len(last.blocks) >= options.min_runs else ()
    return Findings(
        _against_default(history, options, seen, winner) if space.start else None,
        _better_mean(seen, options, winner) if options.objective == "rank" else None,
        sum(each != winner and each in history.survivors for each in held),
    )


def findings_hold(stored: str, expected: Findings) -> bool:
    """Within rounding. A race of format 1 has none stored."""
    ours = expected.to_json()
    if stored in (NOT_STORED, ours):
        return True
    found, wanted = ([float(each) for each in _FIGURE.findall(text)] for text in (stored, ours))
    return _FIGURE.split(stored) == _FIGURE.split(ours) and np.allclose(found, wanted, rtol=1e-5, atol=1e-12)


def _is_test_of(made: Comparison, *candidates: int) -> bool:
    return made.test in (*RANK_TESTS, "t-test") and all(each in made.candidates for each in candidates)


def _against_default(history: History, options: Options, seen: Observed, winner: int) -> Verdict:
    """The confidence allows for every rival that might have won by luck, and for early stopping."""
    blank = Verdict("The winner" if history.last.stop_reason else "The leader", "the default", "own")
    if winner == DEFAULT:
        return replace(blank, outcome="itself")
    tests = [each for each in history.comparisons if _is_test_of(each, DEFAULT, winner)]
    shared = np.intersect1d(*(seen.block[seen.candidate == each] for each in (winner, DEFAULT)))

    def chances(blocks: Ints) -> float:
        rivals = np.count_nonzero(np.bincount(seen.candidate[np.isin(seen.block, blocks)])) - 1
        looks = 1 if len(blocks) >= options.block_limit else max(len(tests), 1)
        return max(int(rivals), 1) * (1 + math.log(looks))

    # The blocks of a search's final are fewer than the shared ones, but so are the rivals on them.
    choices = [*(np.array(each.blocks) for each in tests[-1:]), shared]
    blocks = max(choices, key=lambda each: len(each) / math.log(2 * chances(each) / (1 - blank.confidence)))
    own, other = (_costs(seen, each, blocks) for each in (winner, DEFAULT))
    exact = options.deterministic and len(options.instances) <= 1
    return judged(blank, own, other, options, chances(blocks), exact=exact)


def _costs(seen: Observed, candidate: int, blocks: Ints) -> Costs:
    rows = np.flatnonzero((seen.candidate == candidate) & np.isin(seen.block, blocks))
    rows = rows[np.argsort(seen.block[rows])]
    return Costs(seen.cost[rows], seen.having("capped")[rows])


def _better_mean(seen: Observed, options: Options, winner: int) -> BetterMean | None:
    by_block = np.full(seen.block.max() + 1, np.nan)
    by_block[seen.block[seen.candidate == winner]] = seen.cost[seen.candidate == winner]
    shared = ~np.isnan(by_block[seen.block])
    candidates, theirs, ours = seen.candidate[shared], seen.cost[shared], by_block[seen.block[shared]]
    blocks, losses = np.bincount(candidates), minus(ours, theirs)

    def averaged(values: np.ndarray) -> np.ndarray:
        return np.bincount(candidates, values / blocks[candidates])

    with np.errstate(all="ignore"):
        mean, winner_mean = averaged(theirs), averaged(ours)
        is_shown = averaged(losses) > ERRORS * np.sqrt(averaged(np.square(losses)) / blocks)
        # Rare disasters never reach significance in a short race. A large instance alone is no disaster.
        relative = minus(np.log(ours), np.log(theirs)) if (seen.cost > 0).all() else losses
        usual_gain = averaged(np.maximum(-relative, 0)) / averaged(1.0 * (losses < 0))
        disasters = averaged(np.where(relative > DISASTER * usual_gain[candidates], losses, 0))
        is_hidden = (disasters > DISASTER * averaged(np.maximum(-losses, 0))) & (
            averaged(np.sign(losses)) < 1e-9
        )
        clear = (is_shown | is_hidden) & (winner_mean - mean > LEAST_SHARE * np.abs(mean))
    rivals = np.flatnonzero(clear & (blocks >= min(options.min_runs, options.block_limit))).tolist()
    if not rivals:
        return None
    rival, sign = min(rivals, key=lambda each: (-blocks[each], mean[each])), -1 if options.maximize else 1
    return BetterMean(rival, int(blocks[rival]), *(sign * float(each[rival]) for each in (mean, winner_mean)))
