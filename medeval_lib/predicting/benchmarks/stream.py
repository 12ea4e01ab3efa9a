"""Load a benchmark or a manifest as a stream of items."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from medeval_lib.basics.text import name_key
from medeval_lib.basics.wording import count, some
from medeval_lib.errors import InputError, unknown
from medeval_lib.llm.chat import Message
from medeval_lib.predicting.benchmarks import cell_values, hub_copy, prompts
from medeval_lib.predicting.benchmarks.declarations import BENCHMARKS, MANIFEST, SHORT_REPLY, Benchmark
from medeval_lib.predicting.benchmarks.drawing import Census, drawn
from medeval_lib.predicting.benchmarks.entries import NO_REFERENCE, Absent, ListedItem
from medeval_lib.predicting.benchmarks.sources import Source, is_file
from medeval_lib.predicting.media import Medium, Sampling, parts
from medeval_lib.runs.making import OUR_PROMPTS

_SHORT_TEMPLATES = {"choice", "yes_no", "open"}


@dataclass(frozen=True)
class PromptedItem:
    """`record` is what a results file keeps beside the id and the reply. `lead` is text that precedes the images."""

    id: str
    prompt: str
    media: tuple[Medium, ...]
    record: Mapping[str, Any]
    lead: str = ""

    def message(self, sampling: Sampling) -> Message:
        pictures = parts(self.media, sampling)
        if self.lead:
            return Message("user", tuple(filter(None, (self.lead, *pictures, self.prompt))))
        return Message("user", (*pictures, self.prompt))


@dataclass(frozen=True)
class Skipped:
    """`reason` is one of a few fixed phrases, such as "its image is absent"."""

    id: str
    reason: str


@dataclass(frozen=True)
class ItemStream:
    """`size` counts the items in the source, skipped ones too. `files` are the lists that were read.

    Each call of `items` starts a pass over them. `on_demand` is the repository that has their volumes.
    """

    name: str
    folder: str
    items: Callable[[], Iterator[PromptedItem | Skipped]]
    size: int
    paper_size: int | None
    credentialed: bool
    max_tokens: int
    phrasing: prompts.Phrasing
    warnings: tuple[str, ...]
    files: tuple[str, ...]
    census: Census
    sample: int | None  # None if every item is taken
    seed: int
    on_demand: hub_copy.Hub | None

    @property
    def prompt_hash(self) -> str:
        return prompts.digest(self.phrasing.texts.values())


def load(
    name: str,
    source: Path | None = None,
    *,
    prompt: str | None = None,
    toolkit: str = OUR_PROMPTS,
    sample: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
    allow_large_download: bool = False,
) -> ItemStream:
    """`name` is a benchmark or a manifest's path. `prompt` replaces every template, and `toolkit` names whose to use.

    All rows are checked here, so a bad one stops a run before any call is paid for. Images are read later.
    """
    benchmark, opened = _open(name, source.expanduser() if source else None, allow_large_download)
    opened.encoding = encoding
    held = None if benchmark.large else list(benchmark.read(opened))

    def entries() -> Iterator[tuple[str, ListedItem]]:
        return _named(benchmark.read(opened) if held is None else held)

    ids, templates, census, usable, from_mimic = Counter[str](), set(), Census(), {}, False
    for unique, entry in entries():
        ids[entry.id] += 1
        templates.add(entry.template)
        census.add(entry.record)
        from_mimic = from_mimic or "mimic" in str(entry.record.get("image", "")).lower()
        if sample:
            usable[unique] = not isinstance(_media_or_reason(entry), str)
    files = list(opened.files)
    if not ids:
        raise InputError(f"{some(files, quoted=False)} holds no test items of {benchmark.name}. Check --source.")
    named = _as_manifest(files[0], templates, from_mimic) if benchmark is MANIFEST else benchmark
    phrasing = prompts.phrasing(templates, toolkit, prompt)
    chosen = drawn(usable, sample, seed) if sample and sample < ids.total() else None
    return ItemStream(
        named.name,
        named.folder,
        lambda: (_item(unique, entry, phrasing) for unique, entry in entries() if chosen is None or unique in chosen),
        ids.total(),
        named.paper_size,
        named.credentialed,
        named.max_tokens,
        phrasing,
        (*opened.warnings, *_doubts(named, ids), *phrasing.warnings),
        tuple(map(str, files)),
        census,
        None if chosen is None else sample,
        seed,
        benchmark.hub if opened.download else None,
    )


def _as_manifest(file: Path, templates: set[str], from_mimic: bool) -> Benchmark:
    stem = Path(file.name.removesuffix(".gz")).stem
    return replace(
        MANIFEST,
        name=stem,
        folder=stem,
        credentialed=from_mimic or "mimic" in str(file.resolve()).lower(),
        max_tokens=SHORT_REPLY if templates <= _SHORT_TEMPLATES else MANIFEST.max_tokens,
    )


def describe() -> list[dict[str, Any]]:
    return [
        {
            "name": benchmark.name,
            "paper_size": benchmark.paper_size,
            "where": benchmark.hub.repository if benchmark.hub else benchmark.elsewhere,
            "access": benchmark.access,
            "confirmed": not benchmark.unconfirmed,
            "layout": benchmark.layout,
        }
        for benchmark in BENCHMARKS
    ]


def benchmark_named(name: str) -> Benchmark | None:
    return next((b for b in BENCHMARKS if name_key(name) in map(name_key, (b.name, *b.aliases))), None)


def _open(name: str, source: Path | None, allow_large_download: bool) -> tuple[Benchmark, Source]:
    if source and not source.exists():
        raise InputError(f"{source} does not exist. Check --source.")
    found = benchmark_named(name)
    if not found:
        path = Path(name).expanduser()
        if not is_file(path):
            if path.suffix or len(path.parts) > 1:
                raise InputError(f"{path} is not a file. Give a manifest's path or a benchmark's name.")
            raise unknown("benchmark", name, (benchmark.name for benchmark in BENCHMARKS))
        if source and not source.is_dir():
            raise InputError(f"With a manifest, --source is the folder of its images, but {source} is a file.")
        return MANIFEST, Source(source or path.parent, MANIFEST.layout, path)
    if source and source.is_dir():
        return found, Source(source, found.layout)
    if source:
        return found, Source(source.parent, found.layout, source)
    if not found.hub:
        raise InputError(
            f"{found.name} needs --source: a folder that holds {found.layout}. It comes from {found.origin}."
        )
    download = partial(hub_copy.file, found.hub) if found.hub.scan_size else None
    folder = hub_copy.folder(found.hub, found.layout, allow_large=allow_large_download)
    return found, Source(folder, found.layout, download=download)


def _named(entries: Iterable[ListedItem]) -> Iterator[tuple[str, ListedItem]]:
    """Each entry, with an id that no other has."""
    seen: Counter[str] = Counter()
    for entry in entries:
        seen[entry.id] += 1
        yield entry.id if seen[entry.id] == 1 else f"{entry.id}#{seen[entry.id]}", entry


def _media_or_reason(entry: ListedItem) -> tuple[Medium, ...] | str:
    try:
        return tuple(entry.media()) if entry.has_reference else NO_REFERENCE
    except Absent as absent:
        return str(absent)


def _item(name: str, entry: ListedItem, phrasing: prompts.Phrasing) -> PromptedItem | Skipped:
    media = _media_or_reason(entry)
    if isinstance(media, str):
        return Skipped(name, media)
    texts = {"question": entry.record.get("question", ""), "options": "\n".join(cell_values.listed(entry.options))}
    lead, template = "", phrasing.texts[entry.template]
    if entry.template in phrasing.theirs:
        texts |= entry.verbatim
        if phrasing.image_mark and phrasing.image_mark in template:
            lead, template = (part.strip(" ") for part in template.split(phrasing.image_mark))
    return PromptedItem(name, prompts.fill(template, **texts), media, entry.record, lead)


def _doubts(benchmark: Benchmark, ids: Counter[str]) -> Iterator[str]:
    if benchmark.paper_size and ids.total() != benchmark.paper_size:
        yield (
            f"The source has {count(ids.total(), 'item')} where {benchmark.paper}'s test set has "
            f"{benchmark.paper_size:,}, so scores are not comparable with the paper's."
        )
    if repeated := [name for name, times in ids.items() if times > 1]:
        yield f"Some ids repeat in the source ({some(repeated)}). Later items with them get #2, #3 and so on."
    if benchmark.unconfirmed:
        yield f"For {benchmark.name}, this is unconfirmed: {benchmark.unconfirmed}. Check a few items."
