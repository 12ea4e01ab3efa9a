"""Which printed cells were checked, and what the others would need."""

from collections import defaultdict
from collections.abc import Iterable

from medeval_lib.basics.wording import capital
from medeval_lib.metrics import imported
from medeval_lib.metrics.metric import STORED
from medeval_lib.papers.paper import Paper
from medeval_lib.papers.verdicts import Verdict
from medeval_lib.scoring.result import Score
from medeval_lib.scoring.scale import as_printed
from medeval_lib.scoring.spellings import typeset
from medeval_lib.tables.hints import as_parameters
from medeval_lib.tables.table import GAP, Column, Entry, Row, Table


def checked(verdicts: Iterable[Verdict]) -> Table:
    """The printed cells for which there is a run: the user's, or the authors' own."""
    verdicts = [v for v in verdicts if v.has_run]
    rows = []
    for v in verdicts:
        entries = [
            Entry(v.system, detail="" if v.cell.basis == "primary" else "second-hand"),
            Entry(typeset(v.column)),
            Entry(v.cell.printed),
            _recomputed(v),
            Entry(v.verdict, v.verdict),
            Entry(as_parameters(v.missing) or GAP),
        ]
        rows.append(Row(entries, f"{v.table}: {v.note}" if v.note else v.table))
    labels = ("Model", "Column", "Printed", "Recomputed", "Verdict", "What is missing")
    columns = [Column(text, numeric=text in ("Printed", "Recomputed"), detail="note") for text in labels]
    scores = [v.score for v in verdicts if v.score]
    note = "A value matches if it rounds to the printed digits."
    if any(score.variant == STORED for score in scores):
        note += " A file does not say which judge gave the marks that it stores, so that is taken on trust."
    if any(score.asked_a_judge and not score.has_owners_wording for score in scores):
        note += " The judge's prompt is our own wording, not the paper's, and that alone can make a value differ."
    name = "verdicts_authors" if verdicts and all(v.note for v in verdicts) else "verdicts"
    return Table(name, "Printed cells against outputs", columns, rows, [note], ["printed", "recomputed"])


def _recomputed(verdict: Verdict) -> Entry:
    if verdict.value is None:
        return Entry()
    number = as_printed(verdict.value, 1, max(2, verdict.cell.decimals + 1))
    text = f"≈{number}" if verdict.approximate else number
    return Entry(text, detail=_way(verdict.score) if verdict.score else "", value=verdict.value)


def _way(score: Score) -> str:
    """Whose marks these are, if our rules did not give them."""
    if score.metric == "accuracy-judged":
        return "judged"
    if score.variant == STORED:
        return "stored verdicts"
    return "imported" if imported.VARIANT in (score.variant, *score.settings.values()) else ""


def unchecked(paper: Paper, verdicts: Iterable[Verdict]) -> Table:
    """What each unchecked printed cell would need."""
    left = [v for v in verdicts if not v.is_checked and not v.is_repeat]
    order = list(paper.tables)
    rows = []
    alike: dict[tuple[str, str], list[Verdict]] = defaultdict(list)
    for verdict in sorted(left, key=lambda v: order.index(v.cell.table)):
        alike[verdict.table, verdict.missing].append(verdict)
    for (table, missing), same in alike.items():
        headings = zip(*(paper.heading(v.cell) for v in same), strict=True)
        datasets, metrics = (typeset(", ".join(dict.fromkeys(names))) for names in headings)
        needed = Entry(capital(as_parameters(missing)))
        rows.append(Row([Entry(datasets, detail=metrics), Entry(str(len(same))), needed], table))
    columns = [
        Column("Columns", numeric=False, detail="metrics"),
        Column("Cells"),
        Column("What is missing", numeric=False),
    ]
    return Table("unchecked", "Printed cells that were not checked", columns, rows)
