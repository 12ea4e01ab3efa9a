"""One model's job on one benchmark, and a survey of it that finds faults and costs before any call is paid for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from medeval_lib.data import mimic
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import FAILED, Ask, Message, Reply, Stopped
from medeval_lib.llm.model import Model, tokens_in
from medeval_lib.llm.session import Session
from medeval_lib.predicting import media, tool_loop
from medeval_lib.predicting.benchmarks.stream import ItemStream, PromptedItem, Skipped

_LOG = "replies.jsonl"
_TOOL_TURN_TOKENS = 1024  # room to reason before a call
_SHORT_ON_PURPOSE = 256  # tokens; a user who sets so low a limit wants only the start of a reply

Exchange = tuple[Reply, list[dict[str, Any]]]  # the last reply, and the transcript of a tool loop


@dataclass(frozen=True)
class Assignment:
    """`folder` is the model's own. `usual_tokens` is a paper's limit on a reply, and `row` the printed row to fill."""

    loaded: ItemStream
    model: Model
    folder: Path
    sampling: media.Sampling
    limit: int | None = None
    tool_turns: int = 0
    usual_tokens: int = 0
    row: str = ""
    allow_large_download: bool = False

    @property
    def results_folder(self) -> Path:
        return self.folder / self.loaded.folder

    @property
    def log_path(self) -> Path:
        return self.model.log_path or self.results_folder / _LOG

    @property
    def max_tokens(self) -> int:
        suited = max(self.loaded.max_tokens, _TOOL_TURN_TOKENS if self.tool_turns else 0)
        return self.model.max_tokens or self.usual_tokens or suited

    @property
    def most_tokens_an_item(self) -> int:
        return self.max_tokens * max(self.tool_turns, 1)

    def session(self) -> Session:
        return Session(self.model, self.log_path, short_is_meant=0 < (self.model.max_tokens or 0) <= _SHORT_ON_PURPOSE)

    def items(self) -> Iterator[PromptedItem]:
        return islice((item for item in self.loaded.items() if isinstance(item, PromptedItem)), self.limit)

    def exchange(self, item: PromptedItem, ask: Ask) -> Exchange:
        try:
            if self.tool_turns:
                return tool_loop.converse(item, ask, self.sampling, self.tool_turns)
            return ask([item.message(self.sampling)]), []
        except Stopped:
            raise
        except InputError as error:  # one damaged file must not end a long run
            return Reply("", FAILED, str(error)), []


@dataclass
class Survey:
    n: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    unlogged: int = 0
    tokens: int = 0  # in the unlogged prompts
    longest: int = 0  # of those, in tokens
    crowded: int = 0  # items with more images than are shown
    is_mimic: bool = False  # and bound for a host that it must not reach
    to_download: dict[Path, None] = field(default_factory=dict)


def survey_of(job: Assignment, session: Session) -> Survey:
    loaded, guarded = job.loaded, bool(session.barred_host)
    found = Survey(is_mimic=guarded and (loaded.credentialed or mimic.in_files(loaded.files)))
    same_settings = None
    for item in loaded.items():
        if isinstance(item, Skipped):
            found.skipped[item.reason] += 1
            continue
        found.n += 1
        found.crowded += sum(isinstance(medium, media.Still) for medium in item.media) > job.sampling.max_images
        if guarded and not found.is_mimic:
            found.is_mimic = mimic.in_record({"id": item.id, **item.record, "media": item.media})
        if loaded.on_demand:
            found.to_download |= dict.fromkeys(path for path in media.scans_in(item.media) if not path.is_file())
        answered = session.log.may_answer(session.model.name, item.id, item.prompt)
        if answered and same_settings is None:  # a key needs the images, so one item stands for all
            same_settings = _is_logged(job, item, session)
        if not (answered and same_settings):
            pictures = sum(media.most_pictures(type(medium), job.sampling) for medium in item.media)
            tokens = tokens_in([item.lead, item.prompt], pictures)
            found.unlogged += 1
            found.tokens += tokens
            found.longest = max(found.longest, tokens)
        if found.n == job.limit:
            break
    if not found.n:
        raise InputError(
            f"{loaded.name} has no item to answer ({tally(found.skipped) or 'it is empty'}). Check --source."
        )
    if found.is_mimic and found.unlogged:
        raise Stopped(mimic.refusal(session.barred_host))
    return found


def _is_logged(job: Assignment, item: PromptedItem, session: Session) -> bool:
    def replay(messages: Sequence[Message]) -> Reply:
        return session.log.replies.get(session.key(messages, job.max_tokens), Reply("", FAILED))

    return job.exchange(item, replay)[0].problem != FAILED


def tally(counts: Counter[str]) -> str:
    return "; ".join(f"{number:,}: {reason}" for reason, number in counts.items())
