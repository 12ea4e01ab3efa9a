"""Figures of what chest X-ray reports hold: their lengths, their findings and their variety."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure as Canvas

from medeval_lib.display.figure import (
    BLUE,
    INK,
    PURPLE,
    SERIES,
    SILVER,
    Figure,
    stamp,
    styled,
)
from medeval_lib.display.rescored import group_of, in_groups, name_entry, origins
from medeval_lib.display.table import Column, Entry, Row, Table
from medeval_lib.errors import NotComputed, shorten
from medeval_lib.metrics.tokens import words
from medeval_lib.review import breakdowns
from medeval_lib.review.beside import has_training
from medeval_lib.review.breakdowns import Variety
from medeval_lib.review.rescoring import Rescored, Rescoring
from medeval_lib.runs.labels import OBSERVATIONS
from medeval_lib.runs.training import training_split

_MARKERS = "osD^vPX*"


def _name(result: Rescored) -> str:
    return f"{shorten(result.output.model, 30)} (n = {len(result.output.run):,})"


def _reports(rescoring: Rescoring) -> list[Rescored]:
    return [result for result in in_groups(rescoring.on("text")) if result.output.run.has_texts]


@styled
def lengths(rescoring: Rescoring) -> Figure | None:
    """A panel for each system: the lengths of its reports over those of their references."""
    results = [result for result in _reports(rescoring) if not result.output.baseline]
    if not results:
        return None
    sizes = [
        [np.array([len(words(text)) for text in texts]) for texts in ([t[0] for t in run.references], run.replies)]
        for run in (result.output.run for result in results)
    ]
    top = max(10, int(np.percentile(np.concatenate([side for pair in sizes for side in pair]), 99.5)) + 1)
    across = min(2, len(results))
    canvas = Canvas(figsize=(8.4, 0.7 + 1.9 * -(-len(results) // across)))
    for index, (result, pair) in enumerate(zip(results, sizes, strict=True)):
        plot = canvas.add_subplot(-(-len(results) // across), across, index + 1)
        for side, (title, colour, alpha) in zip(
            pair, (("references", SILVER, 1), ("generated", BLUE, 0.65)), strict=True
        ):
            edges, shares = np.arange(0, top + top // 30 + 2, top // 30 + 1), np.full(len(side), 100 / len(side))
            label = f"{title}: median {np.median(side):g}"
            plot.hist(np.minimum(side, top), edges.tolist(), weights=shares, color=colour, alpha=alpha, label=label)
        plot.set_title(_name(result), loc="left", size=9.5, weight="bold")
        plot.set(xlabel="words", ylabel="% of reports")
        plot.legend(loc="upper right", fontsize=8.5)
    stamp(canvas, origins(results))
    note = "Lengths are measured here, in words without punctuation. The longest 0.5% stand in the last bar."
    return Figure("lengths", "Measured report lengths", canvas, note, origins(results))


@styled
def by_finding(rescoring: Rescoring) -> Figure | None:
    """F1 on each of the 14 observations, for each run."""
    found = []
    for result in in_groups(rescoring.on("text")):
        with suppress(NotComputed):  # the table of clinical scores gives the reason
            found.append((result, *breakdowns.f1_by_finding(result.output.run, rescoring.paper.protocol)))
    if not found:
        return None
    results, scores, cases = zip(*found, strict=True)
    order = np.argsort(-np.sum(cases, axis=0), kind="stable")
    canvas = Canvas(figsize=(8.4, 1.9 + 0.46 * len(results)))
    plot = canvas.add_subplot()
    values = np.where(np.array(cases) > 0, scores, np.nan)[:, order]
    plot.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        style = {"ha": "center", "color": "white" if value > 0.55 else INK}
        plot.text(column, row - 0.04, "–" if np.isnan(value) else f"{value:.2f}", style, size=8.5)
        plot.text(column, row + 0.3, f"{cases[row][order[column]]:,.0f}", style, size=6.5, alpha=0.75)
    plot.set_xticks(range(len(order)), [OBSERVATIONS[at] for at in order], rotation=38, ha="right", size=8.5)
    plot.set_yticks(range(len(results)), map(_name, results), size=8.5)
    for result, text in zip(results, plot.get_yticklabels(), strict=True):
        if result.output.baseline:
            text.set(color=PURPLE, style="italic")
    plot.tick_params(length=0)
    plot.spines[:].set_visible(False)
    stamp(canvas, origins(results))
    note = (
        "Each cell has the F1 (0–1) and, below it, the number of references with that finding. Unless a run came with "
        "its labels, they are from our CheXpert-style rules, so the values are approximate. Baselines are in italics."
    )
    return Figure("f1_by_finding", "F1 by finding", canvas, note, origins(results))


def _varieties(rescoring: Rescoring) -> Iterator[tuple[Rescored, Variety, Variety]]:
    """Each run with the variety of its reports, and that of their references."""
    for result in _reports(rescoring):
        output, run = result.output, result.output.run
        is_real = output.owner != "sample" and has_training(output.dataset)
        train = training_split(output.dataset.training, run) if is_real else None
        yield result, breakdowns.variety(run.replies, train), breakdowns.variety([t[0] for t in run.references], train)


@styled
def diversity(rescoring: Rescoring, metric: str) -> tuple[Table, Figure | None]:
    """How varied each run's reports are, and how much of them is copied from training, against a printed metric."""
    paper, name = rescoring.paper, rescoring.paper.metrics[metric].name
    found = [entry for entry in _varieties(rescoring) if name in entry[0].protocol]
    rows: list[Row] = []
    scale, shown = paper.metrics[metric].scale, origins([result for result, _, _ in found])

    def entries(made: Variety) -> list[Entry]:
        shares = (made.copied_reports, made.copied_sentences)
        return [Entry(f"{made.distinct:,}"), *(Entry() if share is None else Entry(f"{share:.0%}") for share in shares)]

    for result, ours, theirs in found:
        if not rows or rows[-1].group != group_of(result.output):
            rows.append(Row([Entry("The references"), *entries(theirs), Entry()], group_of(result.output)))
        printed = Entry(f"{result.protocol[name].value * scale:.{paper.digits(paper.metrics[metric])}f}")
        rows.append(Row([name_entry(result.output), *entries(ours), printed], group_of(result.output)))
    columns = [Column("Model", numeric=False, detail="note"), Column("Distinct reports")]
    columns += [Column("Reports", "Copied from training"), Column("Sentences", "Copied from training"), Column(metric)]
    note = (
        "A copy is equal word for word, apart from case and punctuation, to a text in R2Gen's IU X-Ray training split."
    )
    table = Table("diversity", "How varied the reports are", columns, rows, [note], shown)
    if not found:
        return table, None

    canvas = Canvas(figsize=(8.4, 3.9))
    has_copies = any(ours.copied_reports is not None for _, ours, _ in found)
    plots = canvas.subplots(1, 1 + has_copies, sharey=True, squeeze=False)[0]
    for index, (result, ours, _) in enumerate(found):
        colour = PURPLE if result.output.baseline else SERIES[index % len(SERIES)]
        style = {"marker": _MARKERS[index % len(_MARKERS)], "color": colour, "ms": 8, "ls": ""}
        style |= {"mfc": "none"} if result.output.baseline else {}
        value = result.protocol[name].value * scale
        plots[0].plot(max(ours.distinct, 1), value, label=_name(result), **style)
        if ours.copied_reports is not None:
            plots[-1].plot(100 * ours.copied_reports, value, **style)
    plots[0].set(xscale="log", xlim=(0.7, 1.4 * max(len(r.output.run) for r, _, _ in found)), ylabel=metric)
    plots[0].set(xlabel="distinct reports (log scale)", ylim=(0, 1.15 * plots[0].get_ylim()[1]))
    plots[0].xaxis.set_major_formatter("{x:,.0f}")
    if has_copies:
        plots[1].set(xlim=(-5, 105), xlabel="% of reports copied from training")
    for plot in plots:
        plot.grid(color=SILVER, alpha=0.4, lw=0.6)
    canvas.legend(loc="outside upper center", ncols=3, fontsize=8.5)
    stamp(canvas, shown)
    note = f"Each point is a run, scored under `{paper.protocol}`. Hollow points are baselines that see no image."
    return table, Figure("diversity", f"Diversity against {metric}", canvas, note, shown)
