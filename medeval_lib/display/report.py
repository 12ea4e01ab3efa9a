"""Show a notebook's tables and figures in order, and save them when it is run headlessly."""

import base64
import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from IPython import display as ipython

from medeval_lib.display import rendering, statements, summary
from medeval_lib.display.escaping import for_csv, for_html
from medeval_lib.display.figure import Figure
from medeval_lib.display.results import FOLDER_VARIABLE, MANIFEST, TEMPLATE
from medeval_lib.display.table import Number, Table, printed_number
from medeval_lib.errors import InputError
from medeval_lib.files import write_whole
from medeval_lib.review.auditing.audit import Audit
from medeval_lib.review.blind import Baselines
from medeval_lib.review.claims import Checks
from medeval_lib.review.comparing import Comparisons
from medeval_lib.review.plain import printable
from medeval_lib.review.rescoring import Rescoring
from medeval_lib.review.verdicts import NOT_CHECKED, verdicts

STYLE = TEMPLATE / "tables.css"
Item = Table | Figure | None


class Report:
    """Create it in a notebook's first cell: it holds a place there for the summary that `finish` writes."""

    def __init__(self) -> None:
        warnings.filterwarnings("ignore", "IProgress not found")  # NLTK imports tqdm, which then asks for widgets
        folder = os.environ.get(FOLDER_VARIABLE)
        self._folder = Path(folder) if folder else None
        self._shown: dict[str, dict[str, Table | Figure]] = {"Table": {}, "Figure": {}}
        _display(f"<style>{STYLE.read_text(encoding='utf-8')}</style>")
        self._summary = _display("<p><i>The summary appears here once the last cell has run.</i></p>", display_id=True)

    def show(self, item: Item | Sequence[Item], if_empty: str = "") -> None:
        """Number a table or figure, or several, and display it. If there is none, or it has no rows, say `if_empty`."""
        if isinstance(item, Sequence):
            for part in item:
                self.show(part)
            return
        if item is None or (isinstance(item, Table) and not item.rows):
            self.say(if_empty)
            return
        kind = type(item).__name__
        self._shown[kind][item.name] = item  # a cell that is run again keeps its number
        heading = f"{kind} {list(self._shown[kind]).index(item.name) + 1}"
        _display(self._table(item, heading) if isinstance(item, Table) else self._figure(item, heading))

    def say(self, *remarks: str) -> None:
        if lines := [rendering.note_html(remark) for remark in remarks if remark]:
            _display(f'<p class="{rendering.CLASSES} note">{"<br>".join(lines)}</p>')

    def warn(self, rescoring: Rescoring) -> None:
        """Say so if the sample stands in for real outputs, or if some were left out."""
        if html := summary.banner(rescoring):
            _display(html)

    def finish(self, rescoring: Rescoring, *points: str, figure: str = "") -> None:
        """Fill in the summary, adding `points` to it, and write cells.csv. `figure` names the one for the index."""
        paper, judged = rescoring.paper, verdicts(rescoring)
        numbers = []
        for v in judged:
            metric, note = paper.metrics[v.cell.metric], v.note if v.verdict != NOT_CHECKED else ""
            more = {"verdict": v.verdict, "signature": v.signature, "missing": v.missing}
            remarks = "; ".join(filter(None, (note, v.cell.edit and f"from the user's file: {v.cell.edit}")))
            numbers.append(printed_number(v.cell, None if metric.unknown_scale else metric.scale, **more, note=remarks))
        figures = self._shown["Figure"]
        lead = figures.get(figure) or next(iter(figures.values()), None)
        counts, said = dict(summary.tally(rescoring, judged)), summary.statements(rescoring, judged, points)
        runs = sum(result.output.origin == "recomputed" for result in rescoring)
        facts = {
            "paper": {"name": paper.name, "citation": paper.citation},
            "data": "sample" if any(result.output.owner == "sample" for result in rescoring) else "real",
            "verdicts": counts,
            "runs": runs,
            "summary": said,
            "figure": lead and {"file": f"figures/{lead.name}.png", "title": lead.title},
            "notices": rescoring.notices,
        }
        files = [*paper.files, *(file for result in rescoring for file in result.output.run.reading.files)]
        self._close(summary.banner(rescoring) + summary.box(counts, runs, said), numbers, files, facts)

    def finish_review(
        self, audit: Audit | None, checks: Checks | None, baselines: Baselines | None, comparisons: Comparisons | None
    ) -> None:
        """Fill in a summary for a reviewer from whichever tools were run, and save it as summary.txt."""
        lines = [
            *(statements.about_claims(checks) if checks else ()),
            *(statements.about_outputs(baselines) if baselines else ()),
            *(statements.about_comparisons(comparisons) if comparisons else ()),
            *(statements.about_table(audit) if audit else ()),
        ]
        if not lines:
            raise InputError("A review needs outputs, a table or both. Set `predictions` or `table`.")
        if not checks:
            lines.append("I did not reproduce any printed number from the authors' outputs.")
        self._save("summary.txt", printable("\n\n".join(lines)) + "\n")
        cells = audit.paper.cells if audit else ()
        numbers = [
            printed_number(cell, None, verdict=NOT_CHECKED, missing="outputs; see the table `claims`") for cell in cells
        ]
        files = [file for scores in baselines.scores.values() for file in scores.run.reading.files] if baselines else []
        files += [*(audit.paper.files if audit else ()), *(comparisons.files if comparisons else ())]
        self._close(summary.for_pasting(lines), numbers, files, {"data": "real", "verdicts": {}, "notices": []})

    def _close(self, html: str, numbers: list[Number], files: list[tuple[str, str]], facts: dict[str, Any]) -> None:
        numbers += [number for shown in self._shown.values() for item in shown.values() for number in item.numbers]
        self._save("cells.csv", for_csv([[field.name for field in fields(Number)], *map(astuple, numbers)]))
        inputs = [{"path": path, "sha256": digest} for path, digest in dict(files).items()]
        self._save(MANIFEST, json.dumps(facts | {"inputs": inputs}))
        if self._summary:
            self._summary.update({"text/html": html}, raw=True)

    def _table(self, table: Table, heading: str) -> str:
        if table.exported:
            text = rendering.to_csv(table)
            # Without this mark, Excel misreads letters such as Vietnamese ones.
            mark = "\ufeff" * any(char.isalpha() and not char.isascii() for char in text)
            self._save(f"tables/{table.name}.csv", mark + text)
            self._save(f"tables/{table.name}.md", rendering.to_markdown(table))
            self._save(f"tables/{table.name}.tex", rendering.to_latex(table))
        return rendering.to_html(table, heading)

    def _figure(self, figure: Figure, heading: str) -> str:
        png = figure.render("png")
        if self._folder:
            self._save(f"figures/{figure.name}.png", png)
            self._save(f"figures/{figure.name}.pdf", figure.render("pdf"))
        title = for_html(figure.title)
        return (
            f'<figure class="{rendering.CLASSES}" id="figure-{figure.name}">'
            f"<figcaption><b>{heading}.</b> {title}{rendering.badges(figure.origins)}</figcaption>"
            f'<img alt="{title}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
            f'<p class="note">{rendering.note_html(figure.note)}</p></figure>'
        )

    def _save(self, name: str, content: str | bytes) -> None:
        if self._folder:
            try:
                write_whole(self._folder / name, content.encode() if isinstance(content, str) else content)
            except OSError as error:
                raise InputError(
                    f"Cannot write {name} ({error.strerror}). Free some space, or choose another --out."
                ) from None


def _display(html: str, **options: Any) -> Any:
    show: Any = ipython.display
    return show({"text/html": html}, raw=True, **options)
