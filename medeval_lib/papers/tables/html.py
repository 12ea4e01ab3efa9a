"""HTML tables, which READMEs use wherever a heading spans columns."""

import re

from medeval_lib.papers.tables.markdown import box
from medeval_lib.papers.tables.sheet import MAX_SPAN, Box, Line, Sheet


def _elements(tag: str, text: str) -> list[re.Match[str]]:
    """Each element's attributes and content. Its end tag may be left out."""
    return list(re.finditer(rf"(?is)<{tag}(\s[^<>]*)?>(.*?)(?=</?{tag}[\s>]|\Z)", text))


def _span(name: str, attributes: str | None) -> int:
    found = re.search(rf"(?i){name}\s*=\s*[\"']?(\d{{1,4}})", attributes or "")
    return max(min(int(found[1]), MAX_SPAN), 1) if found else 1


def read_html(text: str) -> list[Sheet]:
    sheets = []
    for table in _elements("table", text):
        lines = []
        hanging: dict[int, tuple[int, Box]] = {}  # by column: the last row that a cell reaches, and the cell
        for depth, row in enumerate(_elements("tr", table[2])):
            boxes = {column: cell for column, (last, cell) in hanging.items() if depth <= last}
            column = 0
            for cell in _elements("t[dh]", row[2]):
                for own in [box(cell[2])] + [Box(continued=True)] * (_span("colspan", cell[1]) - 1):
                    while column in boxes:
                        column += 1
                    boxes[column] = own
                    hanging[column] = depth + _span("rowspan", cell[1]) - 1, own
            number = text.count("\n", 0, table.start(2) + row.start()) + 1
            lines.append(Line([boxes.get(index, Box()) for index in range(max(boxes, default=-1) + 1)], number))
        sheets.append(Sheet(next((box(found[2]).text for found in _elements("caption", table[2])), ""), lines))
    return sheets
