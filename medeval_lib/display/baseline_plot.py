"""A baseline beside a printed column."""

from matplotlib.figure import Figure as Canvas

from medeval_lib.display.figure import INK, ORANGE, PURPLE, SILVER, Figure, plain_grid, stamp, styled
from medeval_lib.display.table import label
from medeval_lib.papers.model import Cell
from medeval_lib.review.rescoring import Rescoring
from medeval_lib.review.scores import Score


def _beside(rescoring: Rescoring, dataset: str, metric: str) -> tuple[str, Score, list[Cell]] | None:
    """The baseline on the paper's own test items, and the printed column from best to worst."""
    paper = rescoring.paper
    for result in rescoring:
        output = result.output
        if output.baseline and output.dataset.name == dataset and not output.mismatch:
            cells = sorted((cell for cell in paper.cells if cell.column == (dataset, metric)), key=lambda c: -c.value)
            return output.model, result.protocol[paper.metrics[metric].name], cells
    return None


def baseline_statement(rescoring: Rescoring, dataset: str, metric: str) -> str:
    found = _beside(rescoring, dataset, metric)
    if found is None:
        return ""
    name, score, cells = found
    return (
        f"A baseline that sees no image (the {name.lower()}) scores {label(metric)} "
        f"{score.value * rescoring.paper.metrics[metric].scale:.2f} on {dataset}; the best printed value is "
        f"{cells[0].printed}. The split and the scorer are inferred."
    )


@styled
def baseline_beside_column(rescoring: Rescoring, dataset: str, metric: str) -> Figure | None:
    """Bars for a printed column, under one for the baseline. None if the data for the baseline is not here."""
    found = _beside(rescoring, dataset, metric)
    if found is None:
        return None
    name, score, cells = found
    paper, scale = rescoring.paper, rescoring.paper.metrics[metric].scale
    value = score.value * scale
    canvas = Canvas(figsize=(8.4, 0.9 + 0.215 * len(cells)))
    plot = canvas.add_subplot()
    colours = [ORANGE if paper.is_own(cell.model) else SILVER for cell in cells]
    bars = plot.barh(range(1, len(cells) + 1), [cell.value for cell in cells], color=colours, height=0.72)
    plot.bar_label(bars, [cell.printed for cell in cells], padding=-24, size=8.5, color=INK)
    plot.barh(0, value, color=PURPLE, height=0.72)
    plot.text(0.5, 0, f"baseline, no image: {value:.2f}", color="white", weight="bold", size=8.5, va="center")
    plot.axvline(value, color=PURPLE, lw=0.9, ls="--")
    if score.ci:
        plot.plot([end * scale for end in score.ci], [0, 0], "|-", color=INK, lw=1.2)
    plot.set_yticks(range(len(cells) + 1), [name, *(cell.model for cell in cells)], size=8.5)
    plot.set(ylim=(len(cells) + 0.6, -0.7), xlabel=f"{label(metric)} ×{scale:g} on {dataset}")
    plain_grid(plot, "x")
    stamp(canvas, ["printed", "baseline (split and scorer inferred)"])
    note = (
        f"The baseline gives one training report for all {score.n:,} studies, and is scored here under "
        f"`{paper.protocol}`; the whisker is its 95% interval. The other bars are printed. That the paper used this "
        "split and this scorer is inferred, so the comparison is indicative."
    )
    return Figure(
        f"baseline_{score.metric.replace('-', '_')}",
        "One constant report beside the printed column",
        canvas,
        note,
        ["printed", "baseline"],
    )
