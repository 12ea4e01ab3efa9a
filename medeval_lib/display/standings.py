"""Who leads in the printed numbers, by how much, and what the paper says of it."""

from collections.abc import Iterator, Sequence

from medeval_lib.display.printed import printed_origins, ranked_cells, title_of
from medeval_lib.display.table import Column, Entry, Row, Table, label
from medeval_lib.errors import unknown
from medeval_lib.papers.model import Cell, Paper
from medeval_lib.review.auditing import columns, statements


def _leads(paper: Paper) -> Iterator[tuple[Cell, Cell, float]]:
    """In each printed column: the paper's best model, the best of the others, and the lead."""
    for table in (table for table in paper.tables.values() if not table.repeats):
        for (_, metric), cells in columns.grouped(ranked_cells(paper, table.name), paper.heading).items():
            sign = 1 if paper.metrics[metric].higher_is_better else -1
            ranked = sorted(cells, key=lambda cell: cell.value, reverse=sign > 0)
            ours, theirs = (next((c for c in ranked if paper.is_own(c.model) == own), None) for own in (True, False))
            if ours and theirs:
                yield ours, theirs, sign * (ours.value - theirs.value)


def lead_statement(paper: Paper) -> str:
    found = list(_leads(paper))
    won = [(lead, ours) for ours, _, lead in found if lead > 0]
    unranked = " and ".join(group for table in paper.tables.values() for group in table.unranked)
    statement = f"As printed, a {paper.name} model leads {len(won)} of {len(found)} columns"
    statement += f", leaving aside the {unranked[0].lower()}{unranked[1:]}." if unranked else "."
    if won and len({paper.metrics[cell.metric].scale for _, cell in won}) == 1:
        lead, cell = min(won, key=lambda pair: pair[0])
        statement += f" The smallest lead is {lead:.{cell.decimals}f} points, on {paper.heading(cell)[0]}."
    return statement


def leads(paper: Paper, *, lost_only: bool = False) -> Table:
    """In each printed column, the paper's best model against the best of the others."""
    rows, found = [], [lead for lead in _leads(paper) if not lost_only or lead[2] <= 0]
    for ours, theirs, lead in found:
        heading = label(", ".join(paper.heading(ours)))
        texts = [heading, paper.system(ours), ours.printed, theirs.model, theirs.printed, f"{lead:+.{ours.decimals}f}"]
        rows.append(Row(list(map(Entry, texts)), paper.tables[ours.table].title))
    heads = [Column("Column", numeric=False)]
    for side in (f"Best {paper.name} model", "Best other model"):
        heads += [Column("Model", side, numeric=False), Column("Value", side)]
    title = f"The columns that {paper.name} does not lead" if lost_only else "The lead in each column"
    return Table("leads", title, [*heads, Column("Lead")], rows, origins=printed_origins([c for c, _, _ in found]))


def gains(paper: Paper, pairs: Sequence[tuple[str, str]]) -> Table:
    """For each (model, baseline), the gain in every column that both have: in points, and relative to the baseline."""
    systems = columns.grouped((c for c in paper.cells if not paper.tables[c.table].repeats), paper.system)
    rows, used = [], []
    for pair in pairs:
        if absent := [name for name in pair if name not in systems]:
            raise unknown("model", absent[0], systems)
        new, old = ({(c.table, paper.heading(c)): c for c in systems[name]} for name in pair)
        for ours, theirs in ((new[place], old[place]) for place in new if place in old):
            gain = ours.value - theirs.value
            texts = [paper.tables[ours.table].title, title_of(paper.metrics[ours.metric]), ours.printed, theirs.printed]
            texts += [f"{gain:+.{ours.decimals}f}", f"{gain / theirs.value:+z,.0%}" if theirs.value else "–"]
            rows.append(Row(list(map(Entry, texts)), " against ".join(pair)))
            used += [ours, theirs]
    heads = [Column("Table", numeric=False), Column("Metric", numeric=False), Column("Model"), Column("Baseline")]
    heads += [Column("Absolute (points)", "Gain"), Column("Relative", "Gain")]
    note = "The gains are worked out here from the printed values."
    return Table("gains", "Absolute and relative gains", heads, rows, [note], printed_origins(used))


def text_claims(paper: Paper) -> Table:
    """Each statement in the paper's text beside its own table."""
    rows = []
    for tested in statements.tested_claims(paper):
        verdict = Entry("does not hold", "differs") if tested.failing else Entry("holds", "matches")
        rows.append(Row([Entry(tested.claim.text), Entry(tested.evidence), verdict]))
    heads = [Column(text, numeric=False) for text in ("Claim, in our words", "From the table", "Result")]
    note = "A gain given in percent is read as points. “Holds” means that it follows from the printed numbers."
    return Table("text_claims", "Claims in the text", heads, rows, [note], ["printed"])


def quotations(paper: Paper) -> Table:
    """Each value that is quoted outside the tables, beside the cell that it names."""
    rows, quoted = [], [cell for cell in paper.cells if paper.tables[cell.table].quotes]
    for cell in quoted:
        named, holders = statements.quoted_from(paper, cell)
        agrees = named in holders
        entries = [
            Entry(statements.place(paper, cell), detail="second-hand" * (cell.basis != "primary")),
            Entry(cell.printed, detail=cell.edit and f"yours: {cell.edit}"),
            Entry(named.printed) if named else Entry(),
            Entry("agrees", "matches") if agrees else Entry("disagrees", "differs") if named else Entry(),
            Entry(statements.place(paper, holders[0])) if holders and not agrees else Entry(),
        ]
        rows.append(Row(entries, paper.tables[cell.table].title))
    labels = ("Said to be", "Quoted", "In the table", "Result", "Where the quoted value stands")
    heads = [Column(text, numeric=text in labels[1:3], detail="note") for text in labels]
    return Table("quotations", "Quoted values against the tables", heads, rows, origins=printed_origins(quoted))
