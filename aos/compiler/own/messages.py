"""numba's pages of text about code that it cannot compile, as the user's line and one reason."""

import re
from types import FunctionType

from aos.errors import CodeError, at_line

# Colours, the digests in our types' names, and headings.
NOISE = re.compile(r"\x1b\[\d+m|_[0-9a-f]{20}|(Failed in nopython mode pipeline|- Resolution failure).*\n")
LINE = re.compile(r"(?:, line |\.py \()(\d+)")
# What numba says, and what a user can do about it.
ADVICE = {
    r"global name '(super|__class__)'": "Write super().method(…) as Base.method(self, …).",
    r"Unknown attribute '(append|extend|insert|pop|remove|clear)'": (
        "A list keeps its length. Make it at full length in __init__, and keep an index into it."
    ),
    r"use of yield": "Write the generator as a list, in [ ], or as a loop.",
    r"aos_unseeded": "So that runs repeat, draw with the method's own random.uniform() and random.below(n).",
    r"Cannot capture": "Write the lambda as a loop. For the place of the best value, there is self.arg_max.",
    r"Cannot cast (.*) to (\w+):": r"A value of type \1 is put where there is one of type \2.",
    r"opcode \((IMPORT_NAME|STORE_GLOBAL)": "Import at the top of the file, and change no global.",
    r"Untyped global name '(\w+)'": r"Compiled code cannot use \1. Do that in __init__, or in a loop.",
    r"Unknown attribute '(\w+)' of type (\w+)": r"\2 has no attribute \1 in compiled code.",
    r"No implementation of function.*\s*>>> (.*)": r"There is no \1 in compiled code.",
}


def explained(error: Exception, function: FunctionType) -> CodeError:
    text, code = NOISE.sub("", str(error)), function.__code__
    advice = (found.expand(words) for said, words in ADVICE.items() if (found := re.search(said, text)))
    reason = next(advice, None) or re.split(r"\n|\. Raised from", text.strip())[0]
    place = getattr(error, "loc", None)
    lines = [place.line] if place and place.filename == code.co_filename else LINE.findall(text)
    line = int(lines[0]) if lines else code.co_firstlineno
    return at_line(code.co_filename, line, f"{function.__name__} cannot be compiled. {reason}")
