"""One table in four formats: HTML, CSV, Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from medeval_lib.display.escaping import UNICODE_TEXT, for_csv, for_html, for_latex, for_markdown
from medeval_lib.display.table import Column, Entry, Row, Table

# Jupyter would otherwise typeset whatever lies between two dollar signs.
CLASSES = "medeval tex2jax_ignore mathjax_ignore"
_FLAGS = re.compile(r"--(judge|base-url|max-calls|allow-mimic-upload)(?![\w-])(?: (?=[A-Z]+\b))?")


def _groups(table: Table) -> Iterator[tuple[str, list[Row]]]:
    return ((group, list(rows)) for group, rows in groupby(table.rows, lambda row: row.group))


def _spanners(table: Table) -> list[tuple[str, int]]:
    spans = [(text, len(list(columns))) for text, columns in groupby(table.columns, lambda column: column.spanner)]
    return spans if any(text for text, _ in spans) else []


def note_html(note: str) -> str:
    """A report's reader sets notebook parameters, so a remedy that names a flag is put in those terms."""
    note = _FLAGS.sub(lambda found: found[1].upper().replace("-", "_") + "=" + "1" * ("mimic" in found[1]), note)
    return re.sub("`([^`]+)`", r"<code>\1</code>", for_html(note))


def badges(origins: Sequence[str]) -> str:
    return "".join(f' <span class="badge {origin}">{origin}</span>' for origin in origins)


def to_html(table: Table, heading: str) -> str:
    def cell(entry: Entry, column: Column) -> str:
        text = for_html(entry.text)
        text = {"best": f"<b>{text}</b>", "second": f"<u>{text}</u>"}.get(entry.mark, text)
        if entry.mark not in ("", "best", "second"):
            text = f'<span class="badge {entry.mark.replace(" ", "-")}">{text}</span>'
        kind = "number" if column.numeric else "text short" if len(entry.text) < 20 else "text"
        detail = f"<small>{for_html(entry.detail)}</small>" if entry.detail else ""
        return f'<td class="{kind}" dir="auto">{text}{detail}</td>'

    spanners = "".join(
        f'<th colspan="{width}" class="{"spanner" * bool(text)}">{for_html(text)}</th>'
        for text, width in _spanners(table)
    )
    kinds = [
        ("number" if column.numeric else "text") + " short" * (" " not in column.label) for column in table.columns
    ]
    labels = "".join(
        f'<th scope="col" class="{kind}">{for_html(column.label)}</th>'
        for kind, column in zip(kinds, table.columns, strict=True)
    )
    body = []
    for group, rows in _groups(table):
        if group:
            body.append(f'<tr class="group"><th colspan="{len(table.columns)}">{for_html(group)}</th></tr>')
        for row in rows:
            body.append(f'<tr class="{"own" * row.highlight}">{"".join(map(cell, row.entries, table.columns))}</tr>')
    is_narrow = len(table.columns) < 4 and table.columns[-1].numeric
    notes = "".join(f'<p class="note">{note_html(note)}</p>' for note in table.notes)
    return (
        f'<figure class="{CLASSES}" id="table-{table.name}">'
        f"<figcaption><b>{heading}.</b> {for_html(table.title)}{badges(table.origins)}</figcaption>"
        f'<div class="scroll"><table class="{"wide" * (len(table.columns) > 12)}{"narrow" * is_narrow}">'
        f"<thead>{spanners and f'<tr>{spanners}</tr>'}<tr>{labels}</tr></thead>"
        f"<tbody>{''.join(body)}</tbody></table></div>{notes}</figure>"
    )


def to_csv(table: Table) -> str:
    detailed = [any(row.entries[index].detail for row in table.rows) for index in range(len(table.columns))]
    grouped = any(row.group for row in table.rows)

    def line(group: str, pairs: Sequence[tuple[str, str]]) -> list[str]:
        cells = (text for pair, both in zip(pairs, detailed, strict=True) for text in pair[: 1 + both])
        return [*([group] if grouped else []), *cells]

    header = line("Group", [(column.full_label, f"{column.full_label}: {column.detail}") for column in table.columns])
    rows = (line(row.group, [("" if e == Entry() else e.text, e.detail) for e in row.entries]) for row in table.rows)
    return for_csv([header, *rows])


def _caption(table: Table) -> str:
    return table.title + (f" ({', '.join(table.origins)})" if table.origins else "")


def to_markdown(table: Table) -> str:
    def cell(entry: Entry) -> str:
        text = for_markdown(entry.text)
        text = {"best": f"**{text}**", "second": f"<ins>{text}</ins>"}.get(entry.mark, text)
        return f"{text} ({for_markdown(entry.detail)})" if entry.detail else text

    lines = [
        [for_markdown(column.full_label) for column in table.columns],
        ["---:" if column.numeric else ":---" for column in table.columns],
    ]
    for group, rows in _groups(table):
        if group:
            lines.append([f"*{for_markdown(group)}*"] + [""] * (len(table.columns) - 1))
        lines += [list(map(cell, row.entries)) for row in rows]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([f"**{for_markdown(_caption(table))}**", grid, *map(for_markdown, table.notes)]) + "\n"


def to_latex(table: Table) -> str:
    def cell(entry: Entry) -> str:
        text = for_latex(entry.text)
        text = {"best": rf"\textbf{{{text}}}", "second": rf"\underline{{{text}}}"}.get(entry.mark, text)
        return rf"{text} {{\scriptsize({for_latex(entry.detail)})}}" if entry.detail else text

    def alignment(index: int, column: Column) -> str:
        prose = any(len(row.entries[index].text) > 45 for row in table.rows)
        return "r" if column.numeric else "p{8cm}" if prose else "l"

    lines = [r"\toprule"]
    if spans := _spanners(table):
        lines.append(
            " & ".join(rf"\multicolumn{{{width}}}{{c}}{{{for_latex(text)}}}" for text, width in spans) + r" \\"
        )
        start = 1
        for text, width in spans:
            lines += [rf"\cmidrule(lr){{{start}-{start + width - 1}}}"] if text else []
            start += width
    lines.append(" & ".join(for_latex(column.label) for column in table.columns) + r" \\")
    for group, rows in _groups(table):
        lines.append(r"\midrule")
        if group:
            lines.append(rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{for_latex(group)}}}}} \\")
        lines += [" & ".join(map(cell, row.entries)) + r" \\" for row in rows]
    latex = "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            rf"\caption{{{for_latex(_caption(table))}}}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(alignment(*pair) for pair in enumerate(table.columns))}}}",
            *lines,
            r"\bottomrule",
            r"\end{tabular}}\smallskip",
            *(rf"\par{{\footnotesize\raggedright {for_latex(note)}\par}}" for note in table.notes),
            "\\end{table}\n",
        ]
    )
    return f"{UNICODE_TEXT}\n{latex}" if r"\unicodetext{" in latex else latex
