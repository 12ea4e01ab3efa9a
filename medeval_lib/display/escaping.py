"""Keep a user's text as text in each output format."""

import csv
import html
import io
import re
from collections.abc import Iterable

from medeval_lib.review.plain import printable

_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"},
        **{"–": "--", "−": "$-$", "×": r"$\times$", "≈": r"$\approx$", "†": r"\dag{}", "‡": r"\ddag{}"},
        **{"⁻": "$^{-}$", "¹": "$^{1}$", "…": r"\ldots{}", "±": r"$\pm$", "Δ": r"$\Delta$"},
        **{"→": r"$\to$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "≥": r"$\ge$", "≤": r"$\le$"},
    }
)


def for_html(text: str) -> str:
    return html.escape(printable(text))


def for_latex(text: str) -> str:
    return " ".join(printable(text).split()).translate(_LATEX)


def for_markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|$~#])", r"\\\1", " ".join(printable(text).split()))
    return html.escape(escaped, quote=False)


def for_csv(rows: Iterable[Iterable[object]]) -> str:
    """CSV text. A cell that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return "" if cell is None or cell != cell else cell
        formula = re.match(r"\s*[=+\-@]", cell) and not re.fullmatch(r"[+-]?[\d.]*", cell)
        return f"'{cell}" if formula else cell

    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(inert, row) for row in rows)
    return buffer.getvalue().encode(errors="replace").decode()
