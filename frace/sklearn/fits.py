"""The fits of a race, as a table of candidates by splits that has gaps."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata

import frace
from frace.sklearn.target import CrossValidation, Fit, restored
from frace.targets import Params


@dataclass
class Fits:
    target: CrossValidation
    candidates: list[Params]  # in the race's order
    made: dict[tuple[int, int], Fit]  # by the candidate's position and the split
    winner: int | None  # its position

    @classmethod
    def read(cls, target: CrossValidation, result: "frace.Result") -> Self:
        """Only the runs that the race used, which do not depend on the number of workers."""
        runs = [run for run in frace.runs(result.name, db=result.db) if run["used"]]
        params = dict(sorted({run["candidate"]: run["params"] for run in runs}.items()))
        places = {candidate: place for place, candidate in enumerate(params)}
        made = {(places[run["candidate"]], run["instance"]): restored(run["details"]) for run in runs}
        winner = places[result.best.candidate] if result.has_winner else None
        return cls(target, list(map(target.space.space.real, params.values())), made, winner)

    def complete_leader(self, budget: float) -> None:
        """A race ends when one candidate is left, but best_score_ is a mean over every split."""
        scores = np.zeros(self._ran().shape)
        for cell, fit in self.made.items():
            scores[cell] = self.target.score(fit)
        while True:
            leader = int(self._ranks(self._means(scores)).argmin())
            missing = np.flatnonzero(~self._ran()[leader])
            if not len(missing) or np.isnan(scores[leader]).any() or len(self.made) >= budget:
                return
            cell = leader, int(missing[0])
            self.made[cell] = self.target.fit(self.candidates[leader], cell[1])
            scores[cell] = self.target.score(self.made[cell])

    def results(self, format_results: Any) -> dict[str, Any]:
        """cv_results_, by scikit-learn's `format_results`, with means over the fits that were made."""
        ran = self._ran()
        params = list(map(self.target.space.for_estimator, self.candidates))
        gap = {key: _blank(value) for key, value in next(iter(self.made.values())).items()}
        cells = [self.made.get(cell, gap) for cell in np.ndindex(ran.shape)]
        with warnings.catch_warnings(action="ignore"):  # that the gaps are not finite
            results = format_results(params, ran.shape[1], cells)
            for name in [key.removeprefix("mean_") for key in results if key.startswith("mean_")]:
                by_split = [results.get(f"split{split}_{name}") for split in range(ran.shape[1])]
                values = (
                    np.transpose(by_split)
                    if by_split[0] is not None
                    else np.reshape([each[name] for each in cells], ran.shape)
                )
                results[f"mean_{name}"] = means = self._means(values)
                results[f"std_{name}"] = np.sqrt(self._means((values - means[:, None]) ** 2))
                if f"rank_{name}" in results:
                    results[f"rank_{name}"] = self._ranks(means)
        return results | {"n_fits": ran.sum(axis=1)}

    def _ran(self) -> np.ndarray:
        ran = np.zeros((len(self.candidates), len(self.target.splits)), dtype=bool)
        ran[tuple(np.transpose(list(self.made)))] = True
        return ran

    def _means(self, values: np.ndarray) -> np.ndarray:
        return values.mean(axis=1, where=self._ran())

    def _ranks(self, means: np.ndarray) -> np.ndarray:
        """Those who lasted longer come first: means over different splits cannot be compared."""
        fits = np.where(np.isnan(means), 0, self._ran().sum(axis=1))
        by_mean = rankdata(np.where(np.isnan(means), -np.inf, means), method="dense")
        return rankdata(-(fits * (len(means) + 1) + by_mean), method="min").astype(np.int32)


def _blank(value: Any) -> Any:
    return dict.fromkeys(value, math.nan) if isinstance(value, dict) else math.nan
