import gc
import pickle
import tempfile
import weakref

import numpy as np
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

import frace
from frace.errors import InputError
from frace.sklearn import RaceSearchCV
from frace.sklearn.spaces import SearchSpace
from frace.sklearn.target import CrossValidation

X, Y = load_iris(return_X_y=True)


class Peaked(BaseEstimator):
    """Best at x = 3, with some noise that depends on the split."""

    def __init__(self, x=0, anything=None):
        self.x, self.anything = x, anything

    def fit(self, X, y=None, bonus=0, sample_weight=None):
        if self.x < 0:
            raise ZeroDivisionError("x is negative")
        self.bonus_ = bonus + (0 if sample_weight is None else np.sum(sample_weight))
        return self

    def score(self, X, y=None, sample_weight=None):
        return self.bonus_ - abs(self.x - 3) + 0.01 * np.sin(X.sum() * self.x)


@pytest.fixture
def fits(monkeypatch):
    """The fits that are made in this process."""
    made, fit = [], CrossValidation.fit
    monkeypatch.setattr(CrossValidation, "fit", lambda self, *job: made.append(job) or fit(self, *job))
    return made


def test_a_grid_gives_what_grid_search_gives_with_fewer_fits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("FRACE_DB", str(tmp_path / "other.db"))
    grid = {"gamma": [1e-4, 0.1, 100], "C": np.array([0.01, 1, 1, 300])}
    ours = RaceSearchCV(SVC(), grid, return_train_score=True).fit(X, Y)
    theirs = GridSearchCV(SVC(), grid | {"C": [0.01, 1, 300]}, return_train_score=True).fit(X, Y)
    assert list(tmp_path.iterdir()) == []
    assert ours.best_params_ == theirs.best_params_ == ours.race_.best.params
    assert ours.best_score_ == theirs.best_score_
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert ours.cv_results_.keys() == {*theirs.cv_results_, "n_fits"}
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    scores, every = (
        np.array([each.cv_results_[f"split{n}_test_score"] for n in range(5)]) for each in (ours, theirs)
    )
    made = ~np.isnan(scores)
    assert (scores[made] == every[made]).all()
    assert ours.n_fits_ == made.sum() < every.size
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], np.nanmean(scores, axis=0))
    assert (pickle.loads(pickle.dumps(ours)).decision_function(X) == theirs.decision_function(X)).all()


def test_a_clear_winner_ends_the_race_but_is_scored_on_every_split(fits):
    search = RaceSearchCV(Peaked(), {"x": range(10)}, refit=False).fit(X)
    assert search.n_fits_ == len(fits) == 10 * 2 + 3
    assert search.best_score_ == pytest.approx(cross_val_score(Peaked(3), X).mean())
    assert search.cv_results_["rank_test_score"][3] == 1
    assert RaceSearchCV(Peaked(), {"x": [1, 3]}, cv=ShuffleSplit(1)).fit(X).best_params_ == {"x": 3}


def test_a_budget_and_distributions(fits):
    space = {"x": stats.uniform(0, 10), "anything": [(1, 2), {"a": 1}, 1, 1.0]}
    search = RaceSearchCV(Peaked(), space, budget=60, refit=False, random_state=1).fit(X)
    assert search.n_fits_ == len(fits) <= 60
    assert search.best_params_["x"] == pytest.approx(3, abs=0.5)
    assert {repr(each["anything"]) for each in search.cv_results_["params"]} == {
        "(1, 2)",
        "{'a': 1}",
        "1",
        "1.0",
    }
    assert 40 < RaceSearchCV(Peaked(), {"x": frace.Real(0, 9)}).fit(X).n_fits_ <= 50
    with pytest.raises(InputError, match="range or two values"):
        RaceSearchCV(Peaked(), {"x": (0.1, 9.0)}, budget=20).fit(X)


def test_distributions_keep_their_values_and_shape():
    given = {
        "a": stats.loguniform(0.1, 10),
        "b": stats.randint(2, 5),
        "c": stats.expon(scale=2),
        "d": stats.poisson(1),
    }
    a, b, c, d = SearchSpace.of(given, samples=True).space.parameters.values()
    assert (a, b, repr(d.values)) == (
        frace.Real(0.1, 10, log=True),
        frace.Integer(2, 4),
        "(0, 1, 2, 3, 4, 5)",
    )
    assert np.mean(c.values) == pytest.approx(2, rel=0.01)


def test_a_list_of_grids_with_estimators_as_values():
    bayes, pipeline = GaussianNB(), Pipeline([("scale", StandardScaler()), ("model", SVC())])
    grids = [
        {"model": [SVC()], "model__gamma": [100, 1000], "scale": ["passthrough", StandardScaler()]},
        {"model": [bayes]},
    ]
    search = RaceSearchCV(pipeline, grids).fit(X, Y)
    assert search.cv_results_["params"] == GridSearchCV(pipeline, grids, cv=2).fit(X, Y).cv_results_["params"]
    assert search.best_params_ == {"model": bayes}
    assert not hasattr(bayes, "classes_")
    assert search.predict_proba(X).shape == (150, 3)


def test_groups_fit_parameters_and_routing():
    groups, weights = np.arange(150) % 3, np.full(150, 2.0)
    search = RaceSearchCV(Peaked(), {"x": [1, 3]}, cv=GroupKFold(3))
    assert search.fit(X, groups=groups, bonus=5, sample_weight=weights).best_score_ == pytest.approx(
        205, abs=0.02
    )
    assert search.best_estimator_.bonus_ == 305
    with config_context(enable_metadata_routing=True):
        search.estimator.set_fit_request(bonus="extra")
        assert search.fit(X, groups=groups, extra=7).best_score_ == pytest.approx(7, abs=0.02)


def test_several_scores_need_one_to_go_by():
    search = RaceSearchCV(SVC(), {"gamma": [0.1, 1000]}, scoring=["f1_macro", "accuracy"], refit="accuracy")
    assert search.fit(X, Y).best_score_ == max(search.cv_results_["mean_test_accuracy"]) > 0.9
    assert search.cv_results_["rank_test_f1_macro"].tolist() == [1, 2]
    with pytest.raises(ValueError, match="Set refit to one of"):
        search.set_params(refit=False).fit(X, Y)
    assert RaceSearchCV(Peaked(), {"x": [1, 3]}, refit=lambda results: 0).fit(X).best_params_ == {"x": 1}


def test_failed_fits():
    search = RaceSearchCV(Peaked(), {"x": [-1, 1, 2]})
    with pytest.warns(FitFailedWarning, match="x is negative"):
        assert search.fit(X).cv_results_["rank_test_score"].tolist() == [3, 2, 1]
    with pytest.warns(FitFailedWarning):
        assert clone(search).set_params(error_score=-9).fit(X).cv_results_["mean_test_score"][0] == -9
    with pytest.raises(ZeroDivisionError):
        clone(search).set_params(error_score="raise").fit(X)
    with pytest.raises(ValueError, match="fits failed"):
        RaceSearchCV(Peaked(), {"x": [-1, -2]}).fit(X)
    with pytest.raises(ValueError, match="Invalid parameter 'z'"):
        RaceSearchCV(Peaked(), {"z": [1]}).fit(X)


def test_with_a_database_it_resumes_and_other_data_is_another_race(db, fits):
    search = RaceSearchCV(Peaked(), {"x": range(10), "anything": [StandardScaler()]}, refit=False, db=db)
    first = clone(search).fit(X)
    fits.clear()
    again = clone(search).fit(X.copy())
    assert len(fits) == 3  # the winner's last splits, which the race did not need
    assert (again.race_.name, again.best_score_) == (first.race_.name, first.best_score_)
    assert "t-test" in str(frace.why(first.race_.name, 1, db=db))
    assert clone(search).fit(X + 1).race_.name != first.race_.name


def test_the_data_is_let_go():
    data = X.copy()
    alive = weakref.ref(data)
    search = RaceSearchCV(Peaked(), {"x": [1, 3]}).fit(data)
    del data
    gc.collect()
    assert alive() is None and search.race_.best.params == {"x": 3}


def test_workers_and_nested_cross_validation_give_the_same():
    search = RaceSearchCV(Ridge(), {"alpha": [0.01, 1, 100, 1e4]}, cv=KFold(4, shuffle=True, random_state=0))
    alone, shared = (clone(search).set_params(n_jobs=jobs).fit(X, Y) for jobs in (1, 2))
    for key in ("mean_test_score", "n_fits"):
        np.testing.assert_allclose(alone.cv_results_[key], shared.cv_results_[key])
    outer = KFold(2, shuffle=True, random_state=0)
    by_hand = [clone(search).fit(X[a], Y[a]).score(X[b], Y[b]) for a, b in outer.split(X)]
    assert cross_val_score(search, X, Y, cv=outer).tolist() == by_hand


def searches():
    return [
        RaceSearchCV(Ridge(), {"alpha": [0.1, 1.0]}, cv=2, error_score="raise"),
        RaceSearchCV(LogisticRegression(), {"C": [0.1, 1.0]}, cv=2, error_score="raise"),
        RaceSearchCV(Ridge(), {"alpha": stats.loguniform(0.1, 1)}, cv=2, budget=6, error_score="raise"),
    ]


def test_the_checks_of_an_estimators_interface():
    quick = (
        "cloneable",
        "repr",
        "attributes_set",
        "overwrite",
        "unfitted",
        "get_params",
        "set_params",
        "tags",
    )
    checks = [
        each
        for each in estimator_checks_generator(searches()[0])
        if any(word in str(each[1]) for word in quick)
    ]
    assert len(checks) > 5
    for estimator, check in checks:
        check(estimator)


@pytest.mark.long
@pytest.mark.parametrize("search", searches(), ids=["regressor", "classifier", "sampled"])
def test_every_check_of_an_estimator(search):
    results = check_estimator(search, on_fail=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []
