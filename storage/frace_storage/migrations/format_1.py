"""Working out the trials and steps of a race of format 1 from its runs and comparisons.

No hashed value is touched. The first step asks for all trials, and the second is the race as its standings
show it. In a race that was killed, those can trail the comparisons, and a third step holds the rest.
"""

import json
import math
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from frace_storage import ledger, schema
from frace_storage.ledger import Head, Row

Cell = tuple[int, int]  # candidate, block


class _Comparison(NamedTuple):
    number: int
    block: int
    test: str
    eliminated: list[int]
    candidates: list[int]
    scores: list[float]


class _Trials(NamedTuple):
    cells: list[Cell]
    withdrawn: list[int]
    shown: tuple[int, int]  # the trials taken and the comparisons made, as of the standings
    taken: int  # as of the last comparison
    due: int
    leaders: list[int] | None


def convert(connection: sa.Connection, race_id: int) -> None:
    # A race that was edited beyond reading keeps its rows, fails its audit as before, and hinders no other.
    with suppress(ValueError, TypeError, LookupError, ArithmeticError):
        _Race(connection, race_id).convert()


class _Race:
    def __init__(self, connection: sa.Connection, race_id: int):
        self._connection, self._id = connection, race_id
        ((options,),) = self._query("SELECT options FROM races WHERE id = :race")
        self.options = json.loads(options)
        (self.summary,) = self._query("SELECT * FROM summaries WHERE race_id = :race")
        ((heads,),) = self._query("SELECT ledgers FROM heads WHERE race_id = :race")
        self.heads = {name: Head(rows, digest, rows) for name, (rows, digest) in json.loads(heads).items()}
        self.runs = self._rows("runs", "run, candidate, block, status, cost")
        self.standings = self._rows("standings", "place, candidate, survivor, runs, eliminated_in")
        self.comparisons = [
            _Comparison(*row[:3], *map(json.loads, row[3:]))
            for row in self._rows("comparisons", "comparison, block, test, eliminated, candidates, scores")
        ]

    @cached_property
    def last_runs(self) -> dict[Cell, Any]:
        return {(run[1], run[2]): run for run in self.runs}

    def convert(self) -> None:
        trials = self._grid_trials() if self.options["budget"] is None else self._tuned_trials()
        lists = (json.dumps([cell[side] for cell in trials.cells], separators=(",", ":")) for side in (0, 1))
        self._append(schema.trials, [(1, *lists, "[]")] if trials.cells else [])
        self._append(schema.steps, self._steps(trials))
        numbers, withdrawn = {cell: n for n, cell in enumerate(trials.cells, 1)}, set(trials.withdrawn)
        taken = {
            self.last_runs[cell][0] for cell, n in numbers.items() if n <= trials.taken and n not in withdrawn
        }
        self._update(
            "runs", "run", ["trial", "used"], [(numbers[r[1], r[2]], r[0] in taken, r[0]) for r in self.runs]
        )
        blocks = [(json.dumps(self._blocks(each)), each.number) for each in self.comparisons]
        self._update("comparisons", "comparison", ["blocks"], blocks)
        shown = "FROM runs r WHERE r.race_id = :race AND used AND trial <= :shown"
        counts = f"SELECT count(*), candidate {shown} AND status = 'ok' GROUP BY candidate"
        self._update("standings", "candidate", ["finished"], self._query(counts, shown=trials.shown[0]))
        self._query(
            f"UPDATE summaries SET step = 2, spent = (SELECT coalesce(sum(seconds), 0) {shown}), "
            f"failed = (SELECT count(*) {shown} AND status = 'failed'), "
            f"timeouts = (SELECT count(*) {shown} AND status = 'timeout') WHERE race_id = :race",
            shown=trials.shown[0],
        )
        moved = "UPDATE heads SET epoch = epoch + 1, ledgers = :heads WHERE race_id = :race"
        self._query(moved, heads=json.dumps(self.heads))

    def _grid_trials(self) -> _Trials:
        """Block by block: the survivors, and those that ran ahead in vain. The next block is asked for."""
        left = {candidate: each.block for each in self.comparisons for candidate in each.eliminated}
        done = max([self.summary.blocks, *(each.block for each in self.comparisons)])
        reach = max([done, *(block for _, block in self.last_runs)])
        reach = done if self.summary.stop_reason else max(reach, done + 1)
        last = {number: left.get(number, reach) for number in range(1, self.summary.candidates + 1)}
        needed = {(candidate, block) for candidate, end in last.items() for block in range(1, end + 1)}
        cells = sorted(needed | self.last_runs.keys(), key=lambda cell: cell[::-1])

        def through(block: int) -> int:
            return sum(cell[1] <= block for cell in cells)

        withdrawn = [number for number, cell in enumerate(cells, 1) if cell not in needed]
        shown = (
            through(self.summary.blocks),
            sum(each.block <= self.summary.blocks for each in self.comparisons),
        )
        return _Trials(cells, withdrawn, shown, through(done), through(done + 1), None)

    def _tuned_trials(self) -> _Trials:
        """Runs were stored step by step, and none was made ahead."""
        cells, told = list(self.last_runs), self.summary.total_runs
        cells[told:] = sorted(cells[told:], key=lambda cell: self.last_runs[cell][3] == "failed")
        made = max([0, *(row.eliminated_in or 0 for row in self.standings)])
        made = len(self.comparisons) if self.summary.stop_reason else made
        settled = told + sum(self.last_runs[cell][3] != "failed" for cell in cells[told:])
        leaders = [row.candidate for row in self.standings if row.survivor and row.runs]
        taken = settled if made < len(self.comparisons) else told
        return _Trials(cells, [], (told, made), taken, len(cells), leaders or None)

    def _steps(self, trials: _Trials) -> list[Row]:
        def step(taken: int, candidates: int, made: int, *rest: str | None) -> Row:
            return (taken, candidates, len(trials.cells), made, trials.due, trials.due, *rest)

        shown = trials.shown[0], self.summary.candidates, trials.shown[1]
        whole = trials.taken, self.heads["candidates"].rows, len(self.comparisons)
        return [
            step(0, self.summary.candidates, 0, json.dumps(trials.withdrawn), None, None),
            step(
                *shown, "[]", json.dumps(trials.leaders) if trials.leaders else None, self.summary.stop_reason
            ),
            *[step(*whole, "[]", None, None)] * (whole != shown),
        ]

    def _blocks(self, made: _Comparison) -> list[list[int]]:
        """A tuned race's final ran on the next blocks, and began again at the first once they ran out."""
        if made.test not in ("friedman", "wilcoxon"):
            return [[made.block, made.block]]
        count = round(2 * sum(made.scores) / (len(made.scores) * (len(made.scores) + 1)))
        if count <= made.block:
            return [[made.block - count + 1, made.block]]
        # The limit may have been raised since. It is the one that gives the stored rank sum.
        for limit in range(count, self.heads["blocks"].rows + 1):
            blocks = [*range(limit - count + made.block + 1, limit + 1), *range(1, made.block + 1)]
            with suppress(KeyError):
                if all(
                    self._rank_sum(made, each, blocks) == score for each, score in zip(*made[4:], strict=True)
                ):
                    return ledger.spans(blocks)
        return []

    def _rank_sum(self, made: _Comparison, candidate: int, blocks: list[int]) -> float:
        def cost(number: int, block: int) -> float:
            stored = self.last_runs[number, block][4]
            return math.inf if stored in (None, math.inf) else -stored if self.options["maximize"] else stored

        pairs = [
            (cost(candidate, block), cost(other, block)) for block in blocks for other in made.candidates
        ]
        return sum((own > theirs) + (own == theirs) / 2 for own, theirs in pairs) + len(blocks) / 2

    def _query(self, statement: str, **values: object) -> list[Any]:
        result = self._connection.execute(sa.text(statement), {"race": self._id, **values})
        return list(result.all()) if result.returns_rows else []

    def _rows(self, table: str, columns: str) -> list[Any]:
        return self._query(f"SELECT {columns} FROM {table} WHERE race_id = :race ORDER BY 1")

    def _append(self, table: sa.Table, rows: list[Row]) -> None:
        self.heads[table.name] = ledger.append(self._connection, table, self._id, Head(), rows)

    def _update(self, table: str, key: str, columns: list[str], rows: list[Any]) -> None:
        """Each row holds the columns' values, then the key."""
        mark = ledger.mark(self._connection)
        changes = ", ".join(f"{name} = {mark}" for name in columns)
        statement = f"UPDATE {table} SET {changes} WHERE race_id = {self._id} AND {key} = {mark}"
        if rows:
            self._connection.exec_driver_sql(statement, list(map(tuple, rows)))
