"""Precision, recall and F1 over the 14 chest X-ray observations, whichever labeler found them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from medeval_lib.basics.arrays import Bools, Floats, ratio
from medeval_lib.basics.text import is_empty
from medeval_lib.basics.wording import some
from medeval_lib.errors import NotComputed
from medeval_lib.labeler.labelling import label_report, label_reports, rules_version
from medeval_lib.learned import chexbert
from medeval_lib.metrics.language import are_english, english_only
from medeval_lib.metrics.metric import Job, Metric, Remarks, Statistics, for_mean, mean
from medeval_lib.runs.label_files import OBSERVATIONS, OF_PREDICTIONS, OF_REFERENCES, Labels
from medeval_lib.runs.run import Run

FIVE = ("Cardiomegaly", "Edema", "Consolidation", "Atelectasis", "Pleural Effusion")

_APPROXIMATE = "the labels are from our CheXpert-style rules, not from the official labeler"
_LACKS_LABELS = "Label both sides with the same tool, and give its files as FILE and --references."


@dataclass(frozen=True)
class Sides:
    """The labels of each item's prediction and first reference."""

    predicted: Sequence[Labels]
    referenced: Sequence[Labels]
    remarks: Remarks


def _by_rules(texts: Sequence[str]) -> list[Labels]:
    distinct = list(dict.fromkeys(texts))
    rows = (dict(zip(OBSERVATIONS, result.labels, strict=True)) for result in label_reports(distinct))
    found = dict(zip(distinct, rows, strict=True))
    return [found[text] for text in texts]


def about_chest_x_rays(run: Run) -> bool:
    """Whether the references are English, and nearly all mention one of the observations."""
    sample = [texts[0][:5000] for texts in run.references[:: max(1, len(run) // 50)]]
    return are_english(sample) and sum(bool(label_report(text).mentions) for text in sample) >= 0.8 * len(sample)


def _chexpert(job: Job) -> Sides:
    """Each side's labels from its file if it came with some, and from our rules if not."""
    texts = {OF_PREDICTIONS: job.texts.predictions, OF_REFERENCES: [texts[0] for texts in job.texts.references]}
    stored = {OF_PREDICTIONS: job.run.replies, OF_REFERENCES: [texts[0] for texts in job.run.references]}
    found, origins, ours = [], [], f"chexpert-style-{rules_version()}"
    for side in texts:
        if imported := job.run.imported.get(side):
            found.append([labels or {} for labels in imported.values])
            # A file that `medeval label` wrote is no less approximate for having been saved.
            saved = not imported.replaces_text and all(
                labels is None or labels == _by_rules([text])[0]
                for labels, text in zip(imported.values, stored[side], strict=True)
            )
            origins.append(ours if saved else "imported")
        else:
            found.append(job.shared.once_each("labels by rules", texts[side], _by_rules))
            origins.append(ours)
    remarks = Remarks({"labeler": "+".join(dict.fromkeys(origins))})
    if ours in origins:
        remarks += english_only(job, "The CheXpert-style labeler") + Remarks(approximate=(_APPROXIMATE,))
    if len(set(origins)) > 1:
        remarks += Remarks(
            warnings=(f"Only one side came with labels, and our rules labelled the other. {_LACKS_LABELS}",)
        )
    return Sides(found[0], found[1], remarks)


def _chexbert(job: Job) -> Sides:
    if {OF_PREDICTIONS, OF_REFERENCES} <= job.run.imported.keys():
        return _chexpert(job)
    if not job.run.has_texts:
        raise NotComputed(f"CheXbert needs the reports, and one file holds only their labels. {_LACKS_LABELS}")
    found, remarks = chexbert.readings(job)
    texts = job.texts
    return Sides([found[t].labels for t in texts.predictions], [found[t[0]].labels for t in texts.references], remarks)


def _positives(rows: Sequence[Labels], names: Sequence[str], positive: tuple[int, ...]) -> Bools:
    given = next((labels for labels in rows if labels), None)
    if lacking := [name for name in names if given and name not in given]:
        raise NotComputed(f"The label file has no column for {some(lacking)}. Add them, or use the variant micro-5.")
    return np.array([[labels.get(name) in positive for name in names] for labels in rows])


def _statistics(
    job: Job, *, labeler: Callable[[Job], Sides], measure: str, average: str, names: Sequence[str], certain: bool
) -> Statistics:
    sides = job.once((labeler, job.preparation.name), lambda: labeler(job))
    positive = (1,) if certain else (1, -1)
    written = np.array([not is_empty(text) for text in job.texts.predictions])
    predicted = _positives(sides.predicted, names, positive) & written[:, None]
    referenced = _positives(sides.referenced, names, positive)
    # Each measure is the share of `whole` that is right. For F1 that is the mean of the two counts.
    right = (predicted & referenced).astype(float)
    whole = {"precision": predicted, "recall": referenced, "f1": predicted / 2 + referenced / 2}[measure].astype(float)
    settings = {"uncertain": "negative" if certain else "positive", "0/0": "1" if average == "per-report" else "0"}
    warnings = []
    if any(len(references) > 1 for references in job.run.references):
        warnings.append("Labels were compared with each item's first reference only.")
    if average == "per-report":
        right, whole = right.sum(axis=1), whole.sum(axis=1)
        shares = np.where(whole > 0, ratio(right, whole), 1.0)
        rows = for_mean(np.where(written, shares, 0.0))
    elif average == "macro":
        rows = np.column_stack([right, whole, np.ones(len(right))])
        occurs = (predicted | referenced).any(axis=0)
        if absent := [name for name, seen in zip(names, occurs, strict=True) if not seen]:
            warnings.append(f"The macro average counts as 0 the labels that occur on neither side: {some(absent)}.")
    else:
        rows = np.column_stack([right.sum(axis=1), whole.sum(axis=1), np.ones(len(right))])
    bias = ("a macro average counts as 0 the labels that a sample lacks",) if average == "macro" else ()
    return Statistics(rows, sides.remarks + Remarks(settings, tuple(warnings), sample_bias=bias))


def _mean_share(sums: Floats) -> Floats:
    """Columns: what is right for each label, its whole for each label, and a count of items."""
    right, whole = np.split(sums[..., :-1], 2, axis=-1)
    return np.asarray(ratio(right, whole).mean(axis=-1))


_AVERAGES = {"micro": "pooled over labels and reports", "macro": "mean over labels", "per-report": "mean over reports"}
_LABELERS = {
    "chexpert": (_chexpert, "CheXpert-style or imported", ""),
    "chexbert": (_chexbert, "CheXbert's", chexbert.NEEDS),
}
METRICS = [
    Metric(
        f"{tool}-{measure}",
        f"{average}-{len(names)}{suffix}",
        "labels",
        f"{whose} labels, {len(names)} of them, {how}; uncertain is {'negative' if certain else 'positive'}",
        partial(_statistics, labeler=labeler, measure=measure, average=average, names=names, certain=certain),
        mean if average == "per-report" else _mean_share,
        tokeniser=None,
        languages="English",
        needs=needs,
    )
    for tool, (labeler, whose, needs) in _LABELERS.items()
    for measure in ("precision", "recall", "f1")
    for certain, suffix in ((False, ""), (True, "-certain"))
    for names in (OBSERVATIONS, FIVE)
    for average, how in _AVERAGES.items()
]
