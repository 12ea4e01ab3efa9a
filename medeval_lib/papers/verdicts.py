"""A verdict for each printed cell. Only the authors' or a user's own run on the paper's terms can earn one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import fmean

import pandas as pd

from medeval_lib.metrics.metric import STORED
from medeval_lib.papers.agreement import Agreement, agreement_of, of_average
from medeval_lib.papers.paper import Cell, Dataset, Paper
from medeval_lib.papers.rescore import Rescored, Rescoring, needs_weights
from medeval_lib.scoring.registry import family_of
from medeval_lib.scoring.result import Score
from medeval_lib.scoring.scale import on_scale, rounds_to
from medeval_lib.scoring.spellings import is_derived_row
from medeval_lib.scoring.verdict_words import VerdictWord

_CLINICAL = "a run of the clinical models (CLINICAL=1)"


@dataclass(frozen=True)
class Verdict:
    """`value` is the recomputed one, on the printed scale. `missing` says what a check would need."""

    cell: Cell
    verdict: VerdictWord = VerdictWord.NOT_CHECKED
    missing: str = ""
    value: float | None = None
    signature: str = ""
    has_run: bool = False
    note: str = ""  # on whose outputs it rests, if they are not the user's
    # Where the cell stands, as the report names it.
    table: str = ""
    system: str = ""
    column: str = ""
    score: Score | None = None  # the one behind `value`, unless that is an average of columns
    agreement: Agreement = field(default_factory=Agreement)
    is_repeat: bool = False  # the cell is another table's, quoted or in another version

    @property
    def approximate(self) -> bool:
        return self.score is not None and self.score.approximate

    @property
    def is_checked(self) -> bool:
        return self.verdict != VerdictWord.NOT_CHECKED


class Verdicts(list[Verdict]):
    """A verdict for each printed cell."""

    def to_frame(self) -> pd.DataFrame:
        """`printed` is the paper's number, and `recomputed` ours on the same scale."""
        columns = ["table", "model", "column", "printed", "recomputed", "verdict", "missing", "signature"]
        rows = [
            (v.table, v.system, v.column, v.cell.printed, v.value, str(v.verdict), v.missing, v.signature) for v in self
        ]
        frame = pd.DataFrame(rows, columns=columns).astype({"recomputed": float})
        return frame.assign(
            agreement=[v.agreement.word for v in self], caveat=["; ".join(v.agreement.caveats) for v in self]
        )

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=12)

    def __repr__(self) -> str:
        return repr(self.to_frame())


def verdicts(rescoring: Rescoring) -> Verdicts:
    paper = rescoring.paper
    runs = sorted((result for result in rescoring if result.output.can_check), key=lambda result: result.output.is_own)
    own = {(paper.model_key(result.output.model), result.output.dataset.name): result for result in runs}
    found = {}
    for cell in paper.cells:
        if is_derived_row(cell.model):
            found[cell] = Verdict(cell, missing="checked values in the rows that it is worked out from")
        elif dataset := paper.dataset_of(cell):
            names = (paper.tables[cell.table].checkpoints.get(cell.model, ""), paper.system(cell))
            result = next(
                filter(None, (own.get((paper.model_key(name), dataset.name)) for name in names if name)), None
            )
            found[cell] = _verdict(paper, cell, dataset, result)
        elif cell.dataset != paper.tables[cell.table].average:
            found[cell] = Verdict(cell, missing=paper.metrics[cell.metric].lacking or "the name of the test set")
    return Verdicts(
        replace(
            found.get(cell) or _average(cell, found),
            table=paper.tables[cell.table].title,
            system=paper.system(cell),
            column=", ".join(paper.heading(cell)),
            is_repeat=paper.tables[cell.table].repeats,
        )
        for cell in paper.cells
    )


def _verdict(paper: Paper, cell: Cell, dataset: Dataset, result: Rescored | None) -> Verdict:
    metric = paper.metrics[cell.metric]
    if not metric.name:
        return Verdict(cell, missing=metric.lacking or "a way to compute this metric", has_run=result is not None)
    missing = [*_against_the_run(paper, dataset, result), *filter(None, (dataset.lacking, metric.lacking))]
    tried = result is not None and (metric.name in result.scores or metric.name in result.scores.not_computed)
    if needs_weights(metric.name) and not tried:
        missing.append("a run of BERTScore's model" if metric.name == "bertscore" else _CLINICAL)
    if result is None or not tried:
        return Verdict(cell, missing="; ".join(missing), has_run=result is not None)
    score = result.score_of(metric.name, cell.dataset)
    if score is None:
        reason = result.scores.not_computed.get(metric.name, f"items marked as {cell.dataset}")
        return Verdict(cell, missing="; ".join([*missing, reason]), has_run=True)
    if dataset.judged:
        score = result.live or (result.stored if result.judged else None) or score
    is_sized_part = cell.dataset in dataset.subgroups and score.n != dataset.rival_sizes.get(cell.dataset)
    missing += _against_the_score(paper, score, dataset.size_of(cell) if is_sized_part else None)
    value = on_scale(score.value, metric.scale)
    verdict = VerdictWord.NOT_CHECKED if missing else _compared(value, cell)
    found = Verdict(cell, verdict, "; ".join(missing), value, score.signature, has_run=True, note=result.output.note)
    return replace(found, score=score, agreement=agreement_of(paper, cell, result, score))


def _compared(value: float, cell: Cell) -> VerdictWord:
    return VerdictWord.MATCHES if rounds_to(value, cell.printed) else VerdictWord.DIFFERS


def _against_the_run(paper: Paper, dataset: Dataset, result: Rescored | None) -> Iterator[str]:
    if result is None:
        yield "the model's outputs"
    if dataset.n is None:
        yield "the paper's test list, which we do not have"
    elif result and result.output.mismatch:
        yield f"a run on the paper's split (this one: {result.output.mismatch})"
    if dataset.judged and not (result and (result.judged or result.live)):
        yield "an LLM judge's verdicts, which the printed value probably used"


def _against_the_score(paper: Paper, score: Score, size: int | None) -> Iterator[str]:
    is_stored, is_live = score.variant == STORED, score.asked_a_judge
    if is_live and paper.judge and score.judge != paper.judge:
        yield f"the verdicts of {paper.judge}, the judge that the printed value probably used"
    if score.unparsed and (is_stored or is_live):
        yield f"a {'usable' if is_live else 'stored'} verdict for {score.unparsed:,} of the items"
    elif size and score.n != size:
        yield f"the {size:,} items of this part (the run has {score.n:,})"
    if score.has_stand_in_weights:
        yield "weights that `medeval verify-weights` has confirmed"
    elif score.approximate and not (is_stored or is_live):
        if needs_weights(score.metric):
            yield "texts short enough for the model to read whole"
        elif score.metric == "cider":
            yield "exact CIDEr, which needs Java and cidereval's document-frequency file"
        elif family_of(score.metric) == "labels":
            yield "the official labeler's labels, as ours are approximate"
        else:
            yield "an exact value, as this one is approximate"


def _average(cell: Cell, found: dict[Cell, Verdict]) -> Verdict:
    row = [verdict for other, verdict in found.items() if (other.table, other.model) == (cell.table, cell.model)]
    values = [verdict.value for verdict in row if verdict.value is not None and verdict.is_checked]
    are_independent = len({verdict.cell.dataset for verdict in row}) == len(row)
    agreement = of_average(cell, [verdict.agreement for verdict in row]) if are_independent else Agreement()
    average = Verdict(cell, has_run=all(verdict.has_run for verdict in row), agreement=agreement)
    if len(values) < len(row):
        return replace(average, missing="a checked value in each averaged column")
    mean = fmean(values)
    return replace(average, verdict=_compared(mean, cell), value=mean, signature=f"mean-of-{len(row)}-columns")
