"""F1-RadGraph. The package radgraph annotates each text, and the F1 compares sets drawn from two annotations."""

import shutil
import tarfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from medeval_lib.basics.files import cache_folder
from medeval_lib.basics.wording import count
from medeval_lib.errors import NotComputed
from medeval_lib.learned import inference, store, weights
from medeval_lib.learned.pairs import ItemScores, best, cut_remarks
from medeval_lib.learned.weights import Checkpoint
from medeval_lib.metrics.language import english_only
from medeval_lib.metrics.metric import Job, Metric, Remarks

FIRST, XL = "radgraph", "radgraph-xl"

# An entity: its words, its label, and for each relation the type and the target's words and label.
Graph = list[tuple[str, str, list[tuple[str, str, str]]]]

_REPOSITORY = "StanfordAIMI/RRG_scorers"
_MODELS = (XL, FIRST, "modern-radgraph-xl")
_MOST_PIECES = 600  # memory grows with the square of the length, to about 2 GB here


def find(model: str | None, named: Mapping[str, Path], *, download: bool = True) -> Checkpoint:
    """The weights of a model. With None, that is RadGraph-XL unless the user names another's only."""
    version = inference.require("clinical", "radgraph").removeprefix("radgraph-")
    if path := named.get("radgraph"):
        return _named(model, path)
    from appdirs import user_cache_dir

    model = model or XL
    archive, usual = f"{model}.tar.gz", Path(user_cache_dir("radgraph"), version, model)
    if (usual / "weights.th").is_file() and not weights.cached_file(_REPOSITORY, archive):
        return weights.identify(model, usual)
    otherwise = f"name your copy: --weights radgraph=PATH/{archive}"
    folder = _unpacked(weights.hub_file(_REPOSITORY, archive, otherwise, download=download))
    return weights.identify(model, folder, published=True)


def _named(model: str | None, path: Path) -> Checkpoint:
    """An archive, a model's folder, or a folder of either. A model is known by its vocabulary."""
    if not path.exists():
        raise NotComputed(f"{path} does not exist. Check the path of the RadGraph weights.")
    for wanted in [model] if model else _MODELS:
        for place in (path / wanted, path / f"{wanted}.tar.gz", path):
            folder = _unpacked(place) if place.is_file() else place
            if (folder / "vocabulary" / f"{wanted}__ner_labels.txt").is_file():
                return weights.identify(wanted, folder)
    wanted = model or XL
    raise NotComputed(f"{path} does not hold the model `{wanted}`. Put {wanted}.tar.gz of {_REPOSITORY} there.")


def _unpacked(archive: Path) -> Path:
    """The folder appears whole or not at all: the package takes any folder that is not empty for complete."""
    target = cache_folder() / "weights" / weights.sha256(archive)[:16]
    try:
        if not target.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=target.parent) as scratch, tarfile.open(archive) as opened:
                _extract(opened, Path(scratch, "model"))
                Path(scratch, "model").rename(target)
    except (OSError, EOFError, tarfile.TarError) as error:
        if not target.is_dir():  # or else another process was first
            cause = str(error).split("\n")[0].rstrip(":")
            raise NotComputed(f"{archive} could not be unpacked ({cause}). Name RadGraph's .tar.gz archive.") from None
    return target


def _extract(archive: tarfile.TarFile, folder: Path) -> None:
    """Only plain files, and none outside the folder. `extractall` has a filter for that only from Python 3.11.4."""
    folder.mkdir()
    for member in archive:
        target = folder / member.name
        if not (member.isfile() or member.isdir()) or not target.resolve().is_relative_to(folder.resolve()):
            raise tarfile.TarError(f"{member.name!r} is a link, or lies outside the archive's folder")
        if content := archive.extractfile(member):
            target.parent.mkdir(parents=True, exist_ok=True)
            with content, target.open("wb") as file:
                shutil.copyfileobj(content, file)


def _link_or_copy(folder: Path, place: Path) -> None:
    try:
        place.symlink_to(folder.resolve(), target_is_directory=True)
    except OSError:  # Windows lets only administrators make links
        shutil.copytree(folder, place)


@cache
def _annotator(checkpoint: Checkpoint) -> Any:
    with inference.loading(checkpoint), TemporaryDirectory() as folder:
        from radgraph import RadGraph

        # The package looks in a subfolder named after the model. It checks the keys itself.
        _link_or_copy(checkpoint.path, Path(folder, checkpoint.model))
        return RadGraph(model_type=checkpoint.model, model_cache_dir=folder)


def as_graph(annotation: Mapping[str, Any]) -> Graph:
    entities = annotation["entities"]
    return [
        (
            e["tokens"],
            e["label"],
            [(kind, entities[to]["tokens"], entities[to]["label"]) for kind, to in e["relations"]],
        )
        for e in entities.values()
    ]


def _annotate(checkpoint: Checkpoint, texts: list[str]) -> Iterator[dict[str, Graph]]:
    annotator = _annotator(checkpoint)
    for text in texts:  # the network takes one document at a time
        with inference.quietly("RadGraph failed."):
            graph = as_graph(annotator([inference.head(text, _MOST_PIECES)])["0"])
        yield {text: graph}


def graphs(checkpoint: Checkpoint, texts: list[str]) -> dict[str, Graph]:
    maker = f"{inference.require('clinical', 'radgraph')} {checkpoint.digest} up to {_MOST_PIECES}"
    written = (text for text in texts if text.strip())
    return store.remembered(maker, written, partial(_annotate, checkpoint), "RadGraph")


def _entities(graph: Graph) -> set[Any]:
    return {(words, label) for words, label, _ in graph}


def _partial(graph: Graph) -> set[Any]:
    return {(words, label, bool(relations)) for words, label, relations in graph}


def _complete(graph: Graph) -> set[Any]:
    linked = {(w.lower(), label, kind, target.lower()) for w, label, links in graph for kind, target, _ in links}
    return linked | {(words, label) for words, label, relations in graph if not relations}


def _relations(graph: Graph) -> set[Any]:
    return {(words, label, *relation) for words, label, relations in graph for relation in relations}


_LEVELS: dict[str, tuple[Callable[[Graph], set[Any]], ...]] = {
    "partial": (_partial,),
    "simple": (_entities,),
    "complete": (_complete,),
    "cxr-report-metric": (_entities, _relations),
}


def f1(level: str, prediction: Graph, reference: Graph) -> float:
    sets = [(members(prediction), members(reference)) for members in _LEVELS[level]]
    return fmean(2 * len(a & b) / (len(a) + len(b)) if a and b else 0.0 for a, b in sets)


def scores(job: Job, level: str, model: str | None) -> ItemScores:
    language = english_only(job, "RadGraph")
    checkpoint = job.once(("radgraph", model), lambda: find(model, job.tools.weights, download=job.tools.download))
    texts = job.texts.flat()
    found = job.once((checkpoint, job.preparation.name), lambda: graphs(checkpoint, texts))
    bare = sum(not graph for graph in found.values())
    warning = f"{checkpoint.model} found no entity in {count(bare, 'text')}. Such a text scores 0 even against itself."
    remarks = checkpoint.remarks + Remarks({"level": level}, (warning,) if bare else ())
    values = best(job, lambda prediction, reference: f1(level, found[prediction], found[reference]))
    return ItemScores(values, remarks + language + cut_remarks(texts, _MOST_PIECES))


def _metric(variant: str, summary: str, level: str, model: str | None) -> Metric:
    return Metric(
        "radgraph-f1",
        variant,
        "radgraph",
        f"{summary}; {'the first model' if model else 'RadGraph-XL'}",
        lambda job: scores(job, level, model).statistics(),
        tokeniser=None,
        languages="English",
        needs="`make clinical`",
    )


_SUMMARIES = {
    "partial": "entities, and whether each has a relation (RG_ER)",
    "simple": "entities (RG_E)",
    "complete": "entities with their relations (RG_bar_ER)",
}
METRICS = [
    *(_metric(level, summary, level, None) for level, summary in _SUMMARIES.items()),
    *(_metric(f"{level}-v1", summary, level, FIRST) for level, summary in _SUMMARIES.items()),
    _metric("cxr-report-metric", "mean of entity F1 and relation F1", "cxr-report-metric", FIRST),
]
