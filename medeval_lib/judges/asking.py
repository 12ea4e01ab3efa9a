"""Put a question to the judge for each item, and account for every one that got no usable reply."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from medeval_lib.basics.arrays import Bools
from medeval_lib.basics.progress import progress
from medeval_lib.basics.wording import count, shorten, some_ids
from medeval_lib.data import mimic
from medeval_lib.errors import NotComputed
from medeval_lib.judges.judge import Judge
from medeval_lib.llm.batch_map import mapped
from medeval_lib.llm.chat import REFUSED, Message, Reply, Stopped
from medeval_lib.llm.model import tokens_in
from medeval_lib.llm.reply_log import alone_with
from medeval_lib.llm.session import Session
from medeval_lib.metrics.cleaning import visible
from medeval_lib.metrics.metric import STORED, Job, Remarks

T = TypeVar("T")
Question = tuple[Message, ...]

UNREADABLE = "unreadable"
FROM_THE_FILE = Remarks({"judge": STORED})

_REFUSAL = re.compile(r"(?i)\W*(?:I(?:'m| am) (?:sorry|unable)|sorry|I can(?:'t|not)|as an AI)\b")


@dataclass(frozen=True)
class JudgeReadings(Generic[T]):
    """By item: what was read from the judge's reply, the reply itself, and why nothing could be read."""

    values: Mapping[int, T]
    replies: Mapping[int, str]
    problems: Mapping[int, str]
    remarks: Remarks

    def lost(self, job: Job) -> Bools:
        return np.isin(np.arange(len(job.run)), list(self.problems))

    def details(self, job: Job, name: str) -> dict[str, list[str]]:
        items = range(len(job.run))
        columns = {f"{name} reply": self.replies, f"{name} problem": self.problems}
        return {title: [found.get(item, "") for item in items] for title, found in columns.items()}


def require_judge(job: Job, otherwise: str) -> Judge:
    if job.tools.judge is None:
        raise NotComputed(f"It needs a judge: name one with --judge MODEL. {otherwise}".strip())
    return job.tools.judge


def ask(job: Job, judge: Judge, questions: Mapping[int, Question], max_tokens: int, title: str) -> dict[int, Reply]:
    """Of two equal jobs at once, the second waits for the first one's replies. Other jobs go on side by side."""
    session = judge.session
    max_tokens = session.model.max_tokens or max_tokens
    by_key = {session.key(question, max_tokens): question for question in questions.values()}
    with ExitStack() as held:
        if session.log.path and job.tools.download and not by_key.keys() <= session.log.replies.keys():
            lock = f".{min(by_key)[-2:]}"  # two characters, so that the locks stay few
            held.enter_context(alone_with(session.log.path, lock))
            session.log.catch_up()
        new = [question for key, question in by_key.items() if key not in session.log.replies]
        return _ask(job, session, questions, new, max_tokens, title)


def _ask(
    job: Job, session: Session, questions: Mapping[int, Question], new: Sequence[Question], max_tokens: int, title: str
) -> dict[int, Reply]:
    asker = {question: item for item, question in questions.items()}
    if new and not job.tools.download:
        raise NotComputed(f"It would take {count(len(new), 'more call')} to the judge. Score that variant first.")

    def put(question: Question) -> Reply:
        return session.ask(question, max_tokens, job.run.ids[asker[question]])

    answered = {}
    try:
        if new and session.barred_host and mimic.in_run(job.run):
            raise Stopped(mimic.refusal(session.barred_host))
        session.announce(len(new), tokens_in([str(m.parts[0]) for question in new for m in question]), max_tokens)
        with progress(title, len(asker)) as bar:
            for question, reply in mapped(put, asker, session.at_once if new else 1):
                answered[question] = reply
                bar.update()
    except Stopped as error:
        raise NotComputed(str(error)) from None
    return {item: answered[question] for item, question in questions.items()}


def read(
    job: Job, replies: Mapping[int, Reply], parse: Callable[[str], T | None], source: Remarks, fate: str
) -> JudgeReadings[T]:
    """`source` says whose replies they are, and `fate` what becomes of an item without a usable one."""
    values, problems = {}, {}
    for item, reply in replies.items():
        value = None if reply.problem else parse(visible(reply.text))
        if value is None:
            problems[item] = _problem_of(reply)
        else:
            values[item] = value
    remarks = source
    if problems:
        first = replies[min(problems)]
        tally = ", ".join(f"{number:,} {problem}" for problem, number in Counter(problems.values()).items())
        quoted = first.detail
        if not quoted and not mimic.in_run(job.run):  # a judge may repeat the report
            quoted = first.text
        account = f"{tally}; the first: {shorten(quoted, 100)!r}" if quoted else tally
        if not values:
            raise NotComputed(f"None of the judge's {count(len(replies), 'reply', 'replies')} is usable ({account}).")
        ids = some_ids([job.run.ids[item] for item in sorted(problems)])
        warning = (
            f"The judge gave nothing usable for {len(problems):,} of {len(replies):,} items ({account}). {fate}: {ids}."
        )
        # The toolkits drop such marks too, so a stored file's mean is still theirs.
        doubts = () if source == FROM_THE_FILE else ("the judge gave nothing usable for some items",)
        remarks += Remarks(warnings=(warning,), approximate=doubts)
    return JudgeReadings(values, {item: reply.text for item, reply in replies.items()}, problems, remarks)


def _problem_of(unusable: Reply) -> str:
    if unusable.problem:
        return unusable.problem
    return REFUSED if _REFUSAL.match(unusable.text) else UNREADABLE


def read_stored(job: Job, column: Sequence[str], parse: Callable[[str], T | None]) -> JudgeReadings[T]:
    """The replies of an earlier judge, which the run's file holds."""
    replies = {item: Reply(text) for item, text in enumerate(column)}
    return read(job, replies, parse, FROM_THE_FILE, "They are left out")


def signed(judge: Judge, *hashes: str) -> Remarks:
    model = judge.session.model
    settings = {"judge": model.name, "prompt": "+".join(hashes)}
    if judge.session.has_own_temperature:
        settings["temperature"] = "own"
    elif model.temperature:
        settings["temperature"] = f"{model.temperature:g}"
    if model.reasoning_effort:
        settings["effort"] = model.reasoning_effort
    if model.max_tokens:
        settings["max-tokens"] = str(model.max_tokens)
    return Remarks(settings, tuple(judge.session.warnings()))
