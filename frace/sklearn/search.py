"""RaceSearchCV: the race decides which fits to make, and scikit-learn's search base does the rest."""

import numbers
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import sklearn
from sklearn.base import _fit_context, clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import _insert_error_scores, _warn_or_raise_about_fit_failures
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_method_params

import frace
from frace.errors import InputError, RunFailedError
from frace.sklearn.fits import Fits
from frace.sklearn.spaces import SearchSpace
from frace.sklearn.target import CrossValidation

DRAWS = 10  # RandomizedSearchCV's n_iter, whose fits are the budget for distributions if none is given
CONFIDENCE = 0.7  # at 0.95, two or three splits eliminate little


class RaceSearchCV(BaseSearchCV):
    """Search an estimator's parameters, and stop fitting those that fall behind on the first splits.

    `space` is what GridSearchCV or RandomizedSearchCV takes, and may hold `frace.Real` and `frace.Integer`.
    Without a `budget` of fits the whole grid is raced; with one, candidates are sampled. With `db` every fit
    is stored, and the same call resumes. The other arguments and the attributes are those of GridSearchCV.
    `n_fits_` counts the fits without the refit, and `race_` is the race's `frace.Result`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSearchCV._parameter_constraints,
        "space": "no_validation",
        "budget": [Interval(numbers.Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
        "db": [str, Path, None],
    }

    def __init__(
        self,
        estimator: Any,
        space: Any,
        *,
        cv: Any = None,
        scoring: Any = None,
        budget: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        refit: Any = True,
        error_score: Any = np.nan,
        db: str | Path | None = None,
        verbose: int = 0,
        return_train_score: bool = False,
    ) -> None:
        self.estimator, self.space, self.cv, self.scoring = estimator, space, cv, scoring
        self.budget, self.n_jobs, self.random_state, self.refit = budget, n_jobs, random_state, refit
        self.error_score, self.db, self.verbose = error_score, db, verbose
        self.return_train_score = return_train_score

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        # The base's own fit makes every candidate run on every split.
        scorers, _ = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(cv.split(X, y, **routed.splitter.split))
        if not splits:
            raise InputError("No fits were performed, as cv gave no splits.")
        keywords = {
            "scorer": scorers,
            "fit_params": dict(routed.estimator.fit),
            "score_params": dict(routed.scorer.score),
            "return_train_score": self.return_train_score,
            "error_score": self.error_score,
        }
        space = SearchSpace.of(self.space, samples=self.budget is not None)
        metric = self.refit if isinstance(self.refit, str) else None
        target = CrossValidation(
            clone(self.estimator), X, y, splits, space, metric, keywords, sklearn.get_config()
        )
        self.n_splits_, self.scorer_ = len(splits), getattr(scorers, "_scorers", scorers)
        self._report(self._race(target))
        if self.refit:
            self._refit(X, y, routed.estimator.fit)
        return self

    def _race(self, target: CrossValidation) -> Fits:
        budget = self.budget or (None if target.space.is_grid else DRAWS * max(self.n_splits_, 5))
        with ExitStack() as stack:
            db = self.db or Path(stack.enter_context(tempfile.TemporaryDirectory()), "frace.db")
            try:
                self.race_ = frace.race(target, target.space.space, db=db, budget=budget, **self._options())
            except RunFailedError as error:
                failure = error
            else:
                fits = Fits.read(target, self.race_)
                if not self.db:
                    frace.delete(self.race_.name, db=db)  # or frace would remember the target, and its data
                fits.complete_leader(budget or np.inf)
                return fits
        if failure.job and "Traceback" in str(failure):  # not a crash, which must not reach this process
            # Made again here, it raises the estimator's own error, as error_score="raise" promises.
            target.score(target.fit(failure.job.params, failure.job.instance))
        raise failure

    def _options(self) -> dict[str, Any]:
        seed = self.random_state or 0  # without one the same call must still resume
        return {
            "instances": list(range(self.n_splits_)),
            "deterministic": True,
            "maximize": True,
            "objective": "mean",
            "confidence": CONFIDENCE,
            "min_runs": max(2, self.n_splits_ // 5),
            "max_runs": max(2, self.n_splits_),
            "seed": int(
                seed if isinstance(seed, numbers.Integral) else check_random_state(seed).randint(2**31)
            ),
            "jobs": joblib.effective_n_jobs(self.n_jobs),
            "progress": self.verbose > 0,
        }

    def _report(self, fits: Fits) -> None:
        made = list(fits.made.values())
        _warn_or_raise_about_fit_failures(made, self.error_score)
        _insert_error_scores(made, self.error_score)
        self.n_fits_, self.multimetric_ = len(made), isinstance(made[0]["test_scores"], dict)
        self.cv_results_ = results = fits.results(self._format_results)
        metric = self.refit if self.multimetric_ else "score"
        self.best_index_ = self._select_best_index(self.refit, metric, results)
        if not callable(self.refit):
            if fits.winner is not None and results[f"rank_test_{metric}"][fits.winner] == 1:
                self.best_index_ = fits.winner  # among equals
            self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]

    def _refit(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        self.best_estimator_ = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        started = time.perf_counter()
        self.best_estimator_.fit(X, *([] if y is None else [y]), **params)
        self.refit_time_ = time.perf_counter() - started
        if hasattr(self.best_estimator_, "feature_names_in_"):
            self.feature_names_in_ = self.best_estimator_.feature_names_in_
