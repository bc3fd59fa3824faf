"""The cost in what a program has printed."""

import math
import re
from functools import cache

from frace.targets.process import Finished

# What may stand beside the digits of a match and belong to the same number.
_GOES_ON = re.compile(r"\d|\.\d|\.?[eEdD][+-]?\d|['_\u00a0\u202f]\d{3}|(?P<mark>[,:])\d")
_BEGAN = re.compile(r"(?:\d\.?|\d\.?[eE][+-]?|(?<![\w.])\.|\d(?P<mark>[,:])|(?<![\w-])(?P<sign>[-−]))\Z")
_GROUP_START = re.compile(r"(?<!\\)\((?!\?)|\(\?P<")
_REPEAT = re.compile(r"\{\d*,\d*\}")


def last_line(finished: Finished) -> float:
    output = finished.stdout.rstrip()
    if not output:
        raise finished.failure("The command printed nothing. Print the cost as the last line of stdout.")
    line = output[max(output.rfind("\n"), output.rfind("\r")) + 1 :]
    return _number(line, finished, "The last line of stdout", " Print it alone, or set cost to a pattern.")


class LastMatch:
    """The first group of a pattern's last match in stdout, or else in stderr."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._match: re.Match[str] | None = None

    def search(self, text: str) -> None:
        if "\r" in text and not re.search(r"\r|\\r", self._pattern):
            text = text.replace("\r\n", "\n").replace("\r", "\n")  # ^ and $ know only line feeds
        for match in re.finditer(self._pattern, text, re.MULTILINE):
            if match[1] is not None:
                self._match = match

    def cost(self, finished: Finished) -> float:
        self.search(finished.stdout)
        if not self._match:
            self.search(finished.stderr)
        if not (match := self._match):
            raise finished.failure(f"Nothing in the command's output matches the pattern {self._pattern}")
        cost = _number(match[1], finished, "The pattern's first group")
        if self._cuts_number(match):
            raise finished.failure(
                f"The pattern's first group, {match[1].strip()!r:.80}, is only a part of the number that was "
                r"printed. Match all of it, as (\S+) does, and print it with a decimal point. "
                "If a comma or colon parts two numbers, write it in the pattern."
            )
        return cost

    def _cuts_number(self, match: re.Match[str]) -> bool:
        """A comma, colon or minus that the pattern itself has on that side is no part of the number."""
        start, end = match.span(1)
        left, right = _sides(self._pattern)
        after = _GOES_ON.match(match.string, end) if match[1][-1] in "0123456789." else None
        if after and not (after["mark"] and after["mark"] in right):
            return True
        before = (
            _BEGAN.search(match.string[max(start - 5, 0) : start]) if match[1][0] in "0123456789." else None
        )
        if before and before["sign"]:
            return not left.rstrip("?]").endswith(before["sign"])
        return bool(before and not (before["mark"] and before["mark"] in left))


@cache
def _sides(pattern: str) -> tuple[str, str]:
    """A pattern before and after the start of its first group, without the marks of its own syntax."""
    left, *right = _GROUP_START.split(_REPEAT.sub("", pattern).replace("(?:", "(?="), maxsplit=1)
    return left, "".join(right)


def _number(text: str, finished: Finished, source: str, fix: str = "") -> float:
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if math.isnan(cost):
        raise finished.failure(f"{source}, {text.strip()[:80]!r}, is not a number that can be the cost.{fix}")
    return cost
