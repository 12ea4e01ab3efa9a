"""Show a notebook's tables and figures in order, and save them when it is run headlessly."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython import display as ipython
from IPython.core import getipython

from medeval_lib.basics.files import write_whole
from medeval_lib.basics.text import printable
from medeval_lib.errors import InputError
from medeval_lib.papers.rescore import Rescoring
from medeval_lib.papers.verdicts import Verdict, verdicts
from medeval_lib.report import agreements, statements, summary, templates
from medeval_lib.report.cells import agreement_columns, cells_csv
from medeval_lib.report.command import Command
from medeval_lib.report.figure import Figure
from medeval_lib.report.provenance import MadeFrom
from medeval_lib.report.results_folder import FOLDER_VARIABLE, MANIFEST
from medeval_lib.report.showable import showable
from medeval_lib.scoring.baselines import Baselines
from medeval_lib.scoring.claims import Checks
from medeval_lib.scoring.compare import Comparisons
from medeval_lib.scoring.verdict_words import VerdictWord
from medeval_lib.tables import writing
from medeval_lib.tables.table import Table, file_name

if TYPE_CHECKING:
    from medeval_lib.auditing.audit import Audit

_NO_ORIGIN = "The origin of these numbers was not given (`made_from`), and this run uses the invented sample."
_NOT_SAVED = (
    "No file was written, as JupyterLab and plain papermill keep only the notebook. For the tables, figures and "
    "HTML, run `medeval reproduce {}`, or give that command this notebook's path."
)


@dataclass
class _Contents:
    """What a report has shown so far."""

    execution: int | None  # the count of the cell that made the report
    summary: str = "<p><i>The summary appears here once the last cell has run.</i></p>"
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    has_sample: bool = False


_BY_CELL: dict[str, _Contents] = {}


def _contents() -> _Contents:
    """A cell that is run again takes up its report, so that the summary and the numbering survive."""
    shell: Any = getipython.get_ipython()
    if shell is None:
        return _Contents(None)
    # JupyterLab sends the cell's id. Other front ends send only its text.
    cell = getattr(shell, "parent_header", {}).get("metadata", {}).get("cellId") or shell.user_ns.get("In", [""])[-1]
    if cell not in _BY_CELL or _BY_CELL[cell].execution == shell.execution_count:
        _BY_CELL[cell] = _Contents(None)
    _BY_CELL[cell].execution = shell.execution_count
    return _BY_CELL[cell]


class Report:
    """Create it in a notebook's first cell: it holds a place there for the summary that `finish` writes."""

    def __init__(self) -> None:
        warnings.filterwarnings("ignore", "IProgress not found")  # NLTK imports tqdm, which then asks for widgets
        pd.set_option("display.html.use_mathjax", False)  # a model may be called $x$
        folder = os.environ.get(FOLDER_VARIABLE)
        self._folder = Path(folder) if folder else None
        self._contents = _contents()
        _display(writing.style_html())
        self._summary = _display(self._contents.summary, display_id=True)

    def show(
        self,
        item: Any,
        name: str = "",
        title: str = "",
        *,
        made_from: MadeFrom | None = None,
        note: str = "",
        changes: pd.DataFrame | None = None,
        if_empty: str = "",
    ) -> None:
        """Number, caption and display a DataFrame, a Styler, a matplotlib figure, or one of the kit's results.

        With a `name` it is exported too. `made_from` holds the rows of the tidy frame that it was drawn from: they give
        its badges and its scaling note. `changes` is a frame of differences, which are set small below the values.
        If there is nothing to show, the report says `if_empty`.
        """
        if isinstance(item, Command):
            _display(item.to_html())
            return
        is_list = isinstance(item, list | tuple)
        is_named = item is None or is_list or (isinstance(item, Table | Figure) and bool(item.name))
        if is_named and name and not title:  # as released, the second argument was `if_empty`
            name, if_empty = "", name
        if is_list:
            if name:
                raise InputError("Several tables or figures cannot share a name. Show them one at a time.")
            for part in item:
                self.show(part)
            return
        if item is None:
            self.say(if_empty)
            return
        shown = showable(item, made_from, changes)
        shown = replace(shown, name=file_name(name) if name else shown.name, title=title or shown.title or name)
        if isinstance(shown, Figure):
            self._show_figure(shown, note)
        elif shown.rows:
            self._show_table(shown, note)
        elif is_named or shown.made_from.empty:
            self.say(if_empty)
        else:
            self.say(if_empty, *shown.notes)  # they say why no score could be computed

    def say(self, *remarks: str) -> None:
        if lines := [writing.note_html(remark) for remark in remarks if remark]:
            _display(f'<p class="{writing.CLASSES} note">{"<br>".join(lines)}</p>')

    def warn(self, rescoring: Rescoring) -> None:
        """Say so if the sample stands in for real outputs, or if some were left out."""
        self._contents.has_sample = summary.uses_sample(rescoring)
        if html := summary.banner(rescoring):
            _display(html)

    def finish(self, rescoring: Rescoring, *points: "str | Audit", figure: str = "") -> None:
        """Fill in the summary, adding `points` to it, and write cells.csv. `figure` names the one for the index."""
        paper, found = rescoring.paper, verdicts(rescoring)
        real = replace(rescoring, results=tuple(r for r in rescoring if r.output.origin == "recomputed"))
        labels = [label for label in paper.headline if paper.metrics[label].name]
        headline = pd.concat([real.under(protocol, labels) for protocol in (paper.protocol, "default")])
        sentences = [point if isinstance(point, str) else point.statement() for point in points]
        counts = dict(summary.tally(found))
        said = summary.statements(rescoring, found, sentences, headline)
        exported = {shown.name: shown for shown in self._contents.figures.values() if shown.name}
        lead = exported.get(agreements.NAME) or exported.get(figure) or next(iter(exported.values()), None)
        facts = {
            "paper": {"name": paper.name, "citation": paper.citation},
            "data": "sample" if summary.uses_sample(rescoring) else "real",
            "verdicts": counts,
            "agreement": agreements.tally(found),
            "runs": len(real),
            "summary": said,
            "figure": {"file": f"figures/{lead.name}.png", "title": lead.title} if lead else None,
            "notices": rescoring.notices,
        }
        files = [*paper.files, *(file for result in rescoring for file in result.output.run.reading.files)]
        self._save_cells(_with_verdicts(paper.to_frame(), found), rescoring.scored_so_far())
        box = templates.part("summary", counts, facts["agreement"], len(real), said)
        self._close(summary.banner(rescoring) + box, files, facts)
        if not self._folder:
            self.say(_NOT_SAVED.format(paper.key))

    def finish_review(
        self, audit: "Audit | None", checks: Checks | None, baselines: Baselines | None, comparisons: Comparisons | None
    ) -> None:
        """Fill in a summary for a reviewer from whichever tools were run, and save it as summary.txt."""
        points = statements.for_a_review(audit, checks, baselines, comparisons)
        if not points.sections():
            raise InputError("A review needs outputs, a table or both. Set `predictions` or `table`.")
        self._save("summary.txt", printable(points.to_text()))
        if audit:
            self._save("as_read.csv", audit.cells_csv())
        printed = audit.paper.to_frame() if audit else pd.DataFrame()
        printed = printed.assign(scale=None, verdict=VerdictWord.NOT_CHECKED, missing="outputs; see the table `claims`")
        self._save_cells(printed, pd.DataFrame())
        files: list[tuple[str, str]] = []
        if baselines:
            files += [file for scores in baselines.scores.values() for file in scores.run.reading.files]
        if audit:
            files += audit.paper.files
        if comparisons:
            files += comparisons.files
        html = templates.part("for_pasting", points.sections())
        self._close(html, files, {"data": "real", "verdicts": {}, "notices": []})
        if not self._folder:  # in JupyterLab, the reader has scrolled down to here
            _display(html)

    def _show_table(self, table: Table, note: str) -> None:
        notes = [*table.notes, note]
        if self._contents.has_sample and table.name and not table.origins and _has_numbers(table):
            notes.append(_NO_ORIGIN)
        table = replace(table, notes=list(filter(None, notes)))
        if table.name and table.exported:
            text = writing.to_csv(table)
            if any(char.isalpha() and not char.isascii() for char in text):
                text = f"\ufeff{text}"  # without this mark, Excel misreads letters such as Vietnamese ones
            self._save(f"tables/{table.name}.csv", text)
            self._save(f"tables/{table.name}.md", writing.to_markdown(table))
            self._save(f"tables/{table.name}.tex", writing.to_latex(table))
        key = table.name or table.title or writing.to_csv(table)
        number = _numbered(self._contents.tables, key, table)
        _display(writing.to_html(replace(table, name=table.name or str(number)), f"Table {number}"))

    def _show_figure(self, figure: Figure, note: str) -> None:
        notes = [note, figure.note]
        if self._contents.has_sample and not figure.origins:
            notes.append(_NO_ORIGIN)
        figure = replace(figure, note=" ".join(filter(None, notes)))
        if self._folder and figure.name:
            png, pdf = figure.render_as("png", "pdf")
            self._save(f"figures/{figure.name}.png", png)
            self._save(f"figures/{figure.name}.pdf", pdf)
        else:
            png = figure.render("png")
        number = _numbered(self._contents.figures, figure.name or figure.title or str(hash(png)), figure)
        _display(replace(figure, name=figure.name or str(number)).to_html(f"Figure {number}", png))

    def _save_cells(self, printed: pd.DataFrame, scores: pd.DataFrame) -> None:
        if self._folder:
            tables = {table.name: table.made_from for table in self._contents.tables.values() if table.name}
            figures = {figure.name: figure.made_from for figure in self._contents.figures.values() if figure.name}
            self._save("cells.csv", cells_csv(printed, scores, tables, figures))

    def _close(self, html: str, files: list[tuple[str, str]], facts: dict[str, Any]) -> None:
        inputs = [{"path": path, "sha256": digest} for path, digest in dict(files).items()]
        self._save(MANIFEST, json.dumps(facts | {"inputs": inputs}))
        self._contents.summary = html
        if self._summary:
            self._summary.update({"text/html": html}, raw=True)

    def _save(self, name: str, content: str | bytes) -> None:
        if self._folder:
            try:
                write_whole(self._folder / name, content.encode() if isinstance(content, str) else content)
            except OSError as error:
                raise InputError(
                    f"Cannot write {name} ({error.strerror}). Free some space, or choose another --out."
                ) from None


def _numbered(shown: dict[str, Any], key: str, item: Table | Figure) -> int:
    """A cell that is run again keeps its number."""
    shown[key] = item
    return list(shown).index(key) + 1


def _has_numbers(table: Table) -> bool:
    return any(entry.value is not None and not entry.value.is_integer() for row in table.rows for entry in row.entries)


def _with_verdicts(printed: pd.DataFrame, found: Sequence[Verdict]) -> pd.DataFrame:
    notes = []
    for verdict in found:
        remarks = [verdict.note] if verdict.note and verdict.is_checked else []
        if verdict.cell.edit:
            remarks.append(f"from the user's file: {verdict.cell.edit}")
        notes.append("; ".join(remarks))
    columns = {name: [getattr(verdict, name) for verdict in found] for name in ("verdict", "signature", "missing")}
    of_runs = pd.DataFrame([agreement_columns(verdict.agreement) for verdict in found], index=printed.index)
    return printed.assign(**columns, note=notes).join(of_runs)


def _display(html: str, **options: Any) -> Any:
    show: Any = ipython.display
    return show({"text/html": html}, raw=True, **options)
