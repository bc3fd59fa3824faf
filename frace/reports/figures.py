"""Figures for pages. Each is as narrow as a phone, and a wide screen shows two side by side."""

import base64
import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

from frace.reports.labels import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 4.4  # inches
DOTS_PER_INCH = 192
COLUMNS, PANELS = 2, 4  # to a figure
TITLE_ROOM, TICK_ROOM = 20, 22  # the characters that fit across a panel
LINE_HEIGHT, LETTER_WIDTH = 0.16, 0.075
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # labels hold users' text, in which $ is a dollar
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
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


@contextmanager
def drawing(caption: str, height: float = 3) -> Iterator[Image]:
    """Draw on `image.figure` in the block, which then fills in `image.png`. Never nest two."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with _style_lock, style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        image = Image(caption, Figure((WIDTH, height), layout="constrained"))
        yield image
        buffer = io.BytesIO()
        image.figure.savefig(buffer, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})
        image.png = buffer.getvalue()


def titles(names: Sequence[object]) -> list[str]:
    """For panels, on two lines at most."""
    return [wrapped(name, TITLE_ROOM) for name in shortened(names, 2 * TITLE_ROOM)]


def wrapped(label: str, room: int) -> str:
    return textwrap.fill(label, room, break_on_hyphens=False)


def panels(
    headings: Sequence[str], draw: Callable[[Any, int], None], label: str, ticks: Sequence[Sequence[str]] = ()
) -> list[Image]:
    """One panel for each heading. `draw` gets its axes and position, and `ticks` name the places along it."""
    images = []
    for start in range(0, len(headings), PANELS):
        chosen = range(start, min(start + PANELS, len(headings)))
        lines = 1 + max(headings[each].count("\n") for each in chosen)
        room = TICK_ROOM * (1 if len(chosen) > 1 else COLUMNS)
        upright = {
            each: max(map(len, ticks[each])) for each in chosen if ticks and _is_crowded(ticks[each], room)
        }
        rows = math.ceil(len(chosen) / COLUMNS)
        height = 1.7 + LINE_HEIGHT * lines + LETTER_WIDTH * max(upright.values(), default=0)
        with drawing("", 0.2 + rows * height) as image:
            grid = image.figure.subplots(rows, min(len(chosen), COLUMNS), sharey=True, squeeze=False).ravel()
            for axes, position in zip(grid, chosen, strict=False):
                draw(axes, position)
                axes.set_title(headings[position])
                if ticks and ticks[position]:
                    axes.set_xticks(
                        range(len(ticks[position])), ticks[position], rotation=90 * (position in upright)
                    )
            for spare in grid[len(chosen) :]:
                spare.remove()
            image.figure.supylabel(label, fontsize="medium")
        images.append(image)
    return images


def _is_crowded(ticks: Sequence[str], room: int) -> bool:
    return len(ticks) * (1 + max(map(len, ticks), default=0)) > room
