"""Turn what a user typed for a paper's rerun into its benchmarks, their sources and its printed row."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from medeval_lib.basics.parameters import name_values
from medeval_lib.basics.text import name_key
from medeval_lib.errors import InputError, unknown
from medeval_lib.papers import loading
from medeval_lib.papers.dataset_items import datasets_named, is_known_dataset
from medeval_lib.papers.own_outputs import printed_models, printed_name
from medeval_lib.papers.paper import Paper
from medeval_lib.predicting.benchmarks.declarations import BENCHMARKS, Benchmark
from medeval_lib.predicting.benchmarks.stream import benchmark_named
from medeval_lib.report.results_folder import AMONG_VARIABLE


def benchmarks_of(paper: Paper) -> list[Benchmark]:
    found = []
    for name in (name for settings in paper.predicting for name in settings.benchmarks):
        benchmark = benchmark_named(name)
        if benchmark is None or benchmark.name != name:
            cause = unknown("benchmark", name, (known.name for known in BENCHMARKS))
            raise InputError(f"{paper.key}/paper.toml, key predicting: {cause}")
        found.append(benchmark)
    return found


def chosen_benchmarks(paper: Paper, names: str | Iterable[str]) -> list[Benchmark]:
    """All of the paper's, if none is named."""
    listed = [name.strip() for name in (re.split("[,;]", names) if isinstance(names, str) else names) if name.strip()]
    if not listed:
        return benchmarks_of(paper)
    # A dataset's name may hold a space, and so may a list.
    words = [word for name in listed for word in ([name] if is_known_dataset(name) else name.split())]
    wanted = [_meant(paper, word, may_be_anothers=_is_among_papers()) for word in words]
    return [benchmark for benchmark in benchmarks_of(paper) if benchmark in wanted]


def chosen_sources(paper: Paper, sources: str | Mapping[str, str]) -> dict[str, Path]:
    """The folders by benchmark."""
    usage = '`sources` takes BENCHMARK=FOLDER, as in "PMC_VQA=pmc; IU_XRAY=iu"'
    pairs = name_values([sources], usage) if isinstance(sources, str) else sources.items()
    return {
        found.name: Path(folder).expanduser()
        for name, folder in pairs
        if (found := _meant(paper, name, may_be_anothers=True))
    }


def _is_among_papers() -> bool:
    return bool(os.environ.get(AMONG_VARIABLE))


def _meant(paper: Paper, name: str, *, may_be_anothers: bool) -> Benchmark | None:
    """None for another paper's benchmark."""
    ours, datasets = benchmarks_of(paper), datasets_named(paper, name)
    for benchmark in ours:
        if benchmark is benchmark_named(name) or name_key(name) == name_key(benchmark.folder):
            return benchmark
    for benchmark in ours:
        if any(dataset in datasets for dataset in datasets_named(paper, benchmark.folder)):
            return benchmark
    if may_be_anothers and (benchmark_named(name) or is_known_dataset(name)):
        return None
    raise unknown("benchmark", name, (benchmark.folder for benchmark in ours))


def chosen_row(paper: Paper, row: str, model: str) -> str:
    """The printed row, as the paper spells it; or nothing, if the model is none of the paper's."""
    rows = printed_models(paper)
    if found := rows.get(paper.model_key(printed_name(paper, row or model))):
        return found
    others = loading.readable_papers() if _is_among_papers() else []
    if row and not any(other.model_key(row) in printed_models(other) for other in others):
        raise InputError(f"{unknown('row', row, rows.values())} For a model that is not printed, leave `row` out.")
    return ""
