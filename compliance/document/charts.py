"""matplotlib figures as the SVG of a `Figure` block."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from typing import TYPE_CHECKING, Any, Final

from buildings.drawing.svg import GREY, INK
from compliance.document.blocks import FIGURE_WIDTH

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS_AN_INCH: Final = 72
_STYLE: Final[dict[Any, Any]] = {
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,  # A name with dollar signs stays a name.
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "grid.color": "#d5dae1",
    "grid.linewidth": 0.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "safecore",  # The same figure gives the same bytes.
}


@contextmanager
def chart(height: float) -> Iterator["Figure"]:
    """A figure as wide as the page, in the documents' style. Call `to_svg` before leaving it."""
    from matplotlib import rc_context, rcdefaults
    from matplotlib.figure import Figure

    with rc_context(), warnings.catch_warnings():
        rcdefaults()
        # Text is kept as text, so the reader's fonts draw what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        with rc_context(_STYLE):
            yield Figure(figsize=(FIGURE_WIDTH / _POINTS_AN_INCH, height / _POINTS_AN_INCH))


def to_svg(figure: "Figure") -> str:
    text = StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # Inside a page, its prolog is out of place and its style sheet would apply to everything.
    svg = text.getvalue()
    return re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
