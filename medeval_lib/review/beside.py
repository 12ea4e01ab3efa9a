"""Put baselines and paired tests beside a paper's rescored outputs."""

from collections.abc import Iterator
from dataclasses import replace

from medeval_lib.errors import name_values, unknown
from medeval_lib.papers.model import Dataset
from medeval_lib.review.blind import SHUFFLED, blind_runs
from medeval_lib.review.comparing import Comparisons, compare
from medeval_lib.review.outputs import Output, Outputs, gold_items
from medeval_lib.review.pairing import rows_in
from medeval_lib.review.rescoring import Rescored, Rescoring, rescore
from medeval_lib.runs import catalogue, training
from medeval_lib.runs.names import name_key


def by_test_set(rescoring: Rescoring) -> list[list[Rescored]]:
    sets: dict[tuple[str, str], list[Rescored]] = {}
    for result in rescoring:
        sets.setdefault((result.output.dataset.name, result.output.mismatch), []).append(result)
    return list(sets.values())


def with_baselines(rescoring: Rescoring, train: str = "") -> Rescoring:
    """Add baselines for each test set. `train` names training files: `SLAKE=train.json; PathVQA=train.csv`."""
    paper = rescoring.paper
    datasets = {name_key(name): d.name for d in paper.datasets.values() for name in (d.name, *d.folders)}
    named = {}
    for name, path in name_values([train], "`train` takes DATASET=FILE"):
        if name_key(name) not in datasets:
            raise unknown("dataset", name, paper.datasets)
        named[datasets[name_key(name)]] = path
    firsts = [results[0].output for results in by_test_set(rescoring)]
    if not any(output.owner == "sample" for output in firsts):
        # A report baseline needs no system beside it: the paper's own test list is enough.
        covered = {output.dataset.name for output in firsts if not output.mismatch}
        firsts += [
            Output("", dataset, gold_items(dataset, test=True), "public", "", "")
            for dataset in paper.datasets.values()
            if dataset.name not in covered
            and dataset.task == "text"
            and _has_training(dataset)
            and catalogue.locate(dataset.gold)
        ]
    seed = rescoring.settings["seed"]
    found = tuple(made for output in firsts for made in _baselines(output, named.get(output.dataset.name), seed))
    return rescoring + rescore(paper, Outputs(found), **rescoring.settings)


def _has_training(dataset: Dataset) -> bool:
    return bool(dataset.training) and all(map(catalogue.locate, training.FILES[dataset.training]))


def _baselines(output: Output, named: str | None, seed: int) -> Iterator[Output]:
    source = "" if output.owner == "sample" else named or output.dataset.training * _has_training(output.dataset)
    train = training.training_split(source, output.run) if source else None
    for name, run in blind_runs(output.run, train, seed).items():
        model = f"{output.model}, shuffled" if name == SHUFFLED else name[0].upper() + name[1:]
        made_from = f"training split: {source}" if source else "no training split"
        yield replace(output, model=model, run=run, source=made_from, credit="", baseline=True)


def against_the_best(rescoring: Rescoring) -> list[tuple[Output, Comparisons]]:
    """In each test set, the best system against every other run, on the paper's first metric and protocol."""
    found = []
    for results in by_test_set(rescoring):
        systems = [result for result in results if not result.output.baseline and result.protocol.scores]
        if not systems:
            continue
        metric = systems[0].protocol.scores[0].metric
        best = max(systems, key=lambda result: result.protocol[metric].value).output
        others = [r.output for r in results if r.output is not best and rows_in(r.output.run, best.run) is not None]
        if others:
            options = {name: rescoring.settings[name] for name in ("resamples", "seed")}
            names, runs = zip(*((output.model, output.run) for output in (best, *others)), strict=True)
            compared = compare(
                *runs, metrics=metric, protocol=rescoring.paper.protocol, names=names, against_first=True, **options
            )
            found.append((best, compared))
    return found
