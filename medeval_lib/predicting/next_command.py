"""The command that would check a row's unchecked cells, for the end of a report."""

import os
import shlex
from collections.abc import Iterable

from medeval_lib.basics.network import is_this_machine
from medeval_lib.basics.wording import count
from medeval_lib.llm.model import PAID_CAP
from medeval_lib.papers.dataset_items import datasets_named
from medeval_lib.papers.paper import Paper
from medeval_lib.papers.rescore import needs_weights
from medeval_lib.papers.verdicts import Verdict
from medeval_lib.predicting import wishes
from medeval_lib.predicting.benchmarks.declarations import Benchmark
from medeval_lib.predicting.benchmarks.large_downloads import size_text
from medeval_lib.predicting.plan import Plan
from medeval_lib.predicting.planning import judge_calls
from medeval_lib.report.command import Command
from medeval_lib.report.results_folder import OUT_VARIABLE

_USUAL_URL = "http://localhost:8000/v1"


def command_to_check(plan: Plan, verdicts: Iterable[Verdict]) -> Command:
    """For the plan's row, or else for the paper's own model."""
    paper = plan.paper
    row = plan.row or next(iter(paper.weights), "") or _first_own_row(paper)
    left = [v for v in verdicts if paper.model_key(v.system) == paper.model_key(row) and not v.is_checked]
    obtainable = [
        b for b in wishes.benchmarks_of(paper) if b.access == "open" or b.credentialed or b.name in plan.sources
    ]
    checkable = {b.name: cells for b in obtainable if (cells := [v for v in left if _would_check(paper, b, v)])}
    benchmarks = [b for b in obtainable if b.name in checkable] or obtainable
    if not benchmarks:
        return Command("The kit can run a model on none of this paper's benchmarks.", "")
    cells = [verdict for found in checkable.values() for verdict in found]
    settings = _about_the_model(plan, row) | _about_the_benchmarks(plan, benchmarks)
    if any(needs_weights(paper.metrics[verdict.cell.metric].name) for verdict in cells):
        settings["CLINICAL"] = "1"
    words = [f"make reproduce-{paper.key}", *(f"{name}={shlex.quote(value)}" for name, value in settings.items())]
    return Command(_introduction(paper, row, len(cells), benchmarks, settings), " \\\n    ".join(words))


def _first_own_row(paper: Paper) -> str:
    return next((paper.system(cell) for cell in paper.cells if paper.is_own(cell.model)), paper.models[0])


def _would_check(paper: Paper, benchmark: Benchmark, verdict: Verdict) -> bool:
    cell = verdict.cell
    dataset, metric = paper.dataset_of(cell), paper.metrics[cell.metric]
    if dataset is None or dataset not in datasets_named(paper, benchmark.folder) or verdict.is_repeat:
        return False
    is_another_checkpoint = cell.model in paper.tables[cell.table].checkpoints
    return bool(dataset.n and metric.name) and not (dataset.lacking or metric.lacking or is_another_checkpoint)


def _about_the_model(plan: Plan, row: str) -> dict[str, str]:
    if plan.model is None or not plan.row:
        return {"MODEL": plan.paper.weights.get(row) or "my-served-name", "MODEL_URL": _USUAL_URL, "ROW": row}
    out = os.environ.get(OUT_VARIABLE, "results")
    settings = {"MODEL": plan.model.name, "MODEL_URL": plan.model.base_url or "", "ROW": row, "RUNS": plan.runs}
    return {name: value for name, value in (settings | {"OUT": "" if out == "results" else out}).items() if value}


def _about_the_benchmarks(plan: Plan, benchmarks: list[Benchmark]) -> dict[str, str]:
    paper = plan.paper
    settings = {"BENCHMARKS": ",".join(benchmark.folder for benchmark in benchmarks)}
    local = [b for b in benchmarks if b.name in plan.sources or not b.hub]
    if local:
        settings["SOURCES"] = "; ".join(f"{b.folder}={plan.sources.get(b.name, f'path/to/{b.name}')}" for b in local)
    if any(b.hub and (b.large or b.hub.size or b.hub.scan_size) for b in benchmarks if b not in local):
        settings["ALLOW_LARGE_DOWNLOAD"] = "1"
    sizes = [benchmark.expected_size for benchmark in benchmarks]
    calls = sum(size * judge_calls(paper, b) for size, b in zip(sizes, benchmarks, strict=True)) if paper.judge else 0
    if calls:
        settings["JUDGE"] = paper.judge
    if plan.model and plan.row and plan.model.is_served and not is_this_machine(plan.model.base_url or ""):
        calls = max(calls, sum(sizes))
    if calls > PAID_CAP:
        settings["MAX_CALLS"] = str(calls)
    return settings


def _introduction(paper: Paper, row: str, cells: int, benchmarks: list[Benchmark], settings: dict[str, str]) -> str:
    if cells:
        said = f"With {row} served, this command would check {count(cells, 'cell')} of its row."
        said += " Add `SAMPLE=300` for a quicker run, which gives an agreement and no verdict."
    else:
        said = f"For the reasons above, no run can check the rest of {row}."
        said += " With that model served, this command sets its scores beside the printed ones."
    if not paper.weights:
        said += " We know of no released weights of this paper's models."
    if "path/to/" in settings.get("SOURCES", ""):
        said += " Put your folders in place of `path/to`."
    if "JUDGE" in settings:
        said += " The judge is paid for, with the key in `OPENAI_API_KEY`."
    if "ALLOW_LARGE_DOWNLOAD" in settings:
        known = sum(b.hub.size + 2 * b.listed_size * b.hub.scan_size for b in benchmarks if b.hub)
        said += f" It agrees to downloads of over {size_text(known)}." if known else " It agrees to large downloads."
    return said
