"""The box at the top of a paper's report. Every statement in it is computed."""

from collections import Counter
from collections.abc import Sequence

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
    return Counter(v.verdict for v in verdicts if not rescoring.paper.tables[v.cell.table].version_of)


def summary(rescoring: Rescoring, verdicts: Sequence[Verdict], points: Sequence[str] = ()) -> str:
    counts = tally(rescoring, verdicts)
    real = [result for result in rescoring if result.output.origin == "recomputed"]
    tiles = {
        "printed numbers": counts.total(),
        "match": counts[MATCHES],
        "differ": counts[DIFFERS],
        "not checked": counts[NOT_CHECKED],
        "real runs rescored": len(real),
    }
    if checked := counts[MATCHES] + counts[DIFFERS]:
        first = f"Your runs allowed a check of {count(checked, 'printed number')}. The rest are transcribed only."
    elif any(result.output.owner == "user" for result in rescoring):
        first = "No printed number was checked: none of your runs has a printed model's name, split and judge setting."
    else:
        first = "No printed number was reproduced. They are transcribed, and checking one needs that model's outputs."
    statements = [first, *points, *_largest_gaps(rescoring)]
    return (
        f'{banner(rescoring)}<div class="{CLASSES} summary"><div class="tiles">'
        + "".join(f"<div><b>{number:,}</b>{text}</div>" for text, number in tiles.items())
        + f"</div><ul>{''.join(f'<li>{for_html(text)}</li>' for text in statements)}</ul></div>"
    )


def for_pasting(lines: Sequence[str]) -> str:
    return f'<div class="{CLASSES} summary">{"".join(f"<p>{for_html(line)}</p>" for line in lines)}</div>'


def _largest_gaps(rescoring: Rescoring) -> list[str]:
    """For each metric on a 0-1 scale, the real run on which the two protocols lie furthest apart."""
    statements = []
    for metric in rescoring.paper.metrics.values():
        pairs = [
            (
                result.protocol[metric.name].value * metric.scale,
                result.default[metric.name].value * metric.scale,
                result.output,
            )
            for result in rescoring
            if result.output.origin == "recomputed"
            and metric.name in result.default
            and result.default[metric.name].native_range == (0, 1)
        ]
        if pairs:
            theirs, ours, output = max(pairs, key=lambda pair: abs(pair[0] - pair[1]))
            statements.append(
                f"The scoring rule alone moves {metric.label} by up to {abs(theirs - ours):.0f} points: the same "
                f"outputs of {output.model} on {output.dataset.name} get {theirs:.1f} under "
                f"{rescoring.paper.protocol} and {ours:.1f} under default (recomputed)."
            )
    return statements
