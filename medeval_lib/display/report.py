"""Show a notebook's tables and figures in order, and save them when it is run headlessly."""

import base64
import json
import os
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from IPython import display as ipython

from medeval_lib.display import rendering, statements, summary
from medeval_lib.display.escaping import for_csv, for_html
from medeval_lib.display.figure import Figure
from medeval_lib.display.results import FOLDER_VARIABLE, MANIFEST
from medeval_lib.display.table import Number, Table, printed_number
from medeval_lib.errors import InputError
from medeval_lib.review.auditing.audit import Audit
from medeval_lib.review.blind import Baselines
from medeval_lib.review.claims import Checks
from medeval_lib.review.comparing import Comparisons
from medeval_lib.review.plain import printable
from medeval_lib.review.rescoring import Rescoring
from medeval_lib.review.verdicts import NOT_CHECKED, verdicts

STYLE = Path(__file__).with_name("template") / "tables.css"


class Report:
    """Create it in a notebook's first cell: it holds a place there for the summary that `finish` writes."""

    def __init__(self) -> None:
        folder = os.environ.get(FOLDER_VARIABLE)
        self._folder = Path(folder) if folder else None
        self._shown: dict[str, dict[str, Table | Figure]] = {"Table": {}, "Figure": {}}
        _display(f"<style>{STYLE.read_text(encoding='utf-8')}</style>")
        self._summary = _display("<p><i>The summary appears here once the last cell has run.</i></p>", display_id=True)

    def show(self, item: Table | Figure | None, if_empty: str = "") -> None:
        """Number a table or figure and display it. If there is none, or it has no rows, say `if_empty`."""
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

    def finish(self, rescoring: Rescoring, *points: str) -> None:
        """Fill in the summary, adding `points` to it, and write cells.csv."""
        paper, judged = rescoring.paper, verdicts(rescoring)
        numbers = [
            printed_number(
                v.cell, paper.metrics[v.cell.metric].scale, verdict=v.verdict, signature=v.signature, missing=v.missing
            )
            for v in judged
        ]
        facts = {
            "data": "sample" if any(result.output.owner == "sample" for result in rescoring) else "real",
            "verdicts": dict(summary.tally(rescoring, judged)),
            "notices": rescoring.notices,
        }
        files = [file for result in rescoring for file in result.output.run.reading.files]
        self._close(summary.summary(rescoring, judged, list(filter(None, points))), numbers, files, facts)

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
            self._save(f"tables/{table.name}.csv", rendering.to_csv(table))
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
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _display(html: str, **options: Any) -> Any:
    show: Any = ipython.display
    return show({"text/html": html}, raw=True, **options)
