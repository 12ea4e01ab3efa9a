"""What the rules share: a finding, and a table's cells with what is known about their columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from medeval_lib.papers.model import Cell
from medeval_lib.papers.spellings import Meaning, meaning
from medeval_lib.review.precision import half_unit

K = TypeVar("K", bound=Hashable)

_AVERAGE = re.compile(r"(?i)\b(?:avg|average|mean)\b(?! ?(?:iou|ttft|time|error|latency|precision|length|abs|sq))")
_OVERALL = re.compile(r"(?i)\b(?:overall|all|total)\b")
# Whole words only, and not the first half of a name such as Diff-VQA.
_GAIN = re.compile(
    r"(?i)[Δ∆△](?![a-z-]{3})|(?<![\w-])(?:delta|gains?|improv|improvements?|impr|diff|difference)(?![\w-])|^vs\b|[Δ∆△](?:acc|avg|bleu)"
)
_QUESTION_SET = re.compile(r"(?i)qa\b|vqa|slake|mmlu|mmmu|usmle|\bacc(?:uracy)?\b")


@dataclass(frozen=True)
class Finding:
    """A fact about printed numbers. If it is `context`, it is a note and not an inconsistency."""

    rule: str
    table: str
    group: str
    model: str
    dataset: str
    metric: str
    message: str
    context: bool = False
    source: str = ""  # the other paper, if the rule compares two


def about(cell: Cell, rule: str, message: str, *, context: bool = False) -> Finding:
    return Finding(rule, cell.table, cell.group, cell.model, cell.dataset, cell.metric, message, context)


def grouped(cells: Iterable[Cell], key: Callable[[Cell], K]) -> dict[K, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return dict(groups)


def by_column(cells: Iterable[Cell]) -> dict[tuple[str, str], list[Cell]]:
    return grouped(cells, lambda cell: cell.column)


def by_row(cells: Iterable[Cell]) -> list[dict[tuple[str, str], Cell]]:
    """Each row's cells by column. A row that repeats another's name is a row of its own."""
    rows: dict[tuple[str, str, str], list[dict[tuple[str, str], Cell]]] = defaultdict(list)
    for cell in cells:
        alike = rows[cell.table, cell.group, cell.model]
        if not alike or cell.column in alike[-1]:
            alike.append({})
        alike[-1][cell.column] = cell
    return [row for alike in rows.values() for row in alike]


def is_average(label: str) -> bool:
    return _AVERAGE.search(label) is not None


def is_overall(label: str) -> bool:
    return _OVERALL.search(label) is not None


def is_gain(label: str) -> bool:
    return _GAIN.search(label) is not None


def is_derived_row(model: str) -> bool:
    return is_gain(model) or re.fullmatch(r"(?i)\W*(?:avg|average|mean|total|sum)\W*", model) is not None


def measured(cells: Iterable[Cell]) -> list[Cell]:
    """Without gains, and without rows that average other rows."""
    return [cell for cell in cells if not is_derived_row(cell.model) and not is_gain(cell.label)]


def kind(cell: Cell) -> Meaning | None:
    """What a column measures. With no metric named, a question set or a known size implies accuracy."""
    if found := meaning(cell.metric):
        return found
    if re.search(r"(?i)\br(?:1|ecall)?\s*@|\biou\s*[=@]", cell.label):
        return Meaning("recall-at", counted=True)
    unnamed = not cell.metric or is_overall(cell.metric)
    implied = _QUESTION_SET.search(cell.label if unnamed else cell.metric) or (unnamed and cell.n)
    return meaning("accuracy") if implied else None


def is_share(cell: Cell) -> bool:
    """Whether the cell is a count out of a known n."""
    found = kind(cell)
    counted = found is not None and (found.counted or found.key == "open")
    return counted and bool(cell.n) and not is_average(cell.label)


def scale_of(column: Iterable[Cell]) -> int:
    values = [cell.value for cell in column]
    return 100 if 2 * sum(value > 1 for value in values) >= len(values) else 1


def slack(cell: Cell) -> float:
    return half_unit(cell.printed)


def turned(cell: Cell) -> Cell:
    """The cell with rows and columns exchanged, so that a rule for columns serves rows too."""
    return replace(cell, group="", model=cell.label, dataset=cell.model, metric="", n=None)
