"""Figures for pages."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_PER_INCH = 144
LONGEST_LABEL = 32
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # labels hold users' text, in which $ is a dollar
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
}
_style_lock = Lock()  # matplotlib's style is global, and a server draws on several threads


@dataclass
class Image:
    caption: str
    figure: "Figure" = field(repr=False)
    png: bytes = field(default=b"", repr=False)

    @property
    def uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def width(self) -> int:
        """In CSS pixels, of which an inch has 96."""
        return round(96 * self.figure.get_figwidth())


@contextmanager
def drawing(caption: str, width: float = 9, height: float = 3.5) -> Iterator[Image]:
    """Draw on `image.figure` in the block, which then fills in `image.png`. Sizes are inches; never nest."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with _style_lock, style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        image = Image(caption, Figure((width, height), layout="constrained"))
        yield image
        buffer = io.BytesIO()
        image.figure.savefig(buffer, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
        image.png = buffer.getvalue()


def short(label: object) -> str:
    """A label that leaves room for the plot."""
    text = " ".join(str(label).split())
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
