"""Printed values against a rerun's intervals: a table, a figure and a sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from medeval_lib.basics.wording import capital, count, shorten
from medeval_lib.papers.agreement import OUTSIDE, WITHIN, expected_outside
from medeval_lib.papers.verdicts import Verdict
from medeval_lib.report.figure import BLUE, INK, RED, Figure, styled
from medeval_lib.scoring.scale import as_printed, interval_as_printed
from medeval_lib.scoring.spellings import typeset
from medeval_lib.tables.table import GAP, Column, Entry, Row, Table

NAME = "agreement"

_TITLE = "Printed values against your run's 95% intervals"
_ORIGINS = ["printed", "recomputed"]
_PRINTED = {
    WITHIN: {"marker": "D", "mec": INK, "mfc": "white", "ms": 6.5, "mew": 1.3, "ls": "", "label": "printed, within"},
    OUTSIDE: {"marker": "X", "color": RED, "ms": 8, "ls": "", "label": "printed, outside"},
}


def compared(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The cells with an agreement from a user's run, each once."""
    return [v for v in verdicts if v.agreement.word and not v.note and not v.is_repeat]


def tally(verdicts: Iterable[Verdict]) -> dict[str, int]:
    """Empty if no cell has an agreement."""
    words = Counter(v.agreement.word for v in compared(verdicts))
    return {word: words[word] for word in (WITHIN, OUTSIDE)} if words else {}


def by_chance(cells: int) -> str:
    return f"By chance alone, 1 in 20 would lie outside: about {expected_outside(cells):.2g} of {cells:,}."


def statement(verdicts: Iterable[Verdict]) -> str:
    verdicts = [verdict for verdict in verdicts if not verdict.note]
    found = compared(verdicts)
    if not found:
        reasons = dict.fromkeys(caveat for verdict in verdicts for caveat in verdict.agreement.caveats)
        return f"Your runs get no agreement: {'; '.join(list(reasons)[:3])}." if reasons else ""
    outside = [typeset(v.column) for v in found if v.agreement.word == OUTSIDE]
    said = f"Your run's 95% interval holds {len(found) - len(outside):,} of {count(len(found), 'printed value')}."
    if outside:
        more = f"; and {len(outside) - 5} more" if len(outside) > 5 else ""
        said += f" Outside it: {'; '.join(outside[:5])}{more}."
    caveats = list(dict.fromkeys(caveat for v in found for caveat in v.agreement.caveats))
    listed = f" Caveats: {'; '.join(caveats[:4])}{'; and more' if len(caveats) > 4 else ''}." if caveats else ""
    return f"{said} {by_chance(len(found))}{listed}"


def agreement_table(verdicts: Iterable[Verdict]) -> Table:
    """Each printed cell for which there is a run: whether it lies in that run's interval, or why that is not said."""
    found = [v for v in verdicts if (v.agreement.word or v.agreement.caveats) and not v.is_repeat]
    rows = []
    for v in found:
        ours, digits = v.agreement, v.cell.decimals
        yours = Entry()
        if ours.value is not None and ours.interval:
            interval = interval_as_printed(*ours.interval, 1, digits)
            yours = Entry(as_printed(ours.value, 1, digits), detail=interval, value=ours.value)
        entries = [
            Entry(typeset(v.column), detail=f"run as {ours.model}" if ours.model else ""),
            Entry(v.cell.printed),
            yours,
            Entry(f"{ours.n:,}" if ours.n else GAP),
            Entry(ours.word or "not given", ours.word),
            Entry(capital("; ".join(ours.caveats)) or GAP),
        ]
        rows.append(Row(entries, f"{v.system}: {v.table}"))
    labels = ("Column", "Printed", "Yours", "Items", "Agreement", "Caveats")
    columns = [Column(text, numeric=text in ("Printed", "Yours", "Items")) for text in labels]
    notes = ["Within does not confirm a value: it says that these items cannot tell the two apart."]
    if cells := len(compared(found)):
        notes.append(f"{by_chance(cells)} Cells of one test set tend to do so together.")
    columns[0] = replace(columns[0], detail="model")
    return Table(NAME, _TITLE, columns, rows, [" ".join(notes)], _ORIGINS)


@styled
def agreement_plot(verdicts: Iterable[Verdict]) -> Figure | None:
    """A panel for each metric, as their scales differ. None if no cell has an agreement."""
    found = compared(verdicts)
    if not found:
        return None
    by_metric: dict[str, list[Verdict]] = {}
    for verdict in found:
        by_metric.setdefault(verdict.cell.metric, []).append(verdict)
    heights = [len(same) + 0.4 for same in by_metric.values()]
    canvas = Canvas(figsize=(8.4, 0.5 + 0.62 * len(heights) + 0.28 * sum(heights)))
    plots = canvas.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    has_several_rows = len({verdict.system for verdict in found}) > 1
    for plot, (metric, same) in zip(plots, by_metric.items(), strict=True):
        _draw(plot, same, with_models=has_several_rows)
        plot.set_title(capital(typeset(metric)))
    plots[-1].set_xlabel("On the paper's scale")
    ours = Line2D([], [], color=BLUE, marker="o", ms=5, label="your run, with its 95% interval")
    marks = [Line2D([], [], **style) for style in _PRINTED.values()]  # type: ignore[arg-type]
    canvas.legend(handles=[ours, *marks], loc="outside upper right", ncols=3)
    note = by_chance(len(found))
    if any(verdict.agreement.caveats for verdict in found):
        note += " *: with a caveat, which the table gives."
    return Figure(NAME, _TITLE, canvas, note, _ORIGINS)


def _draw(plot: Axes, verdicts: Sequence[Verdict], *, with_models: bool) -> None:
    labels = []
    for y, verdict in enumerate(verdicts):
        ours, place = verdict.agreement, verdict.column.removesuffix(f", {verdict.cell.metric}")
        plot.plot(ours.interval or (), [y, y], color=BLUE, lw=1.8)
        plot.plot([ours.value or 0], [y], "o", color=BLUE, ms=5)
        plot.plot([verdict.cell.value], [y], **_PRINTED[ours.word])  # type: ignore[arg-type]
        name = f"{verdict.system}: {place}" if with_models else place
        labels.append(f"{shorten(name, 44)} (n = {ours.n:,}){'*' if ours.caveats else ''}")
    plot.set_yticks(range(len(labels)), labels)
    plot.set(ylim=(len(labels) - 0.4, -0.6), xmargin=0.08)
    plot.spines["left"].set_visible(False)
    plot.grid(axis="x")
