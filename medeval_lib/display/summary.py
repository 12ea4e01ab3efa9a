"""The box at the top of a paper's report. Every statement in it is computed."""

from collections import Counter
from collections.abc import Mapping, Sequence

from medeval_lib.display.escaping import for_html
from medeval_lib.display.rendering import CLASSES, note_html
from medeval_lib.errors import count
from medeval_lib.review.rescoring import Rescoring
from medeval_lib.review.verdicts import DIFFERS, MATCHES, NOT_CHECKED, Verdict


def banner(rescoring: Rescoring) -> str:
    """A warning if the sample stands in for real outputs, and a notice of anything left out."""
    notices = "".join(f'<div class="{CLASSES} notice">{note_html(notice)}</div>' for notice in rescoring.notices)
    if not any(result.output.owner == "sample" for result in rescoring):
        return notices
    return (
        f'<div class="{CLASSES} banner" role="alert"><strong>INVENTED SAMPLE DATA</strong>'
        "<p>Every number marked “sample” comes from made-up questions and replies, and says nothing about "
        f"any real model. The printed tables are the paper's own.</p></div>{notices}"
    )


def tally(rescoring: Rescoring, verdicts: Sequence[Verdict]) -> Counter[str]:
    """Verdicts on the paper's tables, without other versions of the same cells."""
    return Counter(v.verdict for v in verdicts if not rescoring.paper.tables[v.cell.table].repeats)


def tiles(counts: Mapping[str, int], runs: int) -> str:
    numbers = {
        "printed numbers": sum(counts.values()),
        "match": counts.get(MATCHES, 0),
        "differ": counts.get(DIFFERS, 0),
        "not checked": counts.get(NOT_CHECKED, 0),
        "real runs rescored": runs,
    }
    return f'<div class="tiles">{"".join(f"<div><b>{n:,}</b>{text}</div>" for text, n in numbers.items())}</div>'


def statements(rescoring: Rescoring, verdicts: Sequence[Verdict], points: Sequence[str] = ()) -> list[str]:
    """What was checked, then the notebook's own points, then how much the scoring rule matters."""
    checked = [v for v in verdicts if v.verdict != NOT_CHECKED and not rescoring.paper.tables[v.cell.table].repeats]
    said = []
    if theirs := [v for v in checked if v.note]:
        values = "; ".join(f"{v.cell.metric} {v.cell.printed} {v.verdict}" for v in theirs)
        said.append(
            f"Recomputed from {theirs[0].note.replace('; ', ' (', 1)}{')' * ('; ' in theirs[0].note)}: {values}."
        )
    if mine := len(checked) - len(theirs):
        said.append(f"Your runs allowed a check of {count(mine, 'printed number')}.")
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
    return [*said, *filter(None, points), *_largest_gaps(rescoring)]


def box(counts: Mapping[str, int], runs: int, said: Sequence[str]) -> str:
    items = "".join(f"<li>{for_html(text)}</li>" for text in said)
    return f'<div class="{CLASSES} summary">{tiles(counts, runs)}<ul>{items}</ul></div>'


def for_pasting(lines: Sequence[str]) -> str:
    return f'<div class="{CLASSES} summary">{"".join(f"<p>{for_html(line)}</p>" for line in lines)}</div>'


def _largest_gaps(rescoring: Rescoring) -> list[str]:
    """For each headline metric, the real run on which the paper's protocol and `default` lie furthest apart."""
    paper, said = rescoring.paper, []
    for metric in (paper.metrics[label] for label in paper.headline):
        pairs = [
            (result.protocol[metric.name].value * metric.scale, ours.value * metric.scale, result.output)
            for result in rescoring
            if result.output.origin == "recomputed"
            and metric.name in result.protocol
            and (ours := result.under("default", [metric.name]).get(metric.name))
        ]
        theirs, careful, output = max(pairs, key=lambda pair: abs(pair[0] - pair[1]), default=(0, 0, None))
        digits = 1 if metric.scale > 1 else 3
        if output and abs(theirs - careful) >= metric.scale / 100:
            gap = f"{abs(theirs - careful):.{digits - 1}f}{' points' * (metric.scale > 1)}"
            said.append(
                f"The scoring rule alone moves {metric.label} by up to {gap}: the same outputs of {output.model} on "
                f"{output.dataset.name} get {theirs:.{digits}f} under {paper.protocol} and {careful:.{digits}f} under "
                "default (recomputed)."
            )
    return said
