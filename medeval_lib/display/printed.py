"""A paper's printed tables, with their scaling notes and a user's own runs below."""

from collections.abc import Sequence
from dataclasses import replace

from medeval_lib.display.table import Column, Entry, Row, Table, capital, file_name, label, scaled, text_table, turned
from medeval_lib.errors import unknown
from medeval_lib.papers.model import Cell, Paper, PrintedMetric, PrintedTable
from medeval_lib.review.auditing.columns import is_derived_row
from medeval_lib.review.rescoring import Rescored, Rescoring

Heading = tuple[str, str]


def title_of(metric: PrintedMetric) -> str:
    return metric.short or capital(label(metric.label))


def _printed_as(metric: PrintedMetric) -> str:
    return metric.unknown_scale or (f"×{metric.scale:g}" if metric.scale != 1 else "as it is")


def scaling_note(*metrics: PrintedMetric) -> str:
    """A sentence for each metric. In a wide table, those on one scale share a sentence."""
    sentences = {}
    for metric in metrics:
        above = ", so values above 100 are normal" if metric.scale == 100 and not metric.native.endswith("1") else ""
        sentences[title_of(metric)] = f"native {metric.native}, printed {_printed_as(metric)}{above}"
    if len(sentences) <= 5 and (len(sentences) < 3 or len(set(sentences.values())) > 2):
        return " ".join(f"{name}: {text}." for name, text in sentences.items())
    return " ".join(
        f"{', '.join(name for name in sentences if sentences[name] == text)}: {text}."
        for text in dict.fromkeys(sentences.values())
    )


def scaling(paper: Paper) -> Table:
    """What each printed column holds, and on what scale."""
    rows = []
    for metric in (metric for metric in paper.metrics.values() if metric.note):
        values = [cell for cell in paper.cells if cell.metric == metric.label and not is_derived_row(cell.model)]
        values = [cell for cell in values if not paper.tables[cell.table].quotes]
        ends = dict.fromkeys(pick(values, key=lambda cell: cell.value).printed for pick in (min, max) if values)
        rows.append([title_of(metric), metric.native, _printed_as(metric), "–".join(ends) or "none held", metric.note])
    labels = ["Column", "Native range", "Printed", "Printed values", "What it is"]
    return text_table("scaling", "The scale of each printed column", labels, rows)


def printed_origins(cells: Sequence[Cell]) -> list[str]:
    return ["printed", *["second-hand"] * any(cell.basis != "primary" for cell in cells)]


def printed_table(paper: Paper, name: str, own: Rescoring | None = None) -> Table:
    """A table as printed, with marks worked out afresh. Rows for a user's `own` runs follow it."""
    if name not in paper.tables:
        raise unknown("table", name, paper.tables)
    table, cells = paper.tables[name], paper.cells_of(name)
    examples = {paper.heading(cell): cell for cell in cells}
    datasets, metrics = (list(dict.fromkeys(names)) for names in zip(*examples, strict=True))
    headings = sorted(examples, key=lambda heading: (datasets.index(heading[0]), _order(paper, heading, examples)))
    marks, mixed = _marks(paper, table, cells), len({cell.basis for cell in cells}) > 1
    by_place = {(_section(table, cell), cell.model, paper.heading(cell)): cell for cell in cells}
    sections = list(dict.fromkeys(section for section, _, _ in by_place))

    def entry(cell: Cell | None) -> Entry:
        if cell is None:
            return Entry()
        details = ["second-hand" * (mixed and cell.basis != "primary"), cell.edit and f"yours: {cell.edit}"]
        return Entry(cell.printed, marks.get(cell, ""), "; ".join(filter(None, details)))

    rows = [
        Row(
            [Entry(model), *(entry(by_place.get((section, model, heading))) for heading in headings)],
            paper.groups.get(section, section),
            paper.is_own(model),
        )
        for section, model in sorted(dict.fromkeys(p[:2] for p in by_place), key=lambda p: sections.index(p[0]))
    ]
    added = _own_rows(paper, table, [examples[heading] for heading in headings], own.results if own else ())
    within = " within each group" * (table.ranked == "sections" and len(sections) > 1)
    notes = [
        scaling_note(*(paper.metrics[metric] for metric in metrics)),
        " ".join(
            [
                *[table.note] * bool(table.note),
                *["Every value is second-hand."] * all(cell.basis != "primary" for cell in cells),
                *[f"Bold is best and underlined second best{within}, worked out here."] * bool(marks),
            ]
        ),
        *(f"{title_of(m)}. {m.note}" for m in map(paper.metrics.__getitem__, metrics) if m.lacking and "*" in m.label),
        "Your runs are recomputed and not ranked. †: not comparable with the printed column. ≈: approximate."
        * bool(added),
    ]
    columns = [
        Column(dataset, detail="note")
        if len(metrics) == 1
        else Column(title_of(paper.metrics[metric]), dataset, detail="note")
        for dataset, metric in headings
    ]
    made = Table(
        file_name(name),
        table.title,
        [Column("Model", numeric=False, detail="note"), *columns],
        rows + added,
        list(filter(None, notes)),
        printed_origins(cells) + ["recomputed"] * bool(added),
    )
    return turned(made, "Metric") if table.models_across else made


def _order(paper: Paper, heading: Heading, examples: dict[Heading, Cell]) -> int:
    """A table known in part lists its columns in no order, so the paper's list of metrics gives one."""
    return list(paper.metrics).index(heading[1]) * any(cell.basis != "primary" for cell in examples.values())


def added_tables(paper: Paper, own: Rescoring | None = None) -> list[Table]:
    """The tables that a user's file of cells has started."""
    names = [name for name in paper.tables if all(cell.edit == "added" for cell in paper.cells_of(name))]
    return [printed_table(paper, name, own) for name in names]


def related_table(paper: Paper, source: str) -> Table:
    """Another paper's table, with this paper's rows below it."""
    name = paper.related[source][0].table
    columns = {cell.column for cell in paper.related[source]}
    ours = [
        replace(cell, table=name)
        for cell in paper.cells
        if paper.is_own(cell.model) and cell.column in columns and cell.edit != "added"
    ]
    note = f"This is {source}'s choice of models, not {paper.name}'s list of baselines. Their splits may differ."
    table = PrintedTable(name, f"{paper.name} in the {source} paper's comparison", note, groups_are="ignored")
    return printed_table(replace(paper, cells=(*paper.related[source], *ours), tables={name: table}), name)


def _section(table: PrintedTable, cell: Cell) -> str:
    return cell.group if table.groups_are in ("sections", "variants") else ""


def ranked_cells(paper: Paper, table: str) -> list[Cell]:
    unranked = paper.tables[table].unranked
    return [cell for cell in paper.cells_of(table) if cell.group not in unranked and not is_derived_row(cell.model)]


def _marks(paper: Paper, table: PrintedTable, cells: Sequence[Cell]) -> dict[Cell, str]:
    def contest(cell: Cell) -> tuple[str, Heading]:
        return _section(table, cell) * (table.ranked == "sections"), paper.heading(cell)

    marks, ranked = {}, ranked_cells(paper, table.name) if len({cell.model for cell in cells}) > 1 else []
    for cell in ranked:
        rivals = [other.value for other in ranked if contest(other) == contest(cell)]
        rank = sorted(set(rivals), reverse=paper.metrics[cell.metric].higher_is_better).index(cell.value)
        if len(rivals) > rank + 1 or len(set(rivals)) > 2:
            marks[cell] = {0: "best", 1: "second"}.get(rank, "")
    return marks


def _own_rows(paper: Paper, table: PrintedTable, examples: Sequence[Cell], results: Sequence[Rescored]) -> list[Row]:
    """`examples` holds a printed cell of each column."""
    datasets = [dataset.name if dataset else "" for dataset in map(paper.dataset_of, examples)]
    results = [result for result in results if result.output.is_own and result.output.dataset.name in datasets]
    rows = []
    for model in dict.fromkeys(result.output.model for result in results):
        runs = {result.output.dataset.name: result for result in results if result.output.model == model}
        ways = {"": f"protocol {next(iter(runs.values())).protocol.protocol}"}
        if any(result.stored for result in runs.values()):
            ways[":stored"] = "verdicts stored in the file"
        if live := next((result.live for result in runs.values() if result.live), None):
            ways["-judged"] = f"judged by {live.judge}"
        for way, description in ways.items():
            cells = [_own_entry(paper, runs.get(d), cell, way) for d, cell in zip(datasets, examples, strict=True)]
            entries = [entry for entry, _ in cells]
            parts = [part for part, cell in zip(cells, examples, strict=True) if cell.dataset != table.average]
            if len(parts) < len(cells) and all(value is not None for _, value in parts):
                mean = sum(value or 0 for _, value in parts) / len(parts)
                at = [cell.dataset for cell in examples].index(table.average)
                unlike = any("†" in entry.text for entry, _ in parts)
                entries[at] = Entry(f"{mean:.{examples[at].decimals}f}{'†' * unlike}")
            rows.append(Row([Entry(model, detail=description), *entries], "Your runs (recomputed)"))
    return rows


def _own_entry(paper: Paper, result: Rescored | None, example: Cell, way: str) -> tuple[Entry, float | None]:
    """`way` ends the metric's name. Where the paper used no judge, a judged row repeats the rules' value."""
    metric = paper.metrics[example.metric]
    if result is None or not metric.name:
        return Entry(), None
    dataset, n = result.output.dataset, len(result.output.run)
    score = result.score_of(metric.name + ("" if way == "-judged" and not dataset.judged else way), example.dataset)
    if score is None:
        return Entry(), None
    as_judged = result.judged if way == ":stored" else score.judge == paper.judge
    other_judge = score.judge not in ("", "stored", paper.judge)
    unlike = any(
        (result.output.mismatch, dataset.lacking, metric.lacking, dataset.judged and not as_judged, other_judge)
    )
    notes = [f"partial: {n:,} of {dataset.n:,}"] if dataset.n and n < dataset.n else []
    entry = scaled(score, metric.scale, interval=False, digits=paper.digits(metric))
    detail = "; ".join(notes + ["imported"] * (score.variant == "imported") + ["native"] * bool(metric.unknown_scale))
    return Entry(entry.text + "†" * unlike, detail=detail), score.value * metric.scale
