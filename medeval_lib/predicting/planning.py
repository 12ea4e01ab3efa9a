"""Work out the plan of a paper's rerun. Nothing is asked, and no benchmark is downloaded."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from medeval_lib.basics.network import host_of
from medeval_lib.basics.parameters import as_flag
from medeval_lib.basics.wording import count
from medeval_lib.data import catalogue
from medeval_lib.errors import InputError
from medeval_lib.llm import owners_prompts
from medeval_lib.llm.model import HF, PAID_CAP, Model, cap_of, is_paid, short_name, tokens_in, url_of
from medeval_lib.llm.owners_prompts import AUTO
from medeval_lib.papers.dataset_items import datasets_named
from medeval_lib.papers.paper import Paper, Predicting
from medeval_lib.papers.splits import MOST_LOST
from medeval_lib.predicting import media, wishes
from medeval_lib.predicting.assignment import Assignment, survey_of
from medeval_lib.predicting.benchmarks import hub_copy, prompts
from medeval_lib.predicting.benchmarks.declarations import Benchmark
from medeval_lib.predicting.benchmarks.stream import load
from medeval_lib.predicting.plan import Plan, Step, for_the_model
from medeval_lib.predicting.predict import size_of_earlier_run
from medeval_lib.protocols.protocol import JUDGED
from medeval_lib.report.results_folder import OUT_VARIABLE
from medeval_lib.runs.making import OUR_PROMPTS
from medeval_lib.scoring.registry import family_of

MODEL_KEY = "MEDEVAL_MODEL_KEY"  # for a model whose key is not the judge's

_USUAL_PROMPT_TOKENS = 40  # for a question that is not downloaded yet
_SLOWEST_TOKENS_A_SECOND = 8
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Terms:
    """What all the steps of a plan share."""

    model: Model
    temperature: float | None
    folder: Path
    row: str
    toolkit: str
    sample: int | None
    seed: int
    encoding: str | None
    allow_large_download: bool


def plan_rerun(
    paper: Paper,
    model: str,
    model_url: str = "",
    runs: str = "",
    *,
    row: str = "",
    benchmarks: str | Iterable[str] = "",
    sources: str | Mapping[str, str] = "",
    sample: int = 0,
    seed: int = 0,
    prompts: str = AUTO,
    judge: str = "",
    encoding: str = "",
    allow_large_download: bool = False,
    temperature: float | None = None,
    **calling: Any,
) -> Plan:
    """Plan a model's run over a paper's benchmarks, and say the plan. The arguments are the notebooks' parameters.

    `calling` holds further arguments of `me.Model`. A `temperature` or `max_tokens` replaces the paper's.
    """
    asked = owners_prompts.checked_name(prompts, AUTO)
    if not model:
        given = {"model_url": model_url, "row": row, "benchmarks": benchmarks, "sources": sources, "sample": sample}
        if unused := [name for name, value in given.items() if value]:
            raise InputError(f"`{unused[0]}` is for a model to run. Name one with `model`.")
        return Plan(paper)
    if sample < 0:
        raise InputError("`sample` is a number of items, or 0 for all.")
    chosen, places = wishes.chosen_benchmarks(paper, benchmarks), wishes.chosen_sources(paper, sources)
    served, printed_row = _model(model, model_url, calling), wishes.chosen_row(paper, row, model.removeprefix(HF))
    toolkit, about_prompts = _toolkit(paper, asked)
    home = Path(runs).expanduser() if runs else Path(os.environ.get(OUT_VARIABLE, "results"), f"{paper.key}-runs")
    allowed = as_flag("allow_large_download", allow_large_download)
    folder = home / short_name(model)
    terms = _Terms(served, temperature, folder, printed_row, toolkit, sample or None, seed, encoding or None, allowed)
    steps = tuple(_step(paper, benchmark, places.get(benchmark.name), terms) for benchmark in chosen)
    notes = [
        f"It fills the row {printed_row}." if printed_row else _about_no_row(paper),
        f"Each benchmark gives up to {count(sample, 'random item')} (seed {seed})." if sample else "",
        about_prompts,
        _about_paying(served, steps),
        _about_the_judge(paper, judge, steps),
        f"Tokens are estimates. Replies are kept in {folder}, so a rerun asks nothing twice.",
    ]
    deficient = {step.benchmark.name for step in steps if step.is_faulty or step.lacks_items}
    whole = {name: place for name, place in places.items() if name not in deficient}
    plan = Plan(paper, served, printed_row, steps, tuple(filter(None, notes)), whole, runs, bool(benchmarks))
    _log.warning("%r\n", plan)
    return plan


def _model(name: str, url: str, calling: Mapping[str, Any]) -> Model:
    """The usual cap is there to save money, so a model on this machine has one only if the user lowers it."""
    settings = {key: value for key, value in calling.items() if value or key == "max_calls"}
    if os.environ.get(MODEL_KEY):
        settings["key_variable"] = MODEL_KEY
    model = Model(name, base_url=url or None, **settings)
    is_free = not is_paid(model)
    return replace(model, max_calls=None) if is_free and (model.max_calls or 0) >= PAID_CAP else model


def _about_paying(model: Model, steps: Iterable[Step]) -> str:
    cap, calls = cap_of(model), sum(step.calls for step in steps)
    said = f"The calls go to {host_of(url_of(model))}." if is_paid(model) else ""
    if cap and calls > cap:
        said += f" They stop at {cap:,}; to make all {calls:,}, raise `max_calls`."
    return said.strip()


def _about_no_row(paper: Paper) -> str:
    return f"It gets a row of its own. To hold it against one that {paper.name} prints, name that with `row`."


def _toolkit(paper: Paper, asked: str) -> tuple[str, str]:
    """Whose prompts are used, and a sentence that says so."""
    toolkit = (paper.prompts or OUR_PROMPTS) if asked == AUTO else asked
    if toolkit == OUR_PROMPTS:
        reason = "" if paper.prompts else ", as the paper's are not known"
        return OUR_PROMPTS, f"The prompts are ours{reason}."
    try:
        return toolkit, f"The prompts are {owners_prompts.wording(toolkit, prompts.template_keys()).title}'s own."
    except catalogue.Unavailable as error:
        if asked != AUTO:
            raise
        return OUR_PROMPTS, f"The prompts are ours, and not the paper's: {error}"


def judge_calls(paper: Paper, benchmark: Benchmark) -> int:
    """The most calls that the paper's judge gets for one item."""
    return max(
        dataset.judged + sum(family_of(metric.name) in JUDGED for metric in paper.metrics_of(dataset))
        for dataset in datasets_named(paper, benchmark.folder)
    )


def _about_the_judge(paper: Paper, judge: str, steps: Iterable[Step]) -> str:
    judged = [(step, calls) for step in steps if step.prepare and (calls := judge_calls(paper, step.benchmark))]
    if not judged:
        return ""
    if judge:
        return f"Then {judge} judges, in at most {count(sum(step.items * calls for step, calls in judged), 'call')}."
    names = ", ".join(step.benchmark.folder for step, _ in judged)
    return f"The paper's values for {names} probably rest on a judge. To use one, add judge={paper.judge or 'MODEL'}."


def _step(paper: Paper, benchmark: Benchmark, source: Path | None, terms: _Terms) -> Step:
    settings = paper.predicting_for(benchmark.name) or Predicting([])
    if paper.model_key(terms.row) not in map(paper.model_key, settings.tool_rows):
        settings = replace(settings, tool_turns=0)
    if not source and not benchmark.hub:
        remedy = f'It needs your copy, as sources="{benchmark.folder}=FOLDER", from {benchmark.origin}.'
        return Step(benchmark, remark=remedy)
    prepare = partial(_assignment, benchmark, source, settings, terms)
    try:
        size_of_earlier_run(terms.folder / benchmark.folder, terms.model.name)
        if benchmark.hub and not source and not hub_copy.is_cached(benchmark.hub):
            return replace(_estimated(benchmark, benchmark.hub, settings, terms), prepare=prepare)
        return _surveyed(benchmark, prepare())
    except InputError as error:
        return Step(benchmark, remark=for_the_model(error), is_faulty=source is not None)


def _sampling(settings: Predicting) -> media.Sampling:
    return media.Sampling(settings.slices, settings.frames, settings.max_side, settings.max_images)


def _assignment(benchmark: Benchmark, source: Path | None, settings: Predicting, terms: _Terms) -> Assignment:
    loaded = load(
        benchmark.name,
        source,
        toolkit=terms.toolkit,
        sample=terms.sample,
        seed=terms.seed,
        encoding=terms.encoding,
        allow_large_download=terms.allow_large_download,
    )
    model = replace(
        terms.model,
        temperature=settings.temperature if terms.temperature is None else terms.temperature,
        timeout=max(terms.model.timeout, (terms.model.max_tokens or settings.max_tokens) / _SLOWEST_TOKENS_A_SECOND),
    )
    return Assignment(
        loaded,
        model,
        terms.folder,
        _sampling(settings),
        tool_turns=settings.tool_turns,
        usual_tokens=settings.max_tokens,
        row=terms.row,
        allow_large_download=terms.allow_large_download,
    )


def _surveyed(benchmark: Benchmark, job: Assignment) -> Step:
    survey, hub = survey_of(job, job.session()), job.loaded.on_demand
    download = 0
    if hub and survey.to_download:
        download = hub_copy.checked_size_of_scans(hub, len(survey.to_download), allowed=job.allow_large_download)
    remarks = [f"Left out: {count(number, 'item')} ({reason})." for reason, number in survey.skipped.items()]
    if survey.skipped.total() > MOST_LOST * (survey.n + survey.skipped.total()):
        remarks.append("That is too many for an agreement.")
    if job.tool_turns:
        remarks.append(f"The model may use tools, so an item can take {job.tool_turns} calls.")
    return Step(
        benchmark,
        lambda: job,
        " ".join([*remarks, *job.loaded.warnings]),
        lacks_items=bool(survey.skipped) or job.loaded.paper_size not in (None, job.loaded.size),
        items=survey.n,
        calls=survey.unlogged,
        tokens_in=survey.tokens,
        tokens_out=survey.unlogged * job.most_tokens_an_item,
        download=download,
    )


def _estimated(benchmark: Benchmark, hub: hub_copy.Hub, settings: Predicting, terms: _Terms) -> Step:
    """From what is known of a benchmark before it is downloaded."""
    size = benchmark.expected_size
    items = min(size, terms.sample or size)
    pictures = media.most_pictures(benchmark.medium, _sampling(settings))
    scans = 2 * items if benchmark.medium is media.PetCt else items
    return Step(
        benchmark,
        items=items,
        calls=items,
        tokens_in=items * (_USUAL_PROMPT_TOKENS + tokens_in([], pictures)),
        tokens_out=items * (terms.model.max_tokens or settings.max_tokens or benchmark.max_tokens),
        download=hub_copy.checked_size(hub, benchmark.layout, allowed=terms.allow_large_download, scans=scans),
    )
