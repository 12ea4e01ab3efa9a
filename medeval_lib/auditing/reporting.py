"""An audit as a report's tables and sentences."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from medeval_lib.auditing.field.guides import BLIND
from medeval_lib.auditing.readers.manuscript import Manuscript
from medeval_lib.auditing.readers.page.lines import LABEL
from medeval_lib.auditing.rules import yardsticks
from medeval_lib.auditing.rules.columns import Finding, label_of
from medeval_lib.basics.wording import count, shorten, some
from medeval_lib.papers.paper import Paper
from medeval_lib.scoring.spellings import typeset
from medeval_lib.tables.table import GAP, Column, Entry, Row, Table, file_name

if TYPE_CHECKING:
    from medeval_lib.auditing.audit import Audit

_KINDS = {
    "average": ("average that does not follow from its parts", "averages that do not follow from their parts"),
    "claim": ("claim that its table contradicts", "claims that their tables contradict"),
    "count": ("share that no count gives", "shares that no count gives"),
    "miou": ("mIoU that its recalls rule out", "mIoU values that their recalls rule out"),
    "quotation": ("quoted value that is not the named cell's", "quoted values that are not the named cell's"),
    "versions": ("cell that two versions print differently", "cells that two versions print differently"),
}
_RULE_TITLES = {
    "average": "Average",
    "gain": "Claimed gain",
    "count": "Count out of n",
    "range": "Range",
    "mixed-scale": "Scale",
    "miou": "mIoU",
    "mark": "Bold or underline",
    "claim": "Claim in the text",
    "quotation": "Quoted value",
    "versions": "Two versions",
    "f1": "F1",
    "bleu-order": "Order of BLEU",
    "misquote": "Quoted baseline",
    "quoted-row": "Quoted rightly",
    "re-run": "Another run",
    "split": "Another split",
    "mixed-splits": "Mixed splits",
    "blind-baseline": "Without the image",
    "small-lead": "Small lead",
    "identical-row": "Identical rows",
    "other-paper": "Another paper",
}


def where(paper: Paper, found: Finding) -> str:
    parts = [found.model, label_of(found)]
    if isinstance(paper, Manuscript):
        table = cited(paper, found.table)
        group = shorten(found.group, 40) if found.model and found.group != found.dataset else ""
        return ", ".join(filter(None, ["" if table == "the table" and any(parts) else table, group, *parts]))
    is_ambiguous = not found.dataset or (found.model, found.dataset, found.metric) in paper.in_several_tables
    if len(paper.tables) > 1 and is_ambiguous and found.table:
        parts.append(f"in {paper.tables[found.table].title}")
    return ", ".join(part for part in parts if part)


def cited(paper: Paper, table: str) -> str:
    """A user's table as a review would name it: by the paper's own number and page, or else by its title."""
    title, page = paper.tables[table].title, next(cell.page for cell in paper.cells if cell.table == table)
    if page:
        return f"{table} (page {page})" if re.match(LABEL, table) else f"the table on page {page}"
    if label := re.match(LABEL, title):
        return label[0]
    if len(paper.tables) == 1:
        return "the table"
    return table if title == table else f"the table “{shorten(title, 60)}”"


def findings(audit: "Audit") -> Table:
    """The audit's findings, then its notes."""
    rows = [
        Row(
            [Entry(_RULE_TITLES[found.rule]), Entry(typeset(where(audit.paper, found))), Entry(found.message)],
            "Notes: context, not errors" if found.context else "Findings: numbers that do not fit together",
        )
        for found in audit.condensed()
    ]
    notes = ["These are facts about printed numbers, not accusations: each has innocent explanations.", *audit.warnings]
    return Table(
        "audit",
        "The audit",
        [Column(text, numeric=False) for text in ("Rule", "Where", "What")],
        rows,
        notes,
        ["printed", "baseline"] if any(note.rule == "blind-baseline" for note in audit.notes) else ["printed"],
    )


def beside_blind_baselines(paper: Paper) -> Iterator[Table]:
    for number, name in enumerate(paper.tables, 1):
        for test_set, measured in yardsticks.with_guides(paper.cells_of(name), BLIND).items():
            printed = [sorted(column.cells, key=lambda cell: cell.value) for column in measured]
            rows = [
                Row(
                    [Entry(label), *(Entry(cells[end].printed, detail=cells[end].model) for cells in printed)],
                    "Printed",
                )
                for label, end in (("Highest", -1), ("Lowest", 0))
            ]
            for baseline, protocol in dict.fromkeys((g.systems, g.protocol) for m in measured for g in m.guides):
                values = [
                    next((m.shown(g.value) for g in m.guides if (g.systems, g.protocol) == (baseline, protocol)), GAP)
                    for m in measured
                ]
                label = Entry(yardsticks.CONVENTIONS[protocol])
                rows.append(Row([label, *map(Entry, values)], f"Without the image: {baseline}"))
            heads = [Column("Row or method", numeric=False), *(Column(m.name, detail="row") for m in measured)]
            note = (
                f"On the table's scale. This assumes {yardsticks.ASSUMED[test_set]}. The baselines were computed from "
                "the public training and test sets; another split gives other values."
            )
            title = f"{test_set} in {cited(paper, name)}, beside a model that sees no image"
            yield Table(file_name(f"blind {number} {test_set}"), title, heads, rows, [note], ["printed", "baseline"])


def audit_statement(audit: "Audit") -> str:
    """One line for a paper's summary."""
    found = f"{count(len(audit.findings), 'inconsistency', 'inconsistencies')} in the printed numbers"
    listed = some([_place(audit, finding) for finding in audit.findings], 4, quoted=False)
    if len(audit.findings) > 2:
        rules = Counter(finding.rule for finding in audit.findings)
        listed = "; ".join(count(n, *_KINDS.get(rule, ("other",))) for rule, n in rules.items())
    finds = f"The audit finds {found} ({listed})." if listed else f"The audit finds {found}."
    causes = dict.fromkeys(f"For the {f.rule}s, {f.cause[0].lower()}{f.cause[1:]}" for f in audit.findings if f.cause)
    return " ".join([finds, *causes, *identical_rows(audit)])


def _place(audit: "Audit", found: Finding) -> str:
    return typeset(where(audit.paper, found)).replace(f"{found.model}, ", f"{found.model} on ", 1)


def identical_rows(audit: "Audit") -> list[str]:
    sources = [note.source for note in audit.notes if note.rule == "identical-row"]
    return [
        f"{count(sources.count(source), 'row is', 'rows are')} identical to the same model's in the {source} "
        "paper, and so probably quoted."
        for source in dict.fromkeys(sources)
    ]
