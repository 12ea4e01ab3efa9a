"""A table ready to show, and the record of each number in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from medeval_lib.papers.model import Cell
from medeval_lib.review.scores import Score

_TITLES = {title.lower(): title for title in ("CIDEr", "BERTScore", "CheXbert", "RadGraph", "Semb", "RaTEScore")}
_TITLES |= {"chexpert": "CheXpert-style", "radcliq": "RadCliQ", "f1": "F1"}


@dataclass(frozen=True)
class Number:
    """One row of cells.csv. `value` and the interval are on the printed scale."""

    table: str
    group: str
    model: str
    dataset: str
    metric: str
    origin: str
    basis: str
    value: str
    scale: str
    verdict: str = ""
    signature: str = ""
    source: str = ""
    missing: str = ""
    n: str = ""
    ci_low: str = ""
    ci_high: str = ""
    note: str = ""


@dataclass(frozen=True)
class Entry:
    """`mark` is `best`, `second`, or a verdict. `detail` is set small, beside or below the text."""

    text: str = "–"
    mark: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Column:
    label: str
    spanner: str = ""
    numeric: bool = True
    detail: str = "95% interval"

    @property
    def full_label(self) -> str:
        return f"{self.spanner} {self.label}".strip()


@dataclass(frozen=True)
class Row:
    entries: Sequence[Entry]
    group: str = ""
    highlight: bool = False


@dataclass(frozen=True)
class Table:
    """`origins` says where its numbers come from. A table that quotes third-party text is not `exported`."""

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    origins: Sequence[str] = ()
    numbers: Sequence[Number] = ()
    exported: bool = True


def text_table(name: str, title: str, labels: Sequence[str], rows: Sequence[Sequence[str]], **more: Any) -> Table:
    columns = [Column(text, numeric=False) for text in labels]
    return Table(name, title, columns, [Row([Entry(text) for text in row]) for row in rows], **more)


def file_name(text: str) -> str:
    """A table's name as part of a path. A user's file of cells can name tables."""
    return re.sub(r"\W+", "_", text.lower()).strip("_")[:80] or "table"


def label(metric: str) -> str:
    return metric.replace("^-1", "⁻¹")


def metric_title(name: str) -> str:
    """One of our metric names as papers spell it."""
    name, _, variant = name.partition(":")
    if variant:
        return f"{metric_title(name)} ({variant})"
    if name.startswith(("bleu", "rouge", "meteor")):
        return name.upper()
    return " ".join(_TITLES.get(part, part) for part in name.split("-")) if name.split("-")[0] in _TITLES else name


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def scaled(score: Score, scale: float, *, interval: bool = True, digits: int = 1) -> Entry:
    ends = [f"{end * scale:.{digits}f}" for end in score.ci] if score.ci and interval else []
    detail = (" to " if any(end[0] == "-" for end in ends) else "–").join(ends)
    return Entry(f"{'≈' * score.approximate}{score.value * scale:.{digits}f}", detail=detail)


def turned(table: Table, stub: str) -> Table:
    """The table with its rows as columns. Each spanner becomes a group."""
    columns = [Column(row.entries[0].text, row.entries[0].detail, detail="note") for row in table.rows]
    rows = [
        Row([Entry(column.label), *(row.entries[at] for row in table.rows)], column.spanner)
        for at, column in enumerate(table.columns)
    ]
    return replace(table, columns=[Column(stub, numeric=False), *columns], rows=rows[1:])


def printed_number(cell: Cell, scale: float | None, **more: str) -> Number:
    place = (cell.table, cell.group, cell.model, cell.dataset, cell.metric)
    return Number(
        *place, "printed", cell.basis, cell.printed, f"{scale:g}" if scale else "", source=cell.source, **more
    )


def computed_number(place: Sequence[str], origin: str, score: Score, scale: float, source: str, note: str) -> Number:
    """`place` is the table, group, model, dataset and metric."""
    table, group, model, dataset, metric = place
    low, high = (f"{end * scale:.6f}" for end in score.ci) if score.ci else ("", "")
    return Number(
        *(table, group, model, dataset, metric, origin, "primary", f"{score.value * scale:.7f}", f"{scale:g}"),
        signature=score.signature,
        source=source,
        n=str(score.n),
        ci_low=low,
        ci_high=high,
        note=note,
    )
