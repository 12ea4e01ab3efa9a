"""Bar charts of printed numbers."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from medeval_lib.display.figure import ORANGE, SERIES, SILVER, Figure, plain_grid, stamp, styled
from medeval_lib.display.printed import printed_origins, title_of
from medeval_lib.errors import InputError, shorten
from medeval_lib.papers.model import Cell, Paper
from medeval_lib.review.auditing.columns import is_derived_row

Heading = tuple[str, str]


@styled
def bars(
    paper: Paper, name: str, title: str, table: str, columns: Sequence[Heading], models: Sequence[str] = ()
) -> Figure:
    """A panel of ranked bars for each (dataset, metric) column. With `models`, one panel with a group for each."""
    cells = [cell for cell in paper.cells_of(table) if not is_derived_row(cell.model)]
    found = [[cell for cell in cells if paper.heading(cell) == column] for column in columns]
    if not all(found):
        raise InputError(f"{table} of {paper.name} has no column {columns[found.index([])]}. Name one that it prints.")
    if models:
        canvas = Canvas(figsize=(8.4, 4))
        _grouped(canvas.add_subplot(), paper, table, columns, models)
        canvas.legend(loc="outside upper center", ncols=4)
        note = "Redrawn from the table."
    else:
        systems = list(dict.fromkeys(paper.system(cell) for column in found for cell in _ranked(column)))
        canvas = Canvas(figsize=(8.4, 1 + 0.26 * len(systems)))
        for plot, column in zip(canvas.subplots(1, len(found), sharey=True, squeeze=False)[0], found, strict=True):
            _panel(plot, paper, column, systems)
        note = f"Drawn from the table, on axes that start at 0. {paper.name}'s models are in orange."
        note += " A gap is a value that we do not hold." * any(len(column) < len(systems) for column in found)
    origins = printed_origins([cell for column in found for cell in column])
    stamp(canvas, origins)
    return Figure(name, title, canvas, note, origins)


def _ranked(cells: Sequence[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: -cell.value)


def _axis_label(paper: Paper, label: str) -> str:
    metric = paper.metrics[label]
    return title_of(metric) + f" ×{metric.scale:g}" * (metric.scale > 1)


def _panel(plot: Axes, paper: Paper, cells: Sequence[Cell], systems: list[str]) -> None:
    colours = [ORANGE if paper.is_own(cell.model) else SILVER for cell in cells]
    places = [systems.index(paper.system(cell)) for cell in cells]
    drawn = plot.barh(places, [cell.value for cell in cells], color=colours, height=0.72)
    plot.bar_label(drawn, [cell.printed for cell in cells], padding=3, size=8.5)
    plot.set_yticks(range(len(systems)), [shorten(name, 44) for name in systems])
    plot.set(ylim=(len(systems) - 0.4, -0.6), xlabel=_axis_label(paper, cells[0].metric))
    plot.margins(x=0.22 if plot.get_position().width < 0.5 else 0.08)
    plain_grid(plot, "x")


def _grouped(plot: Axes, paper: Paper, table: str, columns: Sequence[Heading], models: Sequence[str]) -> None:
    width = 0.86 / len(models)
    for index, model in enumerate(models):
        cells = [paper.find(model, *column, table) for column in columns]
        if not any(cells):
            raise InputError(f"{table} of {paper.name} does not print {model}. Leave it out.")
        places = np.arange(len(columns)) + (index - (len(models) - 1) / 2) * width
        heights = [cell.value if cell else 0 for cell in cells]
        drawn = plot.bar(places, heights, width * 0.92, color=SERIES[index % len(SERIES)], label=model)
        plot.bar_label(drawn, [cell.printed if cell else "" for cell in cells], padding=2, size=7, rotation=90)
    plot.set_xticks(range(len(columns)), [dataset for dataset, _ in columns])
    plot.set(ylabel=_axis_label(paper, columns[0][1]))
    plot.margins(y=0.14, x=0.02)
    plain_grid(plot, "y")
