"""Whether a run is on a paper's test set, and what that set's gold file adds to it."""

from collections import defaultdict
from dataclasses import replace

from medeval_lib.basics.text import name_key
from medeval_lib.data import catalogue, training
from medeval_lib.data.gold_files import gold_file
from medeval_lib.papers.paper import Dataset
from medeval_lib.protocols import multimedeval
from medeval_lib.runs.making import Making, WholeList, fingerprint_of
from medeval_lib.runs.run import Run

MOST_LOST = 0.05  # the share of its items that a run may lack and still stand for the test set


def fingerprint(run: Run) -> str:
    """A hash of the questions and references, in any order, case and punctuation."""
    texts = [
        "".join(("" if run.sections else question, *golds))
        for question, golds in zip(run.questions, run.references, strict=True)
    ]
    return fingerprint_of(texts)


def golds_fingerprint(run: Run) -> str:
    """For files without questions, as MultiMedEval writes them. Its cleaning of the golds makes no difference."""
    return fingerprint(Run(run.replies, [multimedeval.clean(golds[0]) for golds in run.references]))


def mismatch_of(dataset: Dataset, run: Run) -> str:
    if dataset.n is None:
        return "we do not have the paper's test list"
    if len(run) != dataset.n:
        return f"{len(run):,} items where the paper has {dataset.n:,}"
    if other_sections := _other_sections(dataset, run):
        return other_sections
    by_golds = dataset.golds and not any(run.questions)
    expected, hashed = (dataset.golds, golds_fingerprint) if by_golds else (dataset.fingerprint, fingerprint)
    if expected and hashed(run) != expected:
        return f"not the paper's {dataset.n:,} test items"
    return ""


def _other_sections(dataset: Dataset, run: Run) -> str:
    if dataset.sections and "+".join(run.sections) != dataset.sections:
        return f"references not given as {dataset.sections.replace('+', ' and ')}"
    return ""


def unfair_because(dataset: Dataset, run: Run) -> str:
    """Why a run that is not the paper's whole test set is no fair sample of it either. Empty if it is one."""
    making = run.reading.making
    if dataset.n is None or (making is None and len(run) >= dataset.n):
        return mismatch_of(dataset, run)
    if making and making.limit:
        return "the first items are no random sample"
    listed = _list_behind(dataset, making) if making else None
    if making is None or listed is None:
        return f"{len(run):,} of {dataset.n:,} items, which are not known to be a random sample"
    if listed.n != dataset.n or dataset.fingerprint not in ("", listed.fingerprint):
        return f"the source's {listed.n:,} items are not the paper's {dataset.n:,} test items"
    if making.skipped_share > MOST_LOST:
        return f"{making.skipped_share:.0%} of the items were skipped, so the rest are no random sample"
    return _other_sections(dataset, run)


def _list_behind(dataset: Dataset, making: Making) -> WholeList | None:
    """A random sample of a list is one of each of its parts too."""
    for column, values in dataset.items.items():
        if column in making.parts:
            wanted = set(map(name_key, values))
            parts = [part for value, part in making.parts[column].items() if name_key(value) in wanted]
            return parts[0] if len(parts) == 1 else None
    return making.whole


def has_training(dataset: Dataset) -> bool:
    """Whether its catalogued training split is on this machine."""
    return bool(dataset.training) and all(map(catalogue.locate, training.FILES[dataset.training]))


def gold_items(dataset: Dataset, *, test: bool) -> Run:
    """The test items of a dataset's catalogued gold file, or all the others."""
    gold = gold_file(dataset.gold)
    tested = (all(gold.tags[tag][i] in values for tag, values in dataset.test_rows.items()) for i in range(len(gold)))
    return gold.take([index for index, flag in enumerate(tested) if flag == test])


def with_images(dataset: Dataset, run: Run) -> Run:
    """Result files rarely name their images, but the gold file does."""
    if (
        run.clusters
        or not dataset.gold
        or dataset.task != "answers"
        or mismatch_of(dataset, run)
        or not catalogue.locate(dataset.gold)
    ):
        return run
    gold = gold_items(dataset, test=True)
    ours, theirs = (
        [(name_key(question), name_key(texts[0])) for question, texts in zip(r.questions, r.references, strict=True)]
        for r in (run, gold)
    )
    clusters = gold.clusters
    if ours != theirs:
        # In another order, an item's image is known only if no other image has its question and answer.
        images = defaultdict(set)
        for item, image in zip(theirs, gold.clusters or (), strict=True):
            images[item].add(image)
        clusters = tuple(min(images[item]) if len(images[item]) == 1 else "" for item in ours)
    reading = replace(run.reading, files=run.reading.files + gold.reading.files, cluster_field="image")
    return replace(run, clusters=clusters, reading=reading)
