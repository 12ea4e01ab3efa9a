"""GREEN (Ostmeier et al. 2024): a judge counts a report's matched findings, and its errors of six kinds."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from medeval_lib.basics.text import is_empty
from medeval_lib.basics.wording import count, some_ids
from medeval_lib.judges import asking, green_replies
from medeval_lib.judges.green_replies import GreenCounts
from medeval_lib.judges.judge import Judge, Prompt
from medeval_lib.llm.chat import FAILED, Reply
from medeval_lib.metrics.metric import Job, Metric, Remarks, Statistics, for_mean
from medeval_lib.runs import toolkit_tags

STRICT, AS_RELEASED = "strict", "as-released"
# In the order of GREEN's letters, (a) to (f).
ERRORS = {
    "green-false": "false findings",
    "green-missed": "missed findings",
    "green-location": "wrong locations",
    "green-severity": "wrong severities",
    "green-comparison-added": "comparisons that the reference lacks",
    "green-comparison-missed": "comparisons left out",
}

_MAX_WORDS = 300
_MAX_TOKENS = 1024  # the original allows 2,048 for the prompt and the reply together
_MOST_ERRORS = 999
_OWN_MODEL = re.compile(r"(?i)green-(?:mm-)?(?:rad)?(?:llama|mistral|phi|gemma)")


@dataclass(frozen=True)
class _Replies:
    by_item: dict[int, Reply]
    source: Remarks


def _replies(job: Job, variant: str) -> _Replies:
    stored = toolkit_tags.green_replies(job.run)
    if job.tools.judge is None and stored:
        return _Replies({item: Reply(text) for item, text in enumerate(stored)}, asking.FROM_THE_FILE)
    judge = asking.require_judge(job, f"Stored replies are read from a column `{toolkit_tags.GREEN_REPLY}`.")
    prompt, texts = judge.prompt("green", "green"), job.texts
    questions = {
        item: prompt.filled(reference=_cut(texts.references[item][0]), answer=_cut(text))
        for item, text in enumerate(texts.predictions)
        if (texts.counted is None or texts.counted[item]) and (variant == AS_RELEASED or not is_empty(text))
    }
    replies = asking.ask(job, judge, questions, _MAX_TOKENS, "GREEN")
    return _Replies(replies, asking.signed(judge, prompt.hash) + prompt.remarks + _exactness(job, judge, prompt))


def _cut(report: str) -> str:
    return " ".join(report.split()[:_MAX_WORDS])


def _exactness(job: Job, judge: Judge, prompt: Prompt) -> Remarks:
    name, unlike, warnings = judge.session.model.name, [], []
    if _OWN_MODEL.search(name):
        warnings.append("GREEN's scorer frames its prompt in a chat template of its own. Another can move the score.")
    else:
        unlike.append(f"it is GREEN-style, as {name} is not one of GREEN's models")
    if not prompt.owner:
        unlike.append("it is GREEN-style, as the prompt is not GREEN's own")
    pairs = zip(job.texts.predictions, job.texts.references, strict=True)
    if long := sum(max(len(text.split()), len(golds[0].split())) > _MAX_WORDS for text, golds in pairs):
        warnings.append(f"GREEN reads only the first {_MAX_WORDS} words of a report. That cut {count(long, 'item')}.")
    return Remarks(warnings=tuple(warnings), approximate=tuple(unlike))


def _readings(job: Job, variant: str) -> asking.JudgeReadings[GreenCounts]:
    replies = _replies(job, variant)
    if variant == STRICT:
        return asking.read(job, replies.by_item, green_replies.careful, replies.source, "They are left out")
    taken_as_whole = {
        item: reply if reply.problem == FAILED else replace(reply, problem="")
        for item, reply in replies.by_item.items()
    }
    found = asking.read(job, taken_as_whole, green_replies.as_released, replies.source, "They are left out")
    misread = [
        job.run.ids[item]
        for item, counts in found.values.items()
        if replies.by_item[item].problem or green_replies.careful(found.replies[item]) != counts
    ]
    if not misread:
        return found
    warning = (
        f"As in GREEN's scorer, {count(len(misread), 'cut-off or malformed reply', 'cut-off or malformed replies')} "
        f"got a score all the same, often 0 or 1 (ids {some_ids(misread)}). `green:{STRICT}` does not guess."
    )
    return replace(found, remarks=found.remarks + Remarks(warnings=(warning,)))


def _statistics(job: Job, variant: str, category: int | None = None) -> Statistics:
    """The score, or the errors of one category. An empty report that no judge saw scores 0, and has no counts."""
    found = job.once(("green", variant, job.preparation.name), lambda: _readings(job, variant))
    counts = [found.values.get(item) for item in range(len(job.run))]
    lost, remarks = found.lost(job), found.remarks + Remarks({"replies": variant})
    if category is not None:
        errors = np.array([one.errors[category] if one else 0 for one in counts], float)
        return Statistics(for_mean(errors), remarks, np.array([one is not None for one in counts]), unparsed=lost)
    details = found.details(job, "green") | {"green matched": [str(one.matched) if one else "" for one in counts]}
    scores = np.array([one.score if one else 0.0 for one in counts])
    return Statistics(for_mean(scores), remarks, ~lost, unparsed=lost, details=details)


def _metrics(variant: str, rule: str) -> list[Metric]:
    whole = Metric(
        "green",
        variant,
        "green",
        f"matched findings over those and the significant errors; {rule}",
        partial(_statistics, variant=variant),
        tokeniser=None,
        languages="English",
        needs="--judge, or stored replies",
    )
    parts = [
        replace(
            whole,
            name=name,
            summary=f"significant {kind}, per report",
            statistics=partial(_statistics, variant=variant, category=category),
            native_range=(0, _MOST_ERRORS),
            higher_is_better=False,
        )
        for category, (name, kind) in enumerate(ERRORS.items())
    ]
    return [whole, *parts]


METRICS = [
    *_metrics(STRICT, "a cut-off or malformed reply is unparsed"),
    *_metrics(AS_RELEASED, "such a reply scores 0 or 1, as in the original"),
]
