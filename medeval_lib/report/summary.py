"""The box at the top of a paper's report. Every statement in it is computed."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from medeval_lib.basics.wording import count
from medeval_lib.papers.paper import Paper
from medeval_lib.papers.rescore import Rescoring
from medeval_lib.papers.verdicts import Verdict
from medeval_lib.report import agreements, templates
from medeval_lib.scoring.scale import as_printed

_NOTABLE_GAP = 0.01  # native


def uses_sample(rescoring: Rescoring) -> bool:
    return any(result.output.owner == "sample" for result in rescoring)


def banner(rescoring: Rescoring) -> str:
    """A warning if the sample stands in for real outputs, and a notice of anything left out."""
    return templates.part("banner", uses_sample(rescoring), rescoring.notices)


def tally(verdicts: Sequence[Verdict]) -> Counter[str]:
    """Verdicts on the paper's tables, without other versions of the same cells."""
    return Counter(v.verdict for v in verdicts if not v.is_repeat)


def statements(
    rescoring: Rescoring, verdicts: Sequence[Verdict], points: Sequence[str], headline: pd.DataFrame
) -> list[str]:
    """What was checked, then the notebook's own points, then how much the scoring rule matters.

    `headline` holds the real runs' headline scores, under the paper's protocol and under `default`.
    """
    checked = [v for v in verdicts if v.is_checked and not v.is_repeat]
    said = []
    if theirs := [v for v in checked if v.note]:
        values = "; ".join(f"{v.cell.metric} {v.cell.printed} {v.verdict}" for v in theirs)
        whose, _, doubt = theirs[0].note.partition("; ")
        said.append(f"Recomputed from {whose} ({doubt}): {values}." if doubt else f"Recomputed from {whose}: {values}.")
    about_agreement = agreements.statement(verdicts)
    if mine := len(checked) - len(theirs):
        said.append(f"Your runs allowed a check of {count(mine, 'printed number')}.")
    elif agreements.compared(verdicts):
        said.append("No printed number was checked to the digit. That takes the whole test set, and the paper's judge.")
    elif any(result.output.owner == "user" for result in rescoring):
        said.append("Your runs checked no printed number: none has a printed model's name, split and judge setting.")
    if checked:
        said[-1] += " The rest are transcribed only."
    elif not said:
        said.append(
            "No printed number was reproduced. They are transcribed, and checking one needs that model's outputs."
        )
    if edits := sum(bool(cell.edit) for cell in rescoring.paper.cells):
        said.append(f"Your file adds or corrects {count(edits, 'printed cell')}.")
    return [*filter(None, [about_agreement, *said, *points]), *_largest_gaps(rescoring.paper, headline)]


def _largest_gaps(paper: Paper, headline: pd.DataFrame) -> Iterator[str]:
    """For each headline metric, the real run on which the paper's protocol and `default` lie furthest apart."""
    for label in paper.headline:
        scores = headline[(headline["label"] == label) & (headline["part"] == "")]
        values = scores.pivot_table("value", ["test_set", "run", "dataset"], "protocol", sort=False)
        values = values.reindex(columns=[paper.protocol, "default"]).dropna()
        gaps = (values.iloc[:, 0] - values.iloc[:, 1]).abs()
        if gaps.empty or gaps.max() < _NOTABLE_GAP:
            continue
        scale = paper.metrics[label].scale
        digits, unit = (1, " points") if scale > 1 else (3, "")
        widest = int(gaps.argmax())
        _, run, dataset = values.index[widest]
        theirs, careful = (as_printed(value, scale, digits) for value in values.iloc[widest])
        gap = as_printed(gaps.max(), scale, digits - 1)
        yield (
            f"The scoring rule alone moves {label} by up to {gap}{unit}: the same outputs of {run} on {dataset} get "
            f"{theirs} under {paper.protocol} and {careful} under default (recomputed)."
        )
