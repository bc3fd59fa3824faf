"""A search for scikit-learn's estimators, in place of GridSearchCV and RandomizedSearchCV."""

from frace.errors import require

require("sklearn", "sklearn")

from frace.sklearn.search import RaceSearchCV  # noqa: E402

__all__ = ["RaceSearchCV"]
