"""The search behind `tune`. It proposes trials; the judge's tests are apart from it."""

from frace.racing.search.plan import default_width
from frace.racing.search.policy import Search, lessons

VERSION = "2"  # a step's memo means something only to the version that wrote it

__all__ = ["VERSION", "Search", "default_width", "lessons"]
