"""What lies behind one score: its findings, its kinds of lesion, its steps, and how varied the outputs are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from medeval_lib.metrics import r2gen
from medeval_lib.metrics.judged import lesions
from medeval_lib.metrics.judged.judge import AnyJudge
from medeval_lib.metrics.measuring import job_for, measure
from medeval_lib.metrics.metric import Tools
from medeval_lib.metrics.ngrams import Floats, ratio
from medeval_lib.metrics.preparations import without_headings
from medeval_lib.metrics.protocols import find_protocol
from medeval_lib.metrics.registry import resolve
from medeval_lib.metrics.tokens import words
from medeval_lib.review.scoring import tools_of
from medeval_lib.runs.run import Run


def f1_by_finding(run: Run, protocol: str) -> tuple[Floats, Floats]:
    """For each of the 14 observations, its F1 and how many references have it. Uncertain counts as negative."""
    memo: dict[object, object] = {}

    def sums(name: str) -> Sequence[Floats]:
        request = resolve(f"chexpert-{name}:macro-14-certain", find_protocol(protocol))
        return np.split(measure(run, request, memo, Tools()).rows.sum(axis=0)[:-1], 2)

    return ratio(*sums("f1")), sums("recall")[1]


def lesions_by_type(run: Run, judge: AnyJudge = None) -> dict[str, tuple[int, int, int]]:
    """For each type of lesion: how many the references have, how many were predicted, and how many match."""
    return lesions.by_type(job_for(run, resolve("f1-t", find_protocol("default")), {}, tools_of(None, judge)))


def r2gen_steps(run: Run) -> dict[str, Run]:
    """The run after each step of R2Gen's preparation, each added to those before it."""
    done = r2gen.prepare(run)
    cleaned = [[r2gen.clean(text) for text in texts] for texts in run.references]

    def with_references(references: Sequence[Sequence[str]], predictions: Sequence[str] = done.predictions) -> Run:
        return replace(run, predictions=tuple(predictions), references=tuple(map(tuple, references)))

    return {
        "As stored": run,
        "References in lower case": with_references([[t.lower() for t in ts] for ts in run.references], run.replies),
        "Full stops become words; other punctuation goes": with_references(
            [[" ".join(t) for t in ts] for ts in cleaned]
        ),
        f"References cut to {r2gen.MAX_WORDS} words": with_references(
            [[" ".join(text[: r2gen.MAX_WORDS]) for text in texts] for texts in cleaned]
        ),
        "Their rare words become <unk>": with_references(done.references),
    }


@dataclass(frozen=True)
class Variety:
    """The shares are of reports, and of their sentences, that stand word for word in the training split."""

    distinct: int
    copied_reports: float | None = None
    copied_sentences: float | None = None


def variety(texts: Sequence[str], train: Run | None) -> Variety:
    reports = [_sentences(text) for text in texts]
    distinct = len(set(reports) - {()})
    if train is None:
        return Variety(distinct)
    sections = [text for section in train.sections.values() for text in section]
    known = {_sentences(text) for text in (*sections, *(texts[0] for texts in train.references))} - {()}
    known_sentences = {sentence for report in known for sentence in report}
    copied = [sentence in known_sentences for report in reports for sentence in report]
    return Variety(
        distinct, sum(report in known for report in reports) / len(reports), sum(copied) / max(len(copied), 1)
    )


def _sentences(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(words(piece)) for piece in without_headings(text).split("."))))
