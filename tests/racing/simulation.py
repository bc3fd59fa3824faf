"""Drives a policy as the driver does, without workers or a database."""

import math

from frace.racing.history import History
from frace.racing.objectives import Objective
from frace.racing.records import Answer


def simulate(policy, options, cost, history=None, steps=math.inf):
    """`cost(params, block)` gives the full cost, or NaN to reject. Every run takes a second."""
    history, objective = history or History(), Objective.of(options)

    def answer(candidate, block, limit):
        value, limit = cost(history.candidates[candidate - 1], block), None if limit == math.inf else limit
        status = "rejected" if math.isnan(value) else objective.stopped(value, limit) or "ok"
        return Answer(status, value if status == "ok" else None, 1.0, limit)

    if not history.steps or history.last.stop_reason:
        history.apply(policy.step(history))
    while steps > 0 and not history.last.stop_reason:
        trials = history.open(history.last.due)
        answers = map(answer, *(column.tolist() for column in trials[1:]))
        history.take(history.last.due, objective.observe(answers))
        history.clock = float(len(history.observed.trial)) if options.wall_time else 0.0
        history.apply(policy.step(history))
        steps -= 1
    return history
