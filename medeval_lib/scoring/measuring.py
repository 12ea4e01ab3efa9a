"""Compute one metric on one run, and say how it was made."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from medeval_lib.basics.arrays import Bools, Floats
from medeval_lib.basics.text import normalised
from medeval_lib.basics.wording import count
from medeval_lib.errors import NotComputed
from medeval_lib.metrics import imported
from medeval_lib.metrics.metric import STORED, Answer, Job, Metric, Remarks, Tools
from medeval_lib.metrics.preparations import VISIBLE, ptb_tokenise_ahead
from medeval_lib.metrics.samples import statistics_over_samples
from medeval_lib.protocols.default import DEFAULT
from medeval_lib.protocols.protocol import MODELLED
from medeval_lib.runs.run import Run
from medeval_lib.scoring.registry import Request

_ENOUGH_REPLIES = 500


@dataclass(frozen=True)
class Measurement:
    """A metric's statistics on a run. Rows of items that are not counted are zero."""

    metric: Metric
    rows: Floats = field(repr=False)
    counted: Bools = field(repr=False)
    remarks: Remarks
    answers: tuple[Answer, ...] | None = field(repr=False)
    unparsed: Bools | None = field(repr=False)
    details: Mapping[str, Sequence[str]] = field(repr=False)
    job: Job = field(repr=False)

    @property
    def value(self) -> float:
        return float(self.metric.reduce(self.rows.sum(axis=0)))

    @property
    def signature(self) -> str:
        parts = [f"{key}:{value}" for key, value in self.remarks.settings.items()]
        marks = ["approximate"] if self.remarks.approximate else []
        return "|".join([f"{self.metric.name}:{self.metric.variant}", *parts, *marks])

    def per_item(self) -> Floats:
        """Each item scored alone; NaN where it is not counted."""
        values = np.full(len(self.rows), np.nan)
        values[self.counted] = self.metric.reduce(self.rows[self.counted])
        return values

    def within(self, items: Bools) -> "Measurement":
        unparsed = None if self.unparsed is None else self.unparsed & items
        return replace(self, rows=self.rows * items[:, None], counted=self.counted & items, unparsed=unparsed)


def is_learned(metric: Metric) -> bool:
    """Whether a trained model reads the texts. Our rule-based labeler needs nothing, and is none."""
    return metric.family in MODELLED and bool(metric.needs)


def job_for(run: Run, request: Request, memo: dict[Hashable, Any], tools: Tools) -> Job:
    metric, recipe = request.metric, request.recipe
    tokeniser = metric.tokeniser  # None for a metric that reads no words
    if tokeniser and recipe.tokeniser:
        tokeniser = recipe.tokeniser
    return Job(run, recipe.preparation, tokeniser, tools, memo)


def _differ_in_form(reply: str, gold: str) -> bool:
    starts = (reply[:1000], gold[:1000])  # the start of a text shows its form
    composed = [text for text in starts if normalised(text) == text]
    return len(composed) == 1 and normalised(composed[0], "NFD") != composed[0]


def _unicode_forms(job: Job) -> Remarks:
    known, run = job.shared.results("Unicode forms"), job.run
    if id(run) not in known:
        known[id(run)] = sum(
            not reply.isascii() and any(_differ_in_form(reply, gold) for gold in golds)
            for reply, golds in zip(run.replies, run.references, strict=True)
        )
    items = known[id(run)]
    warning = (
        f"The prediction and the reference of {count(items, 'item')} differ in Unicode form (NFC and NFD), so words "
        "that look the same may not match under this protocol. `default` normalises them."
    )
    return Remarks(warnings=(warning,) if items else ())


def prepare_together(work: Iterable[tuple[Run, Request]]) -> None:
    """Call it before measuring several runs, and one start of Java serves all that need the PTB tokeniser."""
    needed = {(id(run), request.recipe.preparation.for_ptb): run for run, request in work}
    texts = [for_ptb(run) for (_, for_ptb), run in needed.items() if for_ptb]
    if texts:
        ptb_tokenise_ahead(texts)


def measure(run: Run, request: Request, memo: dict[Hashable, Any], tools: Tools) -> Measurement:
    """Calls on the same run should share `memo`."""
    metric, job = request.metric, job_for(run, request, memo, tools)
    if not run.has_texts and metric.variant != imported.VARIANT and metric.family != "labels":
        raise NotComputed("It needs the reports, and a file holds only their labels. Use the chexpert metrics.")
    if is_learned(metric):
        _keep_mimic_here(run)
    statistics = statistics_over_samples(metric, job)
    if statistics.remarks.settings.get("judge") == STORED:
        metric = replace(metric, variant=STORED)
    counted = np.ones(len(run), bool)
    for mask in (statistics.counted, job.texts.counted):
        if mask is not None:
            counted &= mask
    if not counted.any():
        raise NotComputed(f"The protocol {request.protocol} leaves out every item, as all are empty.")
    remarks = Remarks(_settings(request, job)) + job.texts.remarks + statistics.remarks
    if request.protocol != DEFAULT.name and job.preparation is not VISIBLE and metric.family != "tools":
        remarks += _unicode_forms(job)
    unparsed = statistics.unparsed
    if statistics.answers:
        unparsed = np.array([answer.extracted is None for answer in statistics.answers]) & counted
    rows = statistics.rows * counted[:, None]
    return Measurement(metric, rows, counted, remarks, statistics.answers, unparsed, statistics.details, job)


def _keep_mimic_here(run: Run) -> None:
    """A model may run on a cluster's other machines."""
    from medeval_lib.data import mimic
    from medeval_lib.llm import batch_map

    barred = batch_map.barred_hosts()
    if barred and mimic.in_run(run):
        raise NotComputed(mimic.refusal(barred[0]))


def _settings(request: Request, job: Job) -> dict[str, str]:
    """The settings that every signature begins with."""
    settings = {}
    is_ours = request.metric.variant != imported.VARIANT
    if is_ours:
        settings["protocol"] = request.protocol
    if job.tokeniser:
        settings |= {"text": job.preparation.name, "tokens": job.tokeniser.name}
    elif is_ours and request.metric.family in MODELLED:
        settings["text"] = job.preparation.name
    if job.run.sections:
        settings["sections"] = "+".join(job.run.sections)
    if job.run.reading.making:
        settings |= job.run.reading.making.settings
    sizes = job.once("reference counts", lambda: set(map(len, job.run.references)))
    settings["refs"] = str(min(sizes)) if len(sizes) == 1 else f"{min(sizes)}-{max(sizes)}"
    return settings
