"""One fit on one split, as the target of a race."""

import math
import traceback
from dataclasses import dataclass
from typing import Any

import sklearn
from sklearn.base import clone
from sklearn.model_selection._validation import _fit_and_score

from frace.sklearn.spaces import SearchSpace
from frace.targets.base import Fingerprint, Job, Outcome, Params, Target, TargetError
from frace.targets.fingerprints import digest

Fit = dict[str, Any]  # as scikit-learn's _fit_and_score returns it


@dataclass
class CrossValidation(Target):
    """The instances are the splits' numbers. No database can rebuild it, so reading one runs nothing."""

    kind = "sklearn"
    runs_in_caller = True

    estimator: Any
    X: Any
    y: Any
    splits: list[tuple[Any, Any]]
    space: SearchSpace
    metric: str | None  # the one that decides, among several
    keywords: dict[str, Any]  # for _fit_and_score
    config: dict[str, Any]  # scikit-learn's, which a worker does not inherit

    def __post_init__(self) -> None:
        self._fingerprint = self._digests()

    def fit(self, params: Params, split: int) -> Fit:
        train, test = self.splits[split]
        chosen = {"train": train, "test": test, "parameters": self.space.for_estimator(params)}
        with sklearn.config_context(**self.config):
            return _fit_and_score(
                clone(self.estimator), self.X, self.y, verbose=0, return_times=True, **chosen, **self.keywords
            )

    def score(self, fit: Fit) -> float:
        scores = fit["test_scores"]
        if isinstance(scores, dict) and self.metric not in scores:
            raise ValueError(f"A race needs one score to go by. Set refit to one of: {', '.join(scores)}.")
        return float(scores[self.metric] if isinstance(scores, dict) else scores)

    def __call__(self, job: Job) -> Outcome:
        try:
            fit = self.fit(job.params, job.instance)
            score = self.score(fit)
        except Exception:
            raise TargetError(traceback.format_exc()) from None  # a traceback shows that it was no crash
        details = {key: value if key == "fit_error" else _stored(value) for key, value in fit.items()}
        # One missing score makes a candidate's mean NaN, so it cannot win.
        return Outcome(-math.inf if math.isnan(score) else score, details, rejected=math.isnan(score))

    def fingerprint(self) -> Fingerprint:
        return self._fingerprint

    def _digests(self) -> Fingerprint:
        parts = {
            "the estimator": (clone(self.estimator), self.space.space.objects, sklearn.__version__),
            "the data": (self.X, self.y),
            "the splits": self.splits,
            "the scoring and the fit parameters": (self.metric, self.keywords),
        }
        return {name: digest(part) for name, part in parts.items()}

    def title(self) -> str:
        steps = getattr(self.estimator, "steps", [(None, self.estimator)])
        return type(steps[-1][1]).__name__

    def spec(self) -> dict[str, Any]:
        return {"estimator": self.title(), "splits": len(self.splits)}

    def arguments(self, params: Params) -> str:
        return repr(self.space.for_estimator(params))

    def repeatable(self) -> bool:
        return False  # an estimator need not have a seed, and the fingerprint holds all the data


def _stored(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _stored(each) for name, each in value.items()}
    return float(value) if math.isfinite(value) else str(value)


def restored(details: dict[str, Any]) -> Fit:
    """A fit from the details of its run."""

    def number(value: Any) -> Any:
        return (
            {name: float(each) for name, each in value.items()} if isinstance(value, dict) else float(value)
        )

    return {key: value if key == "fit_error" else number(value) for key, value in details.items()}
