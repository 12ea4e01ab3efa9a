"""Interval plots of rescored outputs."""

from itertools import groupby
from textwrap import fill

from matplotlib.figure import Figure as Canvas

from medeval_lib.display.figure import BLUE, FAINT, GREEN, INK, PURPLE, RED, Figure, plain_grid, stamp, styled
from medeval_lib.display.rescored import group_of, in_groups, origins, printed_beside
from medeval_lib.display.table import capital, label
from medeval_lib.errors import shorten
from medeval_lib.review.rescoring import Rescoring

_SERIES = ((RED, "o"), (BLUE, "s"), (GREEN, "^"))
_STEP = 0.22


@styled
def intervals(rescoring: Rescoring, metric: str, *kinds: str) -> Figure | None:
    """One printed metric for each output, under both protocols, beside the same model's printed value."""
    paper = rescoring.paper
    printed_metric = paper.metrics[metric]
    name, scale = printed_metric.name, printed_metric.scale
    results = in_groups([result for result in rescoring.on(*kinds) if name in result.protocol])
    if not results:
        return None
    groups = [(group, list(members)) for group, members in groupby(results, lambda result: group_of(result.output))]
    canvas = Canvas(figsize=(8.4, 1.3 + 0.32 * (len(results) + len(groups))))
    plot = canvas.add_subplot()
    ticks: dict[float, str] = {}
    shown = origins(results)
    handles = {}
    blind: set[float] = set()
    y = 0.0
    for group, members in groups:
        plot.axhline(y - 0.5, color=FAINT, lw=1)
        heading = {"weight": "bold", "size": 8.5, "va": "center", "backgroundcolor": "white"}
        plot.text(0.008, y, fill(group, 95), heading, transform=plot.get_yaxis_transform())
        for result in members:
            y += 1
            ticks[y] = shorten(result.output.model, 36) + " (yours)" * result.output.is_own
            blind |= {y} if result.output.baseline else set()
            series = {
                paper.protocol: result.protocol[name],
                "default": result.under("default", [name]).get(name),
                "stored verdicts": result.stored,
            }
            middle = 1 if result.stored else 0.5
            for index, ((title, score), (colour, marker)) in enumerate(zip(series.items(), _SERIES, strict=True)):
                if score:
                    offset = (index - middle) * _STEP
                    plot.plot(
                        [end * scale for end in score.ci or ()],
                        [y + offset] * len(score.ci or ()),
                        color=colour,
                        lw=1.5,
                    )
                    handles[title] = plot.plot(score.value * scale, y + offset, marker, color=colour, ms=5)[0]
            if cell := printed_beside(paper, result.output, metric):
                handles["printed for that model"] = plot.plot(
                    cell.value, y, "D", mec=INK, mfc="white", ms=6.5, mew=1.3
                )[0]
                shown = list(dict.fromkeys([*shown, "printed"]))
        y += 1
    plot.set(ylim=(y - 0.4, -0.5), xlabel=label(metric) + (f" ×{scale:g}" if scale > 1 else " (0–1)"))
    plot.set_yticks(list(ticks), list(ticks.values()))
    for place, text in zip(ticks, plot.get_yticklabels(), strict=True):
        if place in blind:
            text.set(color=PURPLE, style="italic")
    plot.spines["left"].set_visible(False)
    plain_grid(plot, "x")
    canvas.legend(handles.values(), handles.keys(), loc="outside upper right", ncols=len(handles))
    stamp(canvas, shown)
    note = "Within a row the outputs are the same, and only the scoring differs. Lines are 95% bootstrap intervals."
    note += " Baselines, which see no image, are named in italics." * bool(blind)
    return Figure(
        f"intervals_{name.replace('-', '_')}", f"{capital(label(metric))} by scoring rule", canvas, note, shown
    )
