"""Accuracy with a judge's verdict on each open answer, as in MedEvalKit."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from medeval_lib.basics.text import is_empty
from medeval_lib.judges import asking, unparsed
from medeval_lib.metrics.answers import accuracy
from medeval_lib.metrics.metric import Job, Metric, Remarks, Statistics, for_mean
from medeval_lib.protocols.medevalkit import RULES, slake_types

_MAX_TOKENS = 512
_VERDICTS = {"0": True, "correct": True, "1": False, "wrong": False, "incorrect": False}


def verdict_in(reply: str) -> bool | None:
    """In MedEvalKit's convention 0 is correct. Tags that disagree are no verdict."""
    found = {_VERDICTS.get(word.lower()) for word in re.findall(r"(?i)<judge>\W*(\w+)\W*</judge>", reply)}
    return found.pop() if len(found) == 1 else None


def _lower_case(text: str) -> str:
    """As MedEvalKit's judge sees a gold and a reply, except on SLAKE."""
    return text.lower().strip()


def _statistics(job: Job, variant: str) -> Statistics:
    judge = asking.require_judge(job, "A file's own verdicts are `accuracy:stored`.")
    run, texts, making = job.run, job.texts, job.run.reading.making
    prompt = judge.prompt("accuracy-judged", making.prompts if making else "")
    faithful = variant == RULES.variant
    by_rule, _ = accuracy.marked(job, RULES if faithful else accuracy.CAREFUL)
    everything = faithful and bool(slake_types(run))
    # Only with its own prompt, so that the logs made with ours still replay.
    shown = _lower_case if faithful and prompt.owner and not everything else str
    questions = {
        item: prompt.filled(
            question=run.questions[item], reference=shown(" OR ".join(texts.references[item])), answer=shown(text)
        )
        for item, text in enumerate(texts.predictions)
        if (everything or by_rule[item].kind == "open") and not is_empty(text)
    }
    fate = "As in MedEvalKit, they count as wrong" if faithful else "They are left out"
    replies = asking.ask(job, judge, questions, _MAX_TOKENS, "Judging answers")
    found = asking.read(job, replies, verdict_in, asking.signed(judge, prompt.hash) + prompt.remarks, fate)
    verdicts = tuple(
        replace(answer, correct=found.values.get(item, False)) if item in questions else answer
        for item, answer in enumerate(by_rule)
    )
    lost = found.lost(job)
    return Statistics(
        for_mean(np.array([answer.correct for answer in verdicts])),
        found.remarks + Remarks({"judged": "all" if everything else "open"}),
        counted=None if faithful else ~lost,
        unparsed=lost,
        details=found.details(job, "judge"),
    )


METRICS = [
    Metric(
        "accuracy-judged",
        variant,
        "judged-accuracy",
        summary,
        partial(_statistics, variant=variant),
        tokeniser=None,
        needs="--judge",
    )
    for variant, summary in {
        "default": "a judge marks open answers, and `default`'s rules the rest",
        "medevalkit": "a judge marks open answers and all of SLAKE, and MedEvalKit's rules the rest",
    }.items()
]
METRICS.append(unparsed.METRIC)
