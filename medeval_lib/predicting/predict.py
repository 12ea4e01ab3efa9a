"""Run a model over a benchmark, and write the results in the layout that `score` and `RUNS=` read."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from medeval_lib.basics.files import write_whole
from medeval_lib.basics.notices import Kind, Notice
from medeval_lib.basics.parameters import as_flag
from medeval_lib.basics.progress import progress
from medeval_lib.basics.wording import count
from medeval_lib.data import mimic
from medeval_lib.errors import InputError
from medeval_lib.llm import owners_prompts, reply_log
from medeval_lib.llm.batch_map import mapped
from medeval_lib.llm.chat import FAILED, Message, Reply, Stopped
from medeval_lib.llm.in_process import Function
from medeval_lib.llm.model import Model, as_model, short_name
from medeval_lib.llm.session import Session
from medeval_lib.metrics.cleaning import holds_reasoning
from medeval_lib.predicting import media
from medeval_lib.predicting.assignment import Assignment, Survey, survey_of, tally
from medeval_lib.predicting.benchmarks import hub_copy
from medeval_lib.predicting.benchmarks.stream import PromptedItem, load
from medeval_lib.runs import formats
from medeval_lib.runs.making import FORMAT_VERSION, OUR_PROMPTS, RESULTS, SETTINGS, fingerprint_of
from medeval_lib.runs.toolkit_tags import PROBLEM, TRANSCRIPT
from medeval_lib.version import __version__

if TYPE_CHECKING:
    import pandas as pd

_OLLAMA_PORT, _OLLAMA_CONTEXT = "11434", 4096
_log = logging.getLogger(__name__)

Record = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Predicted:
    """`calls` counts those made in this run. `skipped` and `problems` count items by reason."""

    path: Path
    n: int
    calls: int
    skipped: Mapping[str, int]
    problems: Mapping[str, int]
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `medeval predict --json` prints."""
        return asdict(self) | {"path": str(self.path), "warnings": list(self.warnings)}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each item of the results."""
        import pandas as pd

        return pd.DataFrame(json.loads(self.path.read_bytes()), dtype=object)

    def __repr__(self) -> str:
        return "\n".join([*self.lines(), *(f"warning: {warning}" for warning in self.warnings)])

    def lines(self) -> list[str]:
        return [f"{count(self.n, 'item')}, {count(self.calls, 'new call')}. Results: {self.path}"]


def predict(
    benchmark: str | PathLike[str],
    model: Model | str | Function,
    out: str | PathLike[str],
    *,
    source: str | PathLike[str] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    name: str | None = None,
    prompt: str | PathLike[str] | None = None,
    prompts: str = OUR_PROMPTS,
    max_images: int = 6,
    slices: int = 11,
    frames: int = 16,
    tool_turns: int = 0,
    encoding: str | None = None,
    allow_large_download: bool = False,
) -> Predicted:
    """Write `out/<name>/<DATASET>/results.json`. Run it again to resume, or to retry the calls that failed.

    `benchmark` is a name or a manifest's path. `limit` takes its first items, and `sample` random ones.
    `prompts` is `medevalkit` or `multimedeval` for that toolkit's wording, and `prompt` a file with your own template.
    With `tool_turns`, the model may call `crop_video` and `get_frame` for so many turns. `encoding` names the code
    page of files that are not Unicode.
    """
    counts = [number for number in (limit, sample, max_images, slices, frames) if number is not None]
    if min(counts) < 1 or tool_turns < 0:
        raise InputError("The limit, the sample and the numbers of images, slices and frames must be 1 or more.")
    if limit and sample:
        raise InputError("--limit takes the first items, and --sample random ones. Give one of them.")
    toolkit = owners_prompts.checked_name(prompts)
    if prompt and toolkit != OUR_PROMPTS:
        raise InputError("--prompt is your own template, and --prompts a toolkit's. Give one of them.")
    model, allowed = as_model(model), as_flag("allow_large_download", allow_large_download)
    loaded = load(
        str(benchmark),
        Path(source) if source else None,
        prompt=formats.read_text(Path(prompt), encoding) if prompt else None,
        toolkit=toolkit,
        sample=sample,
        seed=seed,
        encoding=encoding,
        allow_large_download=allowed,
    )
    folder = Path(out).expanduser() / short_name(name or model.name)
    sampling = media.Sampling(slices, frames, max_images=max_images)
    return carry_out(Assignment(loaded, model, folder, sampling, limit, tool_turns, allow_large_download=allowed))


def carry_out(job: Assignment, sessions: list[Session] | None = None) -> Predicted:
    """Its session is added to `sessions`, so that the calls of a run that fails can be counted too."""
    with reply_log.alone_with(job.log_path):
        replaced = size_of_earlier_run(job.results_folder, job.model.name)
        session = job.session()
        if sessions is not None:
            sessions.append(session)
        survey = survey_of(job, session)
        _announce(job, session, survey)
        if survey.to_download and job.loaded.on_demand and session.cap != 0:
            hub_copy.fetch_scans(job.loaded.on_demand, survey.to_download, allow_large=job.allow_large_download)
        elif survey.to_download:
            raise Stopped(f"The cap of 0 calls to {job.model.name} is reached, so no volume was downloaded.")
        records = _answers(job, session, survey)
        troubled = [record for record in records if PROBLEM in record]
        problems = Counter(record[PROBLEM] for record in troubled)
        first = {r[PROBLEM]: f"item {r['id']}: {r['problem_detail']}" for r in reversed(troubled)}
        if problems[FAILED] == survey.n:
            raise InputError(f"Every item failed ({first[FAILED]}). Put that right and run this again.")
        path = _write(job, session, survey, records, problems)
    warnings = [*job.loaded.warnings, *_warnings(job, survey, problems, first), *session.warnings()]
    if reasoned := sum(holds_reasoning(record["response"] or "") for record in records):
        warnings.append(
            f"Reasoning in tags stands in {count(reasoned, 'reply', 'replies')}. `default` leaves it out, but a "
            "toolkit's protocol may score it as the answer. A server's reasoning parser removes it."
        )
    if replaced > survey.n:
        warnings.append(f"These results replace an earlier run's {replaced:,}. Its replies are still in the log.")
    return Predicted(path, survey.n, session.calls, dict(survey.skipped), dict(problems), tuple(warnings))


def size_of_earlier_run(folder: Path, model: str) -> int:
    """Only this model's own results may be replaced."""
    if not (folder / RESULTS).exists():
        return 0
    remedy = "Give another --out, or another --name."
    try:
        earlier = json.loads((folder / SETTINGS).read_bytes())
        owner, size = earlier["model"], int(earlier["n"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{folder / RESULTS} was not written by medeval. {remedy}") from None
    if owner != model:
        raise InputError(f"{folder} holds the results of another model, {owner}. {remedy}")
    return size


def _announce(job: Assignment, session: Session, survey: Survey) -> None:
    session.announce(survey.unlogged, survey.tokens, job.most_tokens_an_item)
    if urlsplit(session.url).netloc.endswith(f":{_OLLAMA_PORT}") and survey.longest > _OLLAMA_CONTEXT:
        warning = (
            f"A prompt has about {survey.longest:,} tokens. Ollama silently drops what exceeds its context, which is "
            f"{_OLLAMA_CONTEXT:,} on a small GPU. Start it with a larger OLLAMA_CONTEXT_LENGTH."
        )
        _log.warning(Notice(Kind.METHOD, warning))


def _answers(job: Assignment, session: Session, survey: Survey) -> list[Record]:
    """A record for each item, in the benchmark's order."""

    def answer(numbered: tuple[int, PromptedItem]) -> Record:
        item = numbered[1]

        def ask(messages: Sequence[Message]) -> Reply:
            if survey.is_mimic and session.key(messages, job.max_tokens) not in session.log.replies:
                raise Stopped(mimic.refusal(session.barred_host))
            return session.ask(messages, job.max_tokens, item.id)

        return _record(item, *job.exchange(item, ask))

    records = {}
    with progress(job.loaded.name, survey.n) as bar:
        for (number, _), record in mapped(answer, enumerate(job.items()), session.at_once):
            records[number] = record
            bar.update()
    return [records[number] for number in sorted(records)]


def _record(item: PromptedItem, reply: Reply, transcript: list[dict[str, Any]]) -> Record:
    record = {"id": item.id, **item.record, "response": None if reply.problem == FAILED else reply.text}
    if reply.problem:
        record |= {PROBLEM: reply.problem, "problem_detail": reply.detail}
    if transcript:
        record[TRANSCRIPT] = transcript
    return record


def _write(job: Assignment, session: Session, survey: Survey, records: list[Record], problems: Counter[str]) -> Path:
    loaded = job.loaded
    settings = {
        "format_version": FORMAT_VERSION,
        "medeval": __version__,
        "benchmark": loaded.name,
        "model": job.model.name,
        "row": job.row,
        "prompts": loaded.phrasing.name,
        "prompt": loaded.prompt_hash,
        "max_tokens": job.max_tokens,
        "temperature": job.model.temperature,
        "own_temperature": session.has_own_temperature,
        "reasoning_effort": job.model.reasoning_effort,
        **asdict(job.sampling),
        "tool_turns": job.tool_turns,
        "limit": job.limit,
        "sample": loaded.sample,
        "seed": loaded.seed,
        "n": survey.n,
        "skipped": survey.skipped,
        "problems": problems,
        "ids": fingerprint_of(record["id"] for record in records),
        "list": loaded.census.whole(),
        "list_parts": loaded.census.parts(),
    }
    write_whole(job.results_folder / SETTINGS, f"{json.dumps(settings, indent=2, default=asdict)}\n".encode())
    lines = ",\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    write_whole(job.results_folder / RESULTS, f"[\n{lines}\n]\n".encode(errors="backslashreplace"))
    return job.results_folder / RESULTS


def _warnings(job: Assignment, survey: Survey, problems: Mapping[str, int], first: Mapping[str, str]) -> Iterator[str]:
    loaded = job.loaded
    if survey.skipped:
        yield f"Skipped {count(survey.skipped.total(), 'item')}, which stay out of n ({tally(survey.skipped)})."
    if survey.crowded:
        yield f"Only the first images of {count(survey.crowded, 'item')} were shown. Raise --max-images to show more."
    if loaded.sample and survey.skipped:
        yield "The sample is random only among the items that could be asked."
    if loaded.paper_size and survey.n < loaded.paper_size and not loaded.sample:
        advice = " The first items are no fair sample; --sample draws one." if job.limit else ""
        yield f"The run is partial: {survey.n:,} items, where the paper has {loaded.paper_size:,}.{advice}"
    for problem, number in problems.items():
        then = "They score as wrong until a rerun answers them" if problem == FAILED else "Their text is kept"
        yield f"{count(number, 'reply', 'replies')}: {problem} (first, {first[problem]}). {then}."
