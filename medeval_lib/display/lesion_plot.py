"""ViMed-PET's lesions by type, as a table and a figure."""

import numpy as np
from matplotlib.figure import Figure as Canvas

from medeval_lib.display.figure import (
    GREEN,
    ORANGE,
    SILVER,
    Figure,
    plain_grid,
    stamp,
    styled,
)
from medeval_lib.display.rescored import origins
from medeval_lib.display.table import Column, Entry, Row, Table
from medeval_lib.metrics.judged.lesions import english_names
from medeval_lib.review import breakdowns
from medeval_lib.review.rescoring import Rescoring


@styled
def lesion_types(rescoring: Rescoring) -> tuple[Table, Figure | None]:
    """For the first run with lesions: how many of each type are in the references, predicted and matched."""
    result = next((result for result in rescoring if "f1-t" in result.protocol), None)
    counts = breakdowns.lesions_by_type(result.output.run, result.settings["judge"]) if result else {}
    shown, heads = origins([result] if result else []), ("In the references", "Predicted", "Matched")
    english = english_names()
    totals = {"All": tuple(map(sum, zip(*counts.values(), strict=True)))} if counts else {}
    rows = [
        Row([Entry(kind), Entry(english.get(kind, "")), *(Entry(f"{n:,}") for n in found)], highlight=kind in totals)
        for kind, found in (counts | totals).items()
    ]
    title = f"Lesions by type: {result.output.model}" if result else ""
    note = "F1-T is twice the matches, divided by the sum of the other two columns."
    columns = [Column("Type", numeric=False), Column("In English", numeric=False), *map(Column, heads)]
    table = Table("lesion_types", title, columns, rows, [note], shown)
    if not counts:
        return table, None
    canvas = Canvas(figsize=(8.4, 1 + 0.33 * len(counts)))
    plot = canvas.add_subplot()
    for side, (head, colour) in enumerate(zip(heads, (SILVER, ORANGE, GREEN), strict=True)):
        places = np.arange(len(counts)) + (side - 1) * 0.27
        plot.bar_label(
            plot.barh(places, [n[side] for n in counts.values()], 0.27, color=colour, label=head), size=7, padding=2
        )
    plot.set_yticks(range(len(counts)), [f"{kind} ({english[kind]})" for kind in counts])
    plot.set(ylim=(len(counts) - 0.4, -0.6), xlabel="lesions")
    plot.legend(loc="lower right")
    plain_grid(plot, "x")
    stamp(canvas, shown)
    return table, Figure("lesion_types", title, canvas, "A match is the same type in the same patient.", shown)
