"""The rows for a user's own runs, below a printed table."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto

from medeval_lib.metrics import imported
from medeval_lib.papers.paper import Cell, Paper, PrintedTable
from medeval_lib.papers.rescore import Rescored
from medeval_lib.scoring.result import Score
from medeval_lib.scoring.scale import as_printed, on_scale
from medeval_lib.tables.table import Entry, Row


class _Marker(Enum):
    """Who marked the answers. A model gets a row for each."""

    RULES = auto()
    FILE = auto()
    JUDGE = auto()


def own_rows(paper: Paper, table: PrintedTable, examples: Sequence[Cell], results: Sequence[Rescored]) -> list[Row]:
    """`examples` holds a printed cell of each column."""
    datasets = [dataset.name if dataset else "" for dataset in map(paper.dataset_of, examples)]
    results = [result for result in results if result.output.is_own and result.output.dataset.name in datasets]
    rows = []
    for model in dict.fromkeys(result.output.model for result in results):
        runs = {result.output.dataset.name: result for result in results if result.output.model == model}
        for marker, description in _markers(runs.values()).items():
            found = [_entry(paper, runs.get(name), cell, marker) for name, cell in zip(datasets, examples, strict=True)]
            entries = _with_average(table, examples, found)
            detail = "; ".join([description, *_how_made(paper, runs.values())])
            rows.append(Row([Entry(model, detail=detail), *entries], "Your runs (recomputed)"))
    return rows


def _how_made(paper: Paper, results: Iterable[Rescored]) -> list[str]:
    """A row may bear a printed model's name and hold another's replies."""
    remarks = []
    for output in (result.output for result in results):
        making = output.run.reading.making
        if making and making.row and paper.model_key(making.model.rpartition("/")[2]) != paper.model_key(output.model):
            remarks.append(f"run as {making.model}")
        if output.is_drawn and output.is_fair_sample:
            remarks.append("random sample")
    return list(dict.fromkeys(remarks))


def _markers(results: Iterable[Rescored]) -> dict[_Marker, str]:
    results = list(results)
    markers = {_Marker.RULES: f"protocol {results[0].scores.protocol}"}
    if any(result.stored for result in results):
        markers[_Marker.FILE] = "verdicts stored in the file"
    if live := next((result.live for result in results if result.live), None):
        markers[_Marker.JUDGE] = f"judged by {live.judge}"
    return markers


def _with_average(table: PrintedTable, examples: Sequence[Cell], found: Sequence[tuple[Entry, bool]]) -> list[Entry]:
    """The entries, with the table's average column filled in if every other column has a value."""
    entries, headings = [entry for entry, _ in found], [cell.dataset for cell in examples]
    parts = [part for part, heading in zip(found, headings, strict=True) if heading != table.average]
    values = [entry.value for entry, _ in parts if entry.value is not None]
    if table.average in headings and values and len(values) == len(parts):
        mean, at = sum(values) / len(values), headings.index(table.average)
        dagger = "†" if any(unlike for _, unlike in parts) else ""
        entries[at] = Entry(as_printed(mean, 1, examples[at].decimals) + dagger, value=mean)
    return entries


def _score(result: Rescored, name: str, heading: str, marker: _Marker) -> Score | None:
    """Where the paper used no judge, a judge's row repeats the rules' value."""
    if marker is _Marker.FILE:
        name = f"{name}:stored"
    elif marker is _Marker.JUDGE and result.output.dataset.judged:
        name = f"{name}-judged"
    return result.score_of(name, heading)


def _entry(paper: Paper, result: Rescored | None, example: Cell, marker: _Marker) -> tuple[Entry, bool]:
    """The entry, and whether it is unlike the printed column."""
    metric = paper.metrics[example.metric]
    score = _score(result, metric.name, example.dataset, marker) if result and metric.name else None
    if result is None or score is None:
        return Entry(), False
    dataset, n = result.output.dataset, len(result.output.run)
    as_judged = result.judged if marker is _Marker.FILE else score.judge == paper.judge
    judged_otherwise = (dataset.judged and not as_judged) or (score.asked_a_judge and score.judge != paper.judge)
    is_biased = not result.output.is_comparable or (result.output.mismatch and score.sample_bias)
    unlike = bool(is_biased or dataset.lacking or metric.lacking or judged_otherwise)
    notes = []
    if dataset.n and n < dataset.n:
        notes.append(f"{'' if result.output.is_fair_sample else 'partial: '}{n:,} of {dataset.n:,}")
    if score.variant == imported.VARIANT:
        notes.append("imported")
    if metric.unknown_scale:
        notes.append("native")
    number = as_printed(score.value, metric.scale, paper.digits(metric))
    text = f"{'≈' if score.approximate else ''}{number}{'†' if unlike else ''}"
    return Entry(text, detail="; ".join(notes), value=on_scale(score.value, metric.scale)), unlike
