"""A figure ready to show, and the look that all figures share."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from medeval_lib.display.table import Number

# Okabe and Ito's palette, which colour-blind readers can tell apart.
RED, ORANGE, BLUE, SKY, GREEN, PINK = "#D55E00", "#E69F00", "#0072B2", "#56B4E9", "#009E73", "#CC79A7"
INK, GREY, FAINT, PURPLE = "#1d2430", "#6b7280", "#dfe3e8", "#6b21a8"
SILVER = "#b6bdc7"
SERIES = (RED, ORANGE, BLUE, SKY, GREEN, PINK, GREY, SILVER)

# matplotlib's own font has no Chinese, so a model's name may need one of the system's.
_FALLBACKS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")

# Used as a decorator. Text is never read as mathematics, so a model may be called `$x$`.
styled = matplotlib.rc_context(
    {
        "font.family": ["DejaVu Sans", *(name for name in _FALLBACKS if name in font_manager.get_font_names())],
        "font.size": 9.5,
        "text.parse_math": False,
        "text.color": INK,
        "axes.edgecolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "pdf.fonttype": 42,
    }
)


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    canvas: Canvas
    note: str
    origins: Sequence[str]
    numbers: Sequence[Number] = ()

    @styled
    def render(self, kind: str) -> bytes:
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the figure shows a box, which says as much
            metadata = {"CreationDate": None} if kind == "pdf" else None
            self.canvas.savefig(buffer, format=kind, dpi=180, metadata=metadata)
        return buffer.getvalue()


def plain_grid(plot: Axes, axis: Literal["x", "y"]) -> None:
    """Faint lines along the axis that carries the values, and no ticks on the other."""
    plot.grid(axis=axis, color=FAINT, lw=0.6)
    plot.set_axisbelow(True)
    plot.tick_params(axis="y" if axis == "x" else "x", length=0)


def stamp(canvas: Canvas, origins: Sequence[str]) -> None:
    """A saved figure travels without its caption, so it says itself where its numbers come from."""
    if "sample" in origins:
        canvas.text(0.5, 0.5, "INVENTED SAMPLE", size=38, color=RED, alpha=0.22, ha="center", va="center", rotation=12)
    strip = 0.16 / canvas.get_figheight()
    canvas.set_layout_engine("constrained", rect=(0, strip, 1, 1 - strip))
    canvas.text(0.995, 0.005, f"Numbers: {', '.join(origins)}", size=7.5, color=GREY, ha="right", va="bottom")
