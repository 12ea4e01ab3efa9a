"""Whether a printed value lies in a rerun's 95% interval. A verdict asks for equal digits, which few reruns give."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from medeval_lib.basics.text import is_empty
from medeval_lib.basics.wording import count
from medeval_lib.metrics.cleaning import holds_reasoning, visible
from medeval_lib.papers.paper import Cell, Paper
from medeval_lib.papers.rescore import Rescored
from medeval_lib.papers.splits import MOST_LOST, unfair_because
from medeval_lib.runs import toolkit_tags
from medeval_lib.runs.making import NO_PROMPT, OUR_PROMPTS, USERS_PROMPT, Making
from medeval_lib.runs.run import Run
from medeval_lib.scoring.intervals import ALPHA, Interval
from medeval_lib.scoring.result import Score
from medeval_lib.scoring.scale import SLACK, half_unit, on_scale

WITHIN, OUTSIDE = "within", "outside"

_FEW_ITEMS = 100  # below this, a mean's interval covers less than 95%; see benchmarks/sample_coverage.py


@dataclass(frozen=True)
class Agreement:
    """`value` and `interval` are the run's, on the printed scale. With no `word`, `caveats` says why there is none."""

    word: str = ""
    caveats: tuple[str, ...] = ()
    value: float | None = None
    interval: Interval | None = None
    n: int | None = None
    model: str = ""  # as it was served, if that is known


def expected_outside(cells: int) -> float:
    """How many right values would lie outside by chance, on average."""
    return ALPHA * cells


def agreement_of(paper: Paper, cell: Cell, result: Rescored, score: Score) -> Agreement:
    scale = paper.metrics[cell.metric].scale
    if obstacle := _obstacle(paper, cell, result, score):
        return Agreement(caveats=(obstacle,))
    if score.ci is None:
        return Agreement(caveats=("the score has no interval",))
    interval = (on_scale(score.ci[0], scale), on_scale(score.ci[1], scale))
    caveats = tuple(_caveats(paper, result, score))
    model = making.model if (making := result.output.run.reading.making) else ""
    return Agreement(_word(cell, interval), caveats, on_scale(score.value, scale), interval, score.n, model)


def of_average(cell: Cell, parts: Sequence[Agreement]) -> Agreement:
    """The parts are on different test sets, so their errors are independent and add in squares."""
    known = [(part.value, part.interval) for part in parts if part.value is not None and part.interval]
    if len(known) < len(parts) or len({part.model for part in parts}) != 1:
        return Agreement()
    mean = fmean(value for value, _ in known)
    below = math.hypot(*(value - ends[0] for value, ends in known)) / len(known)
    above = math.hypot(*(ends[1] - value for value, ends in known)) / len(known)
    caveats = tuple(dict.fromkeys(caveat for part in parts for caveat in part.caveats))
    interval = (mean - below, mean + above)
    return Agreement(_word(cell, interval), caveats, mean, interval, sum(part.n or 0 for part in parts), parts[0].model)


def _word(cell: Cell, interval: Interval) -> str:
    """A printed value stands for all that round to it."""
    leeway = half_unit(cell.printed) + SLACK
    return WITHIN if interval[0] - leeway <= cell.value <= interval[1] + leeway else OUTSIDE


def _obstacle(paper: Paper, cell: Cell, result: Rescored, score: Score) -> str:
    output, run = result.output, result.output.run
    if output.mismatch and not output.is_fair_sample:
        return unfair_because(output.dataset, run) or output.mismatch
    if output.mismatch and score.sample_bias:
        return f"a sample biases this metric: {score.sample_bias[0]}"
    if lacking := paper.metrics[cell.metric].lacking:
        return f"we lack {lacking}"
    if (unanswered := _unanswered(run)) > MOST_LOST * len(run):
        return f"{unanswered:,} of {len(run):,} items have no answer"
    if score.judge and (score.unparsed or 0) > MOST_LOST * len(run):
        return f"{score.unparsed:,} of {len(run):,} items have no usable verdict"
    if score.has_stand_in_weights or (score.approximate and not score.judge):
        return "our value is approximate"
    return ""


def _unanswered(run: Run) -> int:
    """Items with no reply, or with one that was refused or cut off before it said anything."""
    problems = toolkit_tags.problems(run) or ("",) * len(run)
    replies = zip(run.predictions, problems, strict=True)
    return sum(reply is None or (bool(problem) and is_empty(visible(reply))) for reply, problem in replies)


def _caveats(paper: Paper, result: Rescored, score: Score) -> Iterator[str]:
    output, run = result.output, result.output.run
    if run.reading.making:
        yield from _about_asking(paper, run.reading.making)
    yield from _about_judging(paper, result, score)
    if output.dataset.lacking:
        yield f"we lack {output.dataset.lacking}"
    if unanswered := _unanswered(run):
        yield f"{count(unanswered, 'item')} with no answer, scored as wrong"
    if sum(map(bool, toolkit_tags.problems(run))) > unanswered:
        yield "some replies were cut off or refused"
    if reasoned := sum(map(holds_reasoning, run.replies)):
        yield f"reasoning in {count(reasoned, 'reply', 'replies')}, which the paper's scorer may take for the answer"
    if score.n < _FEW_ITEMS and not score.metric.startswith("accuracy"):
        yield f"under {_FEW_ITEMS} items, where intervals tend to be too narrow"


def _about_asking(paper: Paper, making: Making) -> Iterator[str]:
    if making.prompts not in (paper.prompts, NO_PROMPT):
        whose = {OUR_PROMPTS: "our prompts", USERS_PROMPT: "your prompt"}.get(making.prompts)
        yield f"{whose or f'the prompts {making.prompts}'}, not the paper's"
    if settings := paper.predicting_for(making.benchmark):
        if making.temperature != settings.temperature:
            yield f"another temperature than the paper's {settings.temperature:g}"
        if settings.caveat:
            yield settings.caveat
    if making.skipped_share:
        yield f"{making.skipped_share:.1%} of the items were skipped"


def _about_judging(paper: Paper, result: Rescored, score: Score) -> Iterator[str]:
    is_judged = bool(result.live or result.judged)
    if result.output.dataset.judged and not is_judged:
        lack = "the judge failed" if result.options.judge else "no judge"
        yield f"{lack}, where the paper probably had one, so ours is likely lower"
    if score.asked_a_judge:
        if paper.judge and score.judge != paper.judge:
            yield f"another judge: {score.judge}, not {paper.judge}"
        if not score.has_owners_wording:
            yield "our prompt for the judge"
    elif score.judge or is_judged:
        yield "the file's verdicts, from an unnamed judge"
    if score.judge and score.unparsed:
        yield f"{count(score.unparsed, 'item')} with no usable verdict"
