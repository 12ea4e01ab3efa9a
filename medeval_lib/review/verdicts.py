"""A verdict for each printed cell. Only a user's own run on the paper's terms can earn one."""

from dataclasses import dataclass
from statistics import fmean

from medeval_lib.metrics.registry import needs_a_model
from medeval_lib.papers.model import Cell, Paper
from medeval_lib.review.precision import rounds_to
from medeval_lib.review.rescoring import Rescored, Rescoring

MATCHES, DIFFERS, NOT_CHECKED = "matches", "differs", "not checked"


@dataclass(frozen=True)
class Verdict:
    """`value` is the recomputed one, on the printed scale. `missing` says what a check would need."""

    cell: Cell
    verdict: str = NOT_CHECKED
    missing: str = ""
    value: float | None = None
    signature: str = ""
    has_run: bool = False


def verdicts(rescoring: Rescoring) -> list[Verdict]:
    paper = rescoring.paper
    own = {
        (paper.model_key(result.output.model), result.output.dataset.name): result
        for result in rescoring
        if result.output.is_own
    }
    found = {
        cell: _verdict(paper, cell, own.get((paper.model_key(cell.model), cell.dataset)))
        for cell in paper.cells
        if cell.dataset in paper.datasets
    }
    return [found.get(cell) or _average(cell, found) for cell in paper.cells]


def _verdict(paper: Paper, cell: Cell, result: Rescored | None) -> Verdict:
    metric, dataset = paper.metrics[cell.metric], paper.datasets[cell.dataset]
    missing = []
    if result is None:
        missing.append("the model's outputs")
    if dataset.n is None:
        missing.append("the paper's test list, which is not published")
    elif result and result.output.mismatch:
        missing.append(f"a run on the paper's split (this one has {result.output.mismatch})")
    if result and result.live:
        if f"|judge:{paper.judge}|" not in result.live.signature:
            missing.append(f"the verdicts of {paper.judge}, the judge that the printed value probably used")
    elif dataset.judged and not (result and result.judged):
        missing.append("an LLM judge's verdicts, which the printed value probably used")
    tried = result is not None and (metric.name in result.protocol or metric.name in result.protocol.not_computed)
    if needs_a_model(metric.name) and not tried:
        missing.append("a run of the clinical models (CLINICAL=1)")
    if result is None or not tried:
        return Verdict(cell, missing="; ".join(missing), has_run=result is not None)
    if metric.name not in result.protocol:
        return Verdict(cell, missing="; ".join([*missing, result.protocol.not_computed[metric.name]]), has_run=True)
    score = result.stored if dataset.judged and result.judged and result.stored else result.protocol[metric.name]
    score = result.live or score
    if score.unparsed and score in (result.stored, result.live):
        missing.append(f"a {'usable' if result.live else 'stored'} verdict for {score.unparsed:,} of the items")
    if "stand-in" in score.signature:
        missing.append("weights that `medeval verify-weights` has confirmed")
    elif score.approximate and needs_a_model(metric.name):
        missing.append("texts short enough for the model to read whole")
    elif score.approximate and not result.live:
        missing.append("exact CIDEr, which needs Java and cidereval's document-frequency file")
    value = score.value * metric.scale
    verdict = NOT_CHECKED if missing else MATCHES if rounds_to(value, cell.printed) else DIFFERS
    return Verdict(cell, verdict, "; ".join(missing), value, score.signature, has_run=True)


def _average(cell: Cell, found: dict[Cell, Verdict]) -> Verdict:
    row = [verdict for other, verdict in found.items() if (other.table, other.model) == (cell.table, cell.model)]
    values = [verdict.value for verdict in row if verdict.value is not None and verdict.verdict != NOT_CHECKED]
    if len(values) < len(row):
        return Verdict(cell, missing="a checked value in each averaged column", has_run=all(v.has_run for v in row))
    verdict = MATCHES if rounds_to(fmean(values), cell.printed) else DIFFERS
    return Verdict(cell, verdict, value=fmean(values), signature=f"mean-of-{len(row)}-columns", has_run=True)
