"""MedEvalKit (commit 9b12e3b): its rules for answers and its preparation of reports, faults included."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from string import ascii_lowercase

import numpy as np

from medeval_lib.basics.wording import count
from medeval_lib.errors import NotComputed
from medeval_lib.metrics.answers.accuracy import (
    LETTERED,
    AnswerRules,
    Marked,
    accuracy_metrics,
    careful_answers,
    options_of,
)
from medeval_lib.metrics.answers.replies import boxed
from medeval_lib.metrics.metric import NO_JUDGE, Answer, Job, Preparation, Prepared, Remarks
from medeval_lib.metrics.preparations import (
    VISIBLE,
    as_stored,
    each,
    ptb_tokenised,
    warned_of_tags,
)
from medeval_lib.metrics.tokens import words
from medeval_lib.protocols.protocol import Protocol, Recipe
from medeval_lib.runs import toolkit_tags
from medeval_lib.runs.run import Run, Texts

_CUES = (
    "**answer**:",
    "**answer**",
    "*answer*:",
    "**answer:**",
    "answer is",
    "answer:",
    "答案:",
    "final answer",
    "final answer is",
)
_LEAST_OVERRULED = 0.02  # fewer could be edits, or another commit of the rules


def slake_types(run: Run) -> Texts:
    """SLAKE, which has a language and an answer type for each item, has rules of its own."""
    has_language = toolkit_tags.in_any_case(run, "lang") or toolkit_tags.in_any_case(run, "q_lang")
    return toolkit_tags.in_any_case(run, "answer_type") if has_language else ()


def mark_reply(reply: str, gold: str, options: Sequence[str], slake_type: str | None) -> Answer:
    if options:
        # Only OmniMedVQA's loader, which writes options as "A. text", opens answer tags beforehand.
        return _choice(_tagged(reply) if options[0].startswith("A. ") else reply, gold, options)
    # The loaders unwrap the reply once before the shared extraction. SLAKE's alone does not trim it.
    content = boxed(reply)
    reply = _tagged(reply) if content is None else content
    if slake_type is None:
        reply, gold = reply.strip(), gold.lower().strip()
    text = _extract(reply)
    if slake_type == "OPEN" or (slake_type is None and gold not in ("yes", "no")):
        return Answer("open", text, text == gold.lower())
    text = text.replace("\n", "").replace(".", "")
    if gold not in ("yes", "no"):
        return Answer("closed", text, text == gold.lower())
    found = [word for word in ("yes", "no") if word in text]
    return Answer("yes-no", " and ".join(found) or "neither", found == [gold])


def _tagged(text: str) -> str:
    """The contents of all answer tags, or the whole text if they are absent or empty."""
    closed = text[: text.rfind("</answer>") + len("</answer>")] if "</answer>" in text else ""
    return " ".join(re.findall("<answer>(.*?)</answer>", closed, re.DOTALL)).strip() or text


def _extract(reply: str) -> str:
    text = reply.lower()
    if "boxed" in text:
        content = boxed(text)
        text = "None" if content is None else content
    else:
        text = _tagged(text)
    for cue in _CUES:
        text = text.rpartition(cue)[2]
    return text


def _choice(reply: str, gold: str, options: Sequence[str]) -> Answer:
    letters = list(ascii_lowercase[: len(options)])
    texts = [option.lower() for option in options[: len(letters)]]
    gold = gold.strip().lower()
    paragraphs = reply.lower().split("\n\n")
    bare = [part for part in (paragraphs[0], paragraphs[-1].split(".")[0]) if part in letters]
    text = _extract(bare[0] if bare else reply).strip().lower().replace("\n", "")
    candidate = text.split(".")[0].split(":")[-1]
    if candidate in letters:
        index = letters.index(candidate)
    elif candidate in texts:
        is_the_golds_text = gold in letters and texts[letters.index(gold)] == candidate  # two options can be equal
        index = letters.index(gold) if is_the_golds_text else texts.index(candidate)
    elif candidate == gold:
        return Answer("choice", candidate, True)
    else:
        matcher = SequenceMatcher(None, "", text)  # it indexes the reply once, for all options

        def similarity(index: int) -> float:
            matcher.set_seq1(texts[index])
            return matcher.ratio()

        index = max(range(len(texts)), key=similarity)
    return Answer("choice", letters[index].upper(), gold in (letters[index], texts[index]))


@lru_cache(maxsize=1 << 14)  # short answers repeat
def _mark_item(reply: str | None, golds: Texts, options: Texts, slake_type: str | None) -> Answer:
    if options and not any(options):  # the file has no options, so a gold's letter is all there is to compare
        lettered = filter(None, map(LETTERED.fullmatch, golds))
        golds = tuple(found[1] for found in lettered) or golds
    answers = [mark_reply(reply or "", gold, options, slake_type) for gold in golds]
    best = max(answers, key=lambda answer: answer.correct)
    # MedEvalKit reads an empty reply as option A. A missing one never reaches it, and is wrong.
    if reply is None or (not reply.strip() and not options):
        return Answer(best.kind, None, False)
    return best


def _mark(job: Job) -> Marked:
    run, settings = job.run, {"judge": NO_JUDGE}
    types: Sequence[str | None] = slake_types(run) or [None] * len(run)
    if types[0] is not None:
        settings["rules"] = "slake"
    answers = tuple(map(_mark_item, run.predictions, run.references, options_of(run), types))
    pairs = [(theirs.correct, ours.correct) for theirs, ours in zip(answers, careful_answers(job), strict=True)]
    lenient, harsh = pairs.count((True, False)), pairs.count((False, True))
    warning = (
        f"MedEvalKit's rules differ from a careful reading on {count(lenient + harsh, 'reply', 'replies')}: they "
        f"mark {harsh:,} wrong that `default` marks right, and {lenient:,} right that it does not."
    )
    return answers, Remarks(settings, (warning,) if lenient + harsh else ())


def shows_a_judge(run: Run, by_rule: Sequence[Answer]) -> bool:
    """In MedEvalKit's files, a judge shows in stored verdicts that the rules do not give, on items that it sees."""
    # Another tool's layout means another grader.
    if run.stored is None or not toolkit_tags.has_medevalkit_verdicts(run):
        return False
    sees_all = bool(slake_types(run))
    overruled = [
        answer.correct != bool(stored)
        for answer, stored in zip(by_rule, run.stored, strict=True)
        if sees_all or answer.kind == "open"
    ]
    return sum(overruled) > _LEAST_OVERRULED * len(overruled)


def with_headings(run: Run) -> Prepared:
    """Its reference for a report: both sections under their headings. Studies with neither are left out."""
    if set(run.sections) != {"findings", "impression"}:
        return as_stored(run)
    pairs = list(zip(run.sections["findings"], run.sections["impression"], strict=True))
    counted = np.array([bool((findings + impression).strip()) for findings, impression in pairs])
    warning = f"MedEvalKit leaves out {count(int((~counted).sum()), 'study', 'studies')} with both sections blank."
    references = tuple((f"Findings: {findings} Impression: {impression}.",) for findings, impression in pairs)
    return Prepared(run.replies, references, Remarks({"headings": "yes"}, () if counted.all() else (warning,)), counted)


def _report_texts(run: Run) -> Prepared:
    return warned_of_tags(run, each(with_headings(run), str.lower), "MedEvalKit", "report")


def _without_empty(run: Run, texts: Prepared, metric: str) -> Prepared:
    written = np.array([prediction is None or bool(prediction.strip()) for prediction in run.predictions])
    left_out = count(int((~written).sum()), "empty prediction")
    warning = f"MedEvalKit leaves {left_out} out of {metric}, which raises the mean."
    remarks = Remarks() if written.all() else Remarks(warnings=(warning,))
    counted = written if texts.counted is None else written & texts.counted
    return replace(texts, remarks=texts.remarks + remarks, counted=counted)


def _cider_texts(run: Run) -> Prepared:
    texts = _report_texts(run)
    try:
        texts, remarks = ptb_tokenised(texts), Remarks()
    except NotComputed:
        texts = each(texts, lambda text: " ".join(words(text)))
        remarks = Remarks({"ptb": "replaced-by-words"}, (), ("our tokeniser stands in for PTB, which needs Java",))
    return _without_empty(run, replace(texts, remarks=texts.remarks + remarks), "CIDEr")


def _closed_by(run: Run) -> str:
    return "answer_type" if slake_types(run) else "gold"


RULES = AnswerRules("medevalkit", "MedEvalKit's rules, judge off", _mark, _closed_by)
MEDEVALKIT = Preparation("medevalkit", _report_texts)
MEDEVALKIT_PTB = Preparation("medevalkit-ptb", _cider_texts, for_ptb=_report_texts)
MEDEVALKIT_RATE = Preparation("medevalkit-rate", lambda run: _without_empty(run, with_headings(run), "RaTEScore"))
MEDEVALKIT_GREEN = Preparation("medevalkit-green", lambda run: _without_empty(run, with_headings(run), "GREEN"))
HEADINGS = Preparation("headings", with_headings)

PROTOCOLS = [
    Protocol(
        "medevalkit",
        "MedEvalKit; Fleming-VL's toolkit, by inference",
        {
            "rouge-n": Recipe("set", MEDEVALKIT),
            "rouge-l": Recipe("set", MEDEVALKIT),
            "cider": Recipe("plain", MEDEVALKIT_PTB),
            "accuracy": Recipe("medevalkit"),
            "judged-accuracy": Recipe("medevalkit", VISIBLE),
            "ratescore": Recipe("long", MEDEVALKIT_RATE),
            "green": Recipe("as-released", MEDEVALKIT_GREEN),
            "semb": Recipe("chexbert", HEADINGS),
            "radcliq": Recipe("cxr-report-metric", HEADINGS),
        },
        metrics=tuple(accuracy_metrics(RULES)),
    ),
]
