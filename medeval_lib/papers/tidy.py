"""The tidy frame: a row for each score of a paper's rescored outputs, with all that a table needs to show it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from medeval_lib.papers.outputs import Output
from medeval_lib.papers.paper import Cell, Paper, PrintedMetric
from medeval_lib.protocols.default import DEFAULT
from medeval_lib.scoring.registry import resolve
from medeval_lib.scoring.result import Score
from medeval_lib.scoring.scale import factor_name
from medeval_lib.scoring.spellings import metric_title
from medeval_lib.tables.record import with_record

Row = dict[str, Any]
# Printed labels or our metric names; or {heading: our name}, for what the paper does not print.
Metrics = str | Sequence[str] | Mapping[str, str]

# Accuracies that no protocol's rules gave. They take the protocol's place, so that no pivot mixes them with ours.
VERDICT_SOURCES = {"accuracy:stored": "stored", "accuracy-judged": "judged"}
COLUMNS = [
    *("model", "dataset", "metric", "protocol", "origin", "value", "ci_low", "ci_high", "n", "scale", "signature"),
    *("label", "title", "variant", "part", "digits", "scaling", "printed", "printed_row"),
    *("run", "test_set", "task", "owner", "baseline", "items", "distinct", "unparsed", "remark"),
    *("approximate", "caveat", "judge", "missing", "source", "note"),
]
_TYPES = dict.fromkeys(("value", "ci_low", "ci_high", "scale"), float) | dict.fromkeys(("n", "unparsed"), "Int64")


def chosen_metrics(paper: Paper, metrics: Metrics) -> list[PrintedMetric]:
    """The paper's own description of each metric, or one made up for a metric that it does not print."""
    if isinstance(metrics, Mapping):
        return [_labelled(paper, label, name) for label, name in metrics.items()]
    chosen = []
    for name in [metrics] if isinstance(metrics, str) else metrics:
        printed = [metric for metric in paper.metrics.values() if name in (metric.label, metric.name)]
        chosen += printed or [_labelled(paper, metric_title(name), name)]
    return chosen


def _labelled(paper: Paper, label: str, name: str) -> PrintedMetric:
    """Our own metrics share the scale of the paper's headline one, except RadCliQ, which counts errors."""
    if label in paper.metrics and paper.metrics[label].name == name:
        return paper.metrics[label]
    usual = paper.metrics[paper.headline[0]].scale if paper.headline else 1
    return unprinted(label, name, 1 if resolve(name, DEFAULT).metric.family == "radcliq" else usual)


def unprinted(label: str, name: str, scale: float) -> PrintedMetric:
    low, high = resolve(name, DEFAULT).metric.native_range
    separator = "–" if low >= 0 else " to "
    native = "unbounded" if math.isinf(high) else f"{low:g}{separator}{high:g}"
    return PrintedMetric(label, native, scale, name=name, short=label)


def score_row(paper: Paper, output: Output, protocol: str, metric: PrintedMetric, score: Score, part: str = "") -> Row:
    """`part` is the printed heading of a subgroup."""
    row = _place(paper, output, protocol, metric, part)
    low, high = score.ci or (None, None)
    row |= {"metric": score.metric, "variant": score.variant, "value": score.value, "ci_low": low, "ci_high": high}
    row |= {"n": score.n, "unparsed": score.unparsed, "signature": score.signature, "judge": score.judge}
    row |= {"approximate": score.approximate, "caveat": "; ".join(score.caveats), "missing": ""}
    if score.variant == "imported":
        row["note"] = "; ".join(filter(None, (row["note"], "per-item scores imported")))
    return row


def gap_row(paper: Paper, output: Output, protocol: str, metric: PrintedMetric, reason: str) -> Row:
    """A score that could not be computed: it has no value, and `missing` says why."""
    blank = dict.fromkeys(("variant", "signature", "judge", "caveat"), "")
    gap = {"metric": metric.name.partition(":")[0], "approximate": False, "missing": reason}
    return _place(paper, output, protocol, metric, "") | blank | gap


def tidy_frame(rows: Iterable[Row]) -> pd.DataFrame:
    """The rows of each test set stand together."""
    listed = list(rows)
    order = list(dict.fromkeys(row["test_set"] for row in listed))
    listed.sort(key=lambda row: order.index(row["test_set"]))
    return with_record(pd.DataFrame(listed, columns=COLUMNS).astype(_TYPES | {"approximate": bool, "baseline": bool}))


def _place(paper: Paper, output: Output, protocol: str, metric: PrintedMetric, part: str) -> Row:
    cell = printed_beside(paper, output, metric.label, part)
    return output.facts() | {
        "dataset": f"{output.dataset.name}: {part}" if part else output.dataset.name,
        "part": part,
        "protocol": VERDICT_SOURCES.get(metric.name, protocol),
        "label": metric.label,
        "title": metric.title,
        "scale": metric.scale,
        "digits": paper.digits(metric),
        "scaling": _scaling(paper, metric),
        "printed": cell.printed if cell else None,
        "printed_row": paper.system(cell) if cell else None,
    }


def _scaling(paper: Paper, metric: PrintedMetric) -> str:
    if metric.label not in paper.metrics:
        return f"native {metric.native}, shown {factor_name(metric.scale)}"
    return f"{metric.scaling}; ours is native" if metric.unknown_scale else metric.scaling


def printed_beside(paper: Paper, output: Output, label: str, part: str = "") -> Cell | None:
    """The same model's printed value, on the whole test set or on the part with this heading."""
    if output.baseline or not output.is_comparable:
        return None
    for cell in paper.cells:
        if cell.metric == label and paper.dataset_of(cell) is output.dataset:
            its_part = cell.dataset if cell.dataset in output.dataset.subgroups else ""
            if its_part == part and paper.model_key(paper.system(cell)) == paper.model_key(output.model):
                return cell
    return None
