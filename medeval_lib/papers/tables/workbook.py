"""xlsx sheets as they are displayed: printed digits, fonts and merged headings."""

import io
import re
from pathlib import Path
from typing import Any

from medeval_lib.errors import InputError
from medeval_lib.papers.tables.markdown import box
from medeval_lib.papers.tables.sheet import Box, Line, Sheet


def read_workbook(path: Path, data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except Exception as error:  # a damaged workbook raises zip, XML, key and value errors alike
        raise InputError(f"{path}: this is not a readable xlsx file ({error}). Save it again.") from None
    sheets = []
    for sheet in book.worksheets:
        spanned = {
            (r.min_row, column) for r in sheet.merged_cells.ranges for column in range(r.min_col + 1, r.max_col + 1)
        }
        lines = [
            Line([Box(continued=True) if (number, cell.column) in spanned else _box(cell) for cell in row], number)
            for number, row in enumerate(sheet.iter_rows(min_row=1), 1)
        ]
        sheets.append(Sheet(sheet.title if len(book.worksheets) > 1 else "", lines))
    return sheets


def _box(cell: Any) -> Box:
    typed = box(_displayed(cell.value, cell.number_format))
    return Box(typed.text, "bold" if cell.font.b else "underline" if cell.font.u else typed.mark)


def _displayed(value: Any, pattern: str) -> str:
    """The digits that a reader sees, since they set the precision."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    digits = re.search(r"0(?:\.(0+))?", pattern)
    if digits is None:
        return f"{value:.10f}".rstrip("0").removesuffix(".")
    percent = "%" in pattern
    return f"{value * (100 if percent else 1):.{len(digits[1] or '')}f}{'%' * percent}"
