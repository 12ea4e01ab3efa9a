"""Read a file of results tables."""

import hashlib
import re
from os import PathLike
from pathlib import Path

from medeval_lib.errors import InputError, shorten
from medeval_lib.papers.model import Paper, PrintedTable
from medeval_lib.papers.tables import html, latex, markdown, shapes, workbook
from medeval_lib.papers.tables.sheet import Found, Line, Sheet
from medeval_lib.runs import formats


def read_tables(file: str | PathLike[str]) -> Paper:
    """The tables in a CSV, TSV, xlsx, Markdown, HTML or LaTeX file, as a paper with nothing else known about it."""
    path = Path(file)
    stored = formats.read_bytes(path)
    data = formats.unzipped(path, stored)
    found = Found()
    if data.startswith(b"PK\x03\x04") or path.suffix.lower() == ".xlsx":
        sheets = workbook.read_workbook(path, data)
    else:
        text, warnings = formats.decode(path, data)
        found.warnings += warnings
        sheets = _from_text(path, text)
    sheets = [part for sheet in sheets for part in shapes.unstacked(sheet)]
    tables: dict[str, PrintedTable] = {}
    for number, sheet in enumerate(sheets, 1):
        name = path.stem if len(sheets) == 1 else f"table {number}"
        before = len(found.cells)
        try:
            shapes.read_sheet(sheet, name, str(path), found)
        except InputError as error:
            if len(sheets) == 1:
                raise
            found.warnings.append(f"{error} So {name} was not audited.")
            continue
        if len(found.cells) == before and any(line.filled for line in sheet.lines):
            found.warnings.append(f"{path}: {name} holds no column of numbers, so it was not audited.")
        tables |= {
            cell.table: PrintedTable(cell.table, shorten(sheet.title, 200) or cell.table)
            for cell in found.cells[before:]
        }
    if not found.cells:
        raise InputError(
            f"{path}: found no table of numbers. Give a header row and a row for each model, or the columns "
            "model, dataset, metric and value; as CSV, xlsx, a Markdown or HTML table or a LaTeX tabular."
        )
    return Paper(
        key="",
        name=path.name,
        citation=str(path),
        protocol="default",
        models=[],
        cells=tuple(found.cells),
        tables=tables,
        metrics={},
        datasets={},
        warnings=tuple(found.warnings),
        files=((str(path), hashlib.sha256(stored).hexdigest()),),
    )


def _from_text(path: Path, text: str) -> list[Sheet]:
    # Comments go, but not their line breaks, so that rows keep their numbers.
    shown = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    marked_up = [*latex.read_latex(text), *markdown.read_markdown(shown), *html.read_html(shown)]
    if marked_up:
        return sorted(marked_up, key=lambda sheet: [line.number for line in sheet.lines[:1]])
    if not text.strip():
        return []

    def evenness(grid: formats.Grid) -> tuple[bool, int]:
        """The right delimiter cuts the header, and gives most rows as many cells."""
        widths = [len(row) for row in grid.rows if any(row)] or [0]
        usual = max(set(widths), key=lambda width: (width > 1) * widths.count(width))
        return usual > 1, widths.count(usual)

    grid = max(formats.delimited(path, text, "\t" if ".tsv" in path.suffixes else ","), key=evenness)
    lines = [Line(list(map(markdown.box, row)), number) for row, number in zip(grid.rows, grid.lines, strict=True)]
    return [Sheet("", lines)]
