"""frace's messages name flags and commands. A client of the service has fields and requests instead.

A field's name goes in backticks, and the page shows the label of its control in that place.
"""

import re
import shlex

from frace.service.models import Comparing, Launch, Validate

_FIELDS = {*Launch.model_fields, *Validate.model_fields, *Comparing.model_fields}
_NAME = "|".join(sorted((name.replace("_", "[-_]") for name in _FIELDS), key=len, reverse=True))
_WORD = r"(?:'[^']*'|\"'\"|[\w@%+=:,./-])+"  # as shlex quotes it
_PARTS = re.compile(
    "|".join(
        [
            r"(?P<python> \(in Python: [^)]*\)|, or frace\.\w+ in Python)",
            rf"frace (?P<verb>resume|validate|ablate|ask) (?P<race>{_WORD})"
            rf"(?P<flags>(?: --(?!db )[\w-]+(?: \d+)?)*)(?: --db {_WORD})?",
            r"(?<!\w)(?P<kept>'[^'\n]*'|\"[^\"\n]*\"|`[^`\n]*`)",  # the user's own text
            rf"(?<![\w-])(?:--|(?=\w+[-_]))(?P<field>{_NAME})(?![\w=-])(?: N\b)?",
        ]
    )
)


def respelt(message: str) -> str:
    """Only its last paragraph is advice. Those before it quote a failed run."""
    quoted, gap, advice = message.rpartition("\n\n")
    return quoted + gap + _PARTS.sub(_respelt_part, advice)


def _respelt_part(part: re.Match[str]) -> str:
    if part["verb"]:
        flags = part["flags"] and f" with{respelt(part['flags'])}"
        return f"{part['verb'].capitalize()} {shlex.split(part['race'])[0]!r}{flags}"
    if part["field"]:
        return f"`{part['field'].replace('-', '_')}`"
    return part["kept"] or ""
