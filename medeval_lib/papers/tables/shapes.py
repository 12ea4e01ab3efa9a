"""Find the models, columns and numbers in a sheet, whether it is wide, long or turned on its side."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from medeval_lib.errors import InputError
from medeval_lib.papers.model import Cell
from medeval_lib.papers.spellings import meaning, parse_printed, undecorated
from medeval_lib.papers.tables.sheet import Box, Line, Sheet
from medeval_lib.runs.names import name_key

_MODEL = re.compile(r"(?:model|method|system|approach|name)s?(?:name)?")
_DATASET = re.compile(r"(?:dataset|benchmark|task|data|testset|subset|subject)s?")
_METRIC = re.compile(r"(?:metric|measure)s?")
_GROUP = re.compile(r"(?:group|type|category|setting|family)s?")
_VALUE = re.compile(r"value|score|result|printed")
_SIZE = re.compile(r"n|testsize|samples|questions|items")
_DESCRIPTIVE = re.compile(
    r"|no|id|index|rank|year|date|venue|ref|reference|source|url|modelurl|institution|shots?|res|resolution|frames"
    r"|(?:model|llm|train|training|data)?(?:size|params?|parameters)[bm]?|(?:unnamed\d+)"
)
_BLANK = re.compile(r"[-–—−/\\×✗?*†]*|n/?a|nan|none|null|oom|n\.a\.", re.IGNORECASE)


@dataclass
class Found:
    cells: list[Cell] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, box: Box, cell: Cell) -> None:
        if printed := parse_printed(box.text):
            self.cells.append(
                replace(cell, printed=printed.digits, mark=box.mark, averaged=printed.averaged, gain=printed.gain)
            )
        elif not _BLANK.fullmatch(box.text):
            self.warnings.append(
                f"{cell.source}: {box.text!r} under {cell.label!r} is not one number, so it was not audited."
            )


def read_sheet(sheet: Sheet, name: str, place: str, found: Found) -> None:
    """`place` names the file in messages."""
    lines = [line for line in sheet.lines if line.filled]
    width = max((len(line.boxes) for line in lines), default=0)
    titles = 0
    while titles < len(lines) - 1 and len(lines[titles].filled) == 1 and lines[titles].boxes[0].text:
        titles += 1
    header = lines[titles].boxes if lines else []
    longer = [line for line in lines[titles:] if any(box.text for box in line.boxes[len(header) :])]
    if longer and not any(box.continued for box in header):
        raise InputError(
            f"{place}, row {longer[0].number}: more cells than the header has. Look for a stray delimiter, "
            "such as a decimal comma that is not in quotes."
        )
    lines = [replace(line, boxes=line.boxes + [Box()] * (width - len(line.boxes))) for line in lines[titles:]]
    if not lines:
        return
    keys = [name_key(box.text) for box in lines[0].boxes]
    if any(map(_VALUE.fullmatch, keys)) and any(_DATASET.fullmatch(k) or _METRIC.fullmatch(k) for k in keys):
        _long(lines, keys, name, place, found)
    else:
        _wide(lines, name, place, found)


def _size(text: str) -> int | None:
    found = re.search(r"(?i)(?:^|\bn\s*=\s*)(\d[\d,]{0,10})(?:\.0)?\s*(?:$|\))", text)
    return int(found[1].replace(",", "")) or None if found else None


def _long(lines: Sequence[Line], keys: list[str], name: str, place: str, found: Found) -> None:
    def text(line: Line, pattern: re.Pattern[str] | str) -> str:
        return next((box.text for key, box in zip(keys, line.boxes, strict=True) if re.fullmatch(pattern, key)), "")

    if not any(map(_MODEL.fullmatch, keys)):
        raise InputError(f"{place}, row {lines[0].number}: a long table needs a `model` column. Add one.")
    for line in lines[1:]:
        value = next(box for key, box in zip(keys, line.boxes, strict=True) if _VALUE.fullmatch(key))
        row = (text(line, "table") or name, text(line, _GROUP), text(line, _MODEL))
        cell = Cell(*row, text(line, _DATASET), text(line, _METRIC), "", f"{place}, row {line.number}")
        found.add(value, replace(cell, basis=text(line, "basis") or "primary", n=_size(text(line, _SIZE))))


def _is_number(box: Box) -> bool:
    return parse_printed(box.text) is not None


def _headings(header: Sequence[Line], first_value: int) -> list[list[str]]:
    """Each column's heading, level by level. An upper heading runs on over blank cells to its right."""
    levels = []
    for depth, line in enumerate(header):
        merged = any(box.continued for box in line.boxes)
        texts: list[str] = []
        for index, box in enumerate(line.boxes):
            runs_on = box.continued or (not merged and not box.text and index > first_value and depth < len(header) - 1)
            texts.append(texts[-1] if runs_on and texts else box.text)
        levels.append(texts)
    return [
        list(dict.fromkeys(text for text in column if not _BLANK.fullmatch(text)))
        for column in zip(*levels, strict=True)
    ]


def _header_depth(lines: Sequence[Line]) -> int:
    def is_heading(above: Line, line: Line) -> bool:
        corner, key = line.boxes[0].text, name_key(line.boxes[0].text)
        if numbers := [box for box in line.boxes[1:] if _is_number(box)]:
            # Thresholds such as 0.3 0.5 0.7 make a heading of numbers, with nothing to its left.
            return not corner and all(re.fullmatch(r"0\.\d", box.text) for box in numbers)
        names_a_column = any(pattern.fullmatch(key) for pattern in (_MODEL, _DATASET, _METRIC, _GROUP))
        under_spanners = not all(box.text for box in above.boxes) and any(meaning(text) for text in line.filled[1:])
        return not corner or (len(line.filled) > 1 and (names_a_column or under_spanners or not above.boxes[0].text))

    return next((depth for depth in range(1, len(lines)) if not is_heading(lines[depth - 1], lines[depth])), len(lines))


def _wide(lines: Sequence[Line], name: str, place: str, found: Found) -> None:
    depth = _header_depth(lines)
    body = lines[depth:]
    columns = list(zip(*(line.boxes for line in body if len(line.filled) > 1), strict=True))

    def is_numeric(boxes: Sequence[Box]) -> bool:
        written = [box for box in boxes if not _BLANK.fullmatch(box.text)]
        return 2 * sum(map(_is_number, written)) >= max(len(written), 1)

    numeric = [index for index, boxes in enumerate(columns) if is_numeric(boxes)]
    if not numeric:
        return
    headings = _headings(lines[:depth], next((index for index in numeric if index), 1))
    keys = [name_key(" ".join(heading[-1:])) for heading in headings]
    sizes = [index for index in numeric if _SIZE.fullmatch(keys[index])]
    labels = [index for index in range(len(columns)) if index not in numeric and any(b.text for b in columns[index])]
    labels = [index for index in labels if not keys[index] or not _DESCRIPTIVE.fullmatch(keys[index])] or [0]
    described = [index for index in numeric if _DESCRIPTIVE.fullmatch(keys[index]) and not headings[index][:-1]]
    described = [index for index in described if keys[index] or not headings[index]]  # Δ has no letters of ours
    values = [index for index in numeric if index not in (*sizes, *labels, *described)]
    details = [index for index in labels if values and index < values[0]] or labels[:1]
    details += [index for index in described if re.search("size|param|shot", keys[index])]

    for index in (index for index in labels if index not in details and any(map(_is_number, columns[index]))):
        found.warnings.append(
            f"{place}: the column {' '.join(headings[index])!r} is mostly not numbers, so it was not audited."
        )

    rows = list(_rows(body, details))
    names = [texts[index] for _, _, texts in rows for index in details]
    has_models = any(_MODEL.fullmatch(keys[index]) for index in details)
    lists_measures = any(_DATASET.fullmatch(keys[i]) or _METRIC.fullmatch(keys[i]) for i in details)
    headed_by_metrics = any(meaning(headings[index][-1]) for index in values if headings[index])
    measures_down = sum(len(text) > 1 and meaning(text) is not None for text in names) * 2 > len(rows)
    turned = not headed_by_metrics and (measures_down or (lists_measures and not has_models))
    for line, group, texts in rows:
        n = next((_size(line.boxes[index].text) for index in sizes), None)
        if _SIZE.fullmatch(name_key(texts[details[0]])):  # a row of test sizes
            for index in values:
                headings[index][-1] += f" (n={line.boxes[index].text})" if _size(line.boxes[index].text) else ""
            continue
        for index in values:
            cell = Cell(name, group, "", "", "", "", f"{place}, row {line.number}", n=n, block=line.block)
            if turned:
                parts = [part for part in (group, *texts.values()) if part]
                cell = _in_column(replace(cell, group="", model=" ".join(headings[index]), block=0), parts)
            else:
                cell = _in_row(cell, texts, keys, headings[index])
            found.add(line.boxes[index], cell)


def _rows(body: Sequence[Line], labels: list[int]) -> Iterator[tuple[Line, str, dict[int, str]]]:
    """Each row of numbers, with its group's title and its labels. A blank outer label repeats the one above."""
    group, above = "", ""
    for line in body:
        if len(line.filled) == 1 and not _is_number(Box(line.filled[0])):
            group = line.filled[0]
            continue
        texts = {index: line.boxes[index].text for index in labels}
        if len(labels) > 1:
            # A multirow label may be written on any row of its block.
            beside = [
                other.boxes[labels[0]].text for other in body if other.block == line.block and len(other.filled) > 1
            ]
            only = set(filter(None, beside))
            above = texts[labels[0]] = texts[labels[0]] or (only.pop() if len(only) == 1 else above)
        yield line, group, texts


def _in_row(cell: Cell, texts: dict[int, str], keys: list[str], heading: list[str]) -> Cell:
    datasets = [index for index in texts if _DATASET.fullmatch(keys[index]) and len(texts) > 1]
    metrics = [index for index in texts if _METRIC.fullmatch(keys[index])]
    rest = [index for index in texts if index not in datasets + metrics]
    first = next((index for index in rest if _MODEL.fullmatch(keys[index])), None)
    groups = [index for index in rest if (index < first if first is not None else _GROUP.fullmatch(keys[index]))]
    model = " ".join(texts[index] for index in rest if index not in groups and not _BLANK.fullmatch(texts[index]))
    group = " ".join(filter(None, [cell.group, *(texts[index] for index in groups)]))
    parts = [*(texts[index] for index in datasets), *heading, *(texts[index] for index in metrics)]
    return _in_column(replace(cell, group=group, model=model or cell.source.rpartition(", ")[2]), parts)


def _in_column(cell: Cell, parts: list[str]) -> Cell:
    """Split a column's heading into dataset and metric."""
    whole = " ".join(parts)
    n = cell.n or next(filter(None, (_size(part) for part in parts if "=" in part)), None)
    words = list(filter(None, map(undecorated, parts))) or [whole]
    if len(words) == 1 and not meaning(words[0]):  # `IU X-Ray BLEU-4` in one heading
        cuts = (found for found in re.finditer(r"[\s_/(]+", words[0]) if len(words[0]) - found.end() > 1)
        cut = next((cut for cut in cuts if meaning(words[0][cut.end() :])), None)
        words = [words[0][: cut.start()].rstrip(" -:,"), words[0][cut.end() :].rstrip(")")] if cut else words
    at = next((i for i in reversed(range(len(words))) if meaning(words[i])), len(words) - 1 if words[1:] else None)
    dataset = " ".join(word for index, word in enumerate(words) if index != at)
    direction = "↓" if "↓" in whole else "↑" if "↑" in whole else ""
    return replace(cell, dataset=dataset, metric="" if at is None else words[at], n=n, direction=direction)
