"""Tables of a paper's printed numbers, with their scaling notes and verdicts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from medeval_lib.display.table import Column, Entry, Row, Table, capital, label, scaled, text_table
from medeval_lib.errors import unknown
from medeval_lib.papers.model import Cell, Paper, PrintedMetric
from medeval_lib.review.rescoring import Rescored, Rescoring
from medeval_lib.review.scores import Score
from medeval_lib.review.verdicts import NOT_CHECKED, Verdict


def scaling_note(metric: PrintedMetric) -> str:
    printed = f"printed ×{metric.scale:g}" if metric.scale != 1 else "printed as it is"
    above = ", so values above 100 are normal" if metric.scale == 100 and not metric.native.endswith("1") else ""
    return f"{capital(label(metric.label))}: native {metric.native}, {printed}{above}."


def scaling(paper: Paper) -> Table:
    """What each printed column holds, and on what scale."""
    rows = []
    for metric in paper.metrics.values():
        values = [cell for cell in paper.cells if cell.metric == metric.label]
        low, high = (pick(values, key=lambda cell: cell.value).printed for pick in (min, max))
        rows.append([capital(label(metric.label)), metric.native, f"×{metric.scale:g}", f"{low}–{high}", metric.note])
    labels = ["Column", "Native range", "Printed", "Printed values", "What it is"]
    return text_table("scaling", "The scale of each printed column", labels, rows)


def printed_table(paper: Paper, name: str, own: Rescoring | None = None) -> Table:
    """A table as printed, with marks worked out afresh. Rows for a user's `own` runs follow it."""
    if name not in paper.tables:
        raise unknown("table", name, paper.tables)
    columns, cells = paper.columns(name), paper.cells_of(name)
    marks = _marks(paper, cells)
    by_place = {(cell.group, cell.model, cell.column): cell for cell in cells}
    rows = []
    for group, model in dict.fromkeys((cell.group, cell.model) for cell in cells):
        found = (by_place.get((group, model, column)) for column in columns)
        entries = [Entry(cell.printed, marks.get(cell, "")) if cell else Entry() for cell in found]
        rows.append(Row([Entry(model), *entries], paper.groups.get(group, group), paper.is_own(model)))
    added = _own_rows(paper, name, [result for result in own or () if result.output.dataset.name in dict(columns)])
    metrics = dict.fromkeys(metric for _, metric in columns)
    notes = [
        " ".join(scaling_note(paper.metrics[metric]) for metric in metrics),
        f"{paper.tables[name].note} Bold is best and underlined second best within each group, worked out here.",
    ]
    if added:
        notes.append(
            "Your runs are recomputed and not ranked. †: not comparable with the printed column. ≈: approximate."
        )
    one_metric = len(metrics) == 1
    return Table(
        name,
        paper.tables[name].title,
        [
            Column("Model", numeric=False),
            *(
                Column(d, detail="note") if one_metric else Column(capital(label(m)), d, detail="note")
                for d, m in columns
            ),
        ],
        rows + added,
        notes,
        ["printed", *(["recomputed"] if added else [])],
    )


def _marks(paper: Paper, cells: Sequence[Cell]) -> dict[Cell, str]:
    marks = {}
    for cell in cells:
        rivals = {other.value for other in cells if (other.group, other.column) == (cell.group, cell.column)}
        rank = sorted(rivals, reverse=paper.metrics[cell.metric].higher_is_better).index(cell.value)
        marks[cell] = {0: "best", 1: "second"}.get(rank, "")
    return marks


def _own_rows(paper: Paper, table: str, results: Sequence[Rescored]) -> list[Row]:
    rows = []
    for model in dict.fromkeys(result.output.model for result in results):
        runs = {result.output.dataset.name: result for result in results if result.output.model == model}
        ways = {"": f"protocol {paper.protocol}"}
        if any(result.stored for result in runs.values()):
            ways[":stored"] = "verdicts stored in the file"
        if live := next((result.live for result in runs.values() if result.live), None):
            ways["-judged"] = f"judged by {judge_of(live)}"
        for way, description in ways.items():
            cells = {column: _own_entry(paper, runs.get(column[0]), column[1], way) for column in paper.columns(table)}
            parts = [cell for (dataset, _), cell in cells.items() if dataset != paper.tables[table].average]
            entries = [entry for entry, _ in cells.values()]
            if len(parts) < len(cells) and all(value is not None for _, value in parts):
                mean = sum(value or 0 for _, value in parts) / len(parts)
                at = [dataset for dataset, _ in cells].index(paper.tables[table].average)
                entries[at] = Entry(f"{mean:.1f}{'†' * any('†' in entry.text for entry, _ in parts)}")
            name = Entry(model, detail=description)
            rows.append(Row([name, *entries], "Your runs (recomputed)"))
    return rows


def judge_of(score: Score) -> str:
    return score.signature.partition("|judge:")[2].partition("|")[0]


def _own_entry(paper: Paper, result: Rescored | None, metric: str, way: str) -> tuple[Entry, float | None]:
    """`way` ends the metric's name. Where the paper used no judge, a judged row repeats the rules' value."""
    if result is None:
        return Entry(), None
    dataset, n = result.output.dataset, len(result.output.run)
    score = result.protocol.get(paper.metrics[metric].name + ("" if way == "-judged" and not dataset.judged else way))
    if score is None:
        return Entry(), None
    as_judged = result.judged if way == ":stored" else judge_of(score) == paper.judge
    unlike = bool(result.output.mismatch) or (dataset.judged and not as_judged)
    notes = [f"partial: {n:,} of {dataset.n:,}"] if dataset.n and n < dataset.n else []
    entry = scaled(score, paper.metrics[metric].scale, interval=False)
    detail = "; ".join(notes + ["imported"] * (score.variant == "imported"))
    return Entry(entry.text + "†" * unlike, detail=detail), score.value * paper.metrics[metric].scale


def _leads(paper: Paper) -> Iterator[tuple[Cell, Cell, float]]:
    """In each printed column: the paper's best model, the best of the others, and the lead."""
    for table in (table for table in paper.tables.values() if not table.version_of):
        for column in paper.columns(table.name):
            cells = [cell for cell in paper.cells_of(table.name) if cell.column == column]
            sign = 1 if paper.metrics[column[1]].higher_is_better else -1
            ranked = sorted(cells, key=lambda cell: cell.value, reverse=sign > 0)
            ours, theirs = (next(cell for cell in ranked if paper.is_own(cell.model) == own) for own in (True, False))
            yield ours, theirs, sign * (ours.value - theirs.value)


def lead_statement(paper: Paper) -> str:
    found = list(_leads(paper))
    won = [(lead, ours) for ours, _, lead in found if lead > 0]
    statement = f"As printed, a {paper.name} model leads {len(won)} of {len(found)} columns."
    if won:
        lead, cell = min(won, key=lambda pair: pair[0])
        statement += f" The smallest lead is {lead:.{cell.decimals}f} points, on {cell.dataset}."
    return statement


def leads(paper: Paper) -> Table:
    """In each printed column, the paper's best model against the best of the others."""
    rows = []
    for ours, theirs, lead in _leads(paper):
        texts = [f"{ours.dataset}, {label(ours.metric)}", ours.model, ours.printed, theirs.model, theirs.printed]
        rows.append(Row(list(map(Entry, [*texts, f"{lead:+.{ours.decimals}f}"])), paper.tables[ours.table].title))
    columns = [Column("Column", numeric=False)]
    for side in (f"Best {paper.name} model", "Best other model"):
        columns += [Column("Model", side, numeric=False), Column("Value", side)]
    return Table("leads", "The lead in each column", [*columns, Column("Lead")], rows, origins=["printed"])


def checked(verdicts: Iterable[Verdict]) -> Table:
    """The printed cells for which a user gave a run."""
    rows = [
        Row(
            [
                Entry(v.cell.model, detail="second-hand version" * (v.cell.basis != "primary")),
                Entry(f"{v.cell.dataset}, {label(v.cell.metric)}"),
                Entry(v.cell.printed),
                Entry()
                if v.value is None
                else Entry(
                    f"{'≈' * ('|approximate' in v.signature)}{v.value:.2f}",
                    detail="stored verdicts" * (":stored" in v.signature)
                    + "judged" * ("-judged:" in v.signature)
                    + "imported" * (":imported" in v.signature),
                ),
                Entry(v.verdict, v.verdict),
                Entry(v.missing),
            ]
        )
        for v in verdicts
        if v.has_run
    ]
    labels = ("Model", "Column", "Printed", "Your run", "Verdict", "What is missing")
    columns = [Column(text, numeric=text in labels[2:4], detail="note") for text in labels]
    notes = [
        "A value matches if it rounds to the printed digits. Whether stored verdicts are a judge's is inferred "
        "unless `stored_judge` says so, and the file does not say which judge it was."
    ]
    return Table("verdicts", "Printed cells against your runs", columns, rows, notes, ["printed", "recomputed"])


def unchecked(paper: Paper, verdicts: Iterable[Verdict]) -> Table:
    """What each unchecked printed cell would need."""
    left = [v for v in verdicts if v.verdict == NOT_CHECKED and not paper.tables[v.cell.table].version_of]
    rows = []
    for (table, missing), number in Counter((v.cell.table, v.missing) for v in left).items():
        cells = [v.cell for v in left if (v.cell.table, v.missing) == (table, missing)]
        datasets = ", ".join(dict.fromkeys(cell.dataset for cell in cells))
        metrics = ", ".join(dict.fromkeys(label(cell.metric) for cell in cells))
        entries = [Entry(datasets, detail=metrics), Entry(str(number)), Entry(capital(missing))]
        rows.append(Row(entries, paper.tables[table].title))
    columns = [
        Column("Columns", numeric=False, detail="metrics"),
        Column("Cells"),
        Column("What is missing", numeric=False),
    ]
    return Table("unchecked", "Printed cells that were not checked", columns, rows)
