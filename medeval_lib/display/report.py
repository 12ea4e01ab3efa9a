"""Show a notebook's tables and figures in order, and save them when it is run headlessly."""

import base64
import json
import os
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from IPython import display as ipython

from medeval_lib.display import rendering, summary
from medeval_lib.display.escaping import for_csv, for_html
from medeval_lib.display.figure import Figure
from medeval_lib.display.results import FOLDER_VARIABLE, MANIFEST
from medeval_lib.display.table import Number, Table, printed_number
from medeval_lib.review.rescoring import Rescoring
from medeval_lib.review.verdicts import verdicts

STYLE = Path(__file__).with_name("template") / "tables.css"


class Report:
    """Create it in a notebook's first cell: it holds a place there for the summary that `finish` writes."""

    def __init__(self) -> None:
        folder = os.environ.get(FOLDER_VARIABLE)
        self._folder = Path(folder) if folder else None
        self._shown: dict[str, dict[str, Table | Figure]] = {"Table": {}, "Figure": {}}
        _display(f"<style>{STYLE.read_text(encoding='utf-8')}</style>")
        self._summary = _display("<p><i>The summary appears here once the last cell has run.</i></p>", display_id=True)

    def show(self, item: Table | Figure, if_empty: str = "") -> None:
        """Number a table or figure and display it. A table with no rows gives way to `if_empty`."""
        if isinstance(item, Table) and not item.rows:
            if if_empty:
                _display(f'<p class="{rendering.CLASSES} note">{for_html(if_empty)}</p>')
            return
        kind = type(item).__name__
        self._shown[kind][item.name] = item  # a cell that is run again keeps its number
        heading = f"{kind} {list(self._shown[kind]).index(item.name) + 1}"
        _display(self._table(item, heading) if isinstance(item, Table) else self._figure(item, heading))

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
        numbers += [number for shown in self._shown.values() for item in shown.values() for number in item.numbers]
        self._save("cells.csv", for_csv([[field.name for field in fields(Number)], *map(astuple, numbers)]))
        files = {path: digest for result in rescoring for path, digest in result.output.run.reading.files}
        facts = {
            "data": "sample" if any(result.output.owner == "sample" for result in rescoring) else "real",
            "verdicts": dict(summary.tally(rescoring, judged)),
            "notices": rescoring.notices,
            "inputs": [{"path": path, "sha256": digest} for path, digest in files.items()],
        }
        self._save(MANIFEST, json.dumps(facts))
        if self._summary:
            self._summary.update({"text/html": summary.summary(rescoring, judged, points)}, raw=True)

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
            f'<p class="note">{for_html(figure.note)}</p></figure>'
        )

    def _save(self, name: str, content: str | bytes) -> None:
        if self._folder:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _display(html: str, **options: Any) -> Any:
    show: Any = ipython.display
    return show({"text/html": html}, raw=True, **options)
