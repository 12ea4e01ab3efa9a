"""Score outputs under a paper's protocol, and on request under others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from medeval_lib.errors import unknown
from medeval_lib.metrics import imported
from medeval_lib.metrics.judged.judge import AnyJudge, as_judge
from medeval_lib.metrics.measuring import is_learned
from medeval_lib.metrics.medevalkit import slake_types
from medeval_lib.metrics.protocols import DEFAULT, JUDGED
from medeval_lib.metrics.registry import family_of, needs_a_model, resolve
from medeval_lib.papers.model import Paper
from medeval_lib.review.outputs import Output, Outputs
from medeval_lib.review.scores import Score, Scores, not_computed_lines
from medeval_lib.review.scoring import Weights, score
from medeval_lib.runs.run import Run

_LEAST_OVERRULED = 0.02  # fewer could be edits, or another commit of the rules
_JUDGE_CHOICES = ("auto", "on", "off")


@dataclass(frozen=True)
class Rescored:
    """`protocol` holds the scores under the paper's. `judged` says whether stored verdicts count as an LLM judge's."""

    output: Output
    protocol: Scores
    judged: bool
    settings: Mapping[str, Any] = field(repr=False)
    light: list[str] = field(repr=False)  # the paper's metrics that need no model or judge
    _made: dict[tuple[str, ...], Scores] = field(default_factory=dict, repr=False, compare=False)

    @property
    def default(self) -> Scores:
        return self.under("default", self.light)

    def under(self, protocol: str, names: Sequence[str]) -> Scores:
        """More scores of the same run, as far as they are at hand or their models were asked for."""
        made = (found for (used, *asked), found in self._made.items() if used == protocol and set(names) <= set(asked))
        if (found := next(made, None)) is None:
            found = self._made[protocol, *names] = _score(self.output.run, names, protocol, **self.settings)
        return found

    def score_of(self, name: str, heading: str = "") -> Score | None:
        """Under the paper's protocol; of a part of the test set, if that is what the printed heading names."""
        if heading not in self.output.dataset.subgroups:
            return self.protocol.get(name)
        part = self.protocol.groups.get(self.output.dataset.subgroups[heading], ())
        return next((score for score in part if score.metric == name), None)

    @property
    def live(self) -> Score | None:
        """The accuracy from a judge that was asked in this run."""
        return self.protocol.get("accuracy-judged")

    @property
    def stored(self) -> Score | None:
        return self.protocol.get("accuracy:stored")


@dataclass(frozen=True)
class Rescoring:
    paper: Paper
    results: tuple[Rescored, ...]
    notices: tuple[str, ...]
    settings: Mapping[str, Any]  # what `rescore` was given, to treat later additions alike

    def __iter__(self) -> Iterator[Rescored]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __add__(self, other: "Rescoring") -> "Rescoring":
        return Rescoring(
            self.paper, self.results + other.results, tuple(dict.fromkeys(self.notices + other.notices)), self.settings
        )

    def on(self, *kinds: str) -> list[Rescored]:
        """The results for some tasks or datasets, or for all. Datasets keep the order in which they first came."""
        order = [result.output.dataset.name for result in self]
        chosen = (r for r in self if not kinds or {r.output.dataset.task, r.output.dataset.name} & set(kinds))
        return sorted(chosen, key=lambda result: order.index(result.output.dataset.name))


def rescore(
    paper: Paper,
    outputs: Outputs,
    *,
    stored_judge: str = "auto",
    judge: AnyJudge = None,
    clinical: bool = False,
    weights: Weights | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Rescoring:
    """`stored_judge` says whether stored verdicts came from an LLM judge: `on`, `off`, or `auto` to infer it.

    Metrics that need a model run only with `clinical`. Imported ones always do. A `judge` serves the paper's judged
    metrics, and marks the open answers of the datasets that the paper judged.
    """
    judge = as_judge(judge)
    if stored_judge not in _JUDGE_CHOICES:
        raise unknown("judge setting", stored_judge, _JUDGE_CHOICES)
    weights = {name: path for name, path in (weights or {}).items() if path}
    settings: dict[str, Any] = {"clinical": clinical, "weights": weights, "resamples": resamples, "seed": seed}
    results = []
    for output in outputs.found:
        names = [metric.name for metric in paper.metrics_of(output.dataset) if metric.name]
        has_flags = output.run.stored and "accuracy" in names
        more = ["accuracy:stored"] * bool(has_flags) + ["accuracy-judged"] * bool(judge and output.dataset.judged)
        protocol = output.dataset.protocol or paper.protocol
        theirs = _score(output.run, names + more, protocol, judge=judge, **settings)
        judged = bool(has_flags) and (_shows_a_judge(theirs) if stored_judge == "auto" else stored_judge == "on")
        light = [name for name in names if not needs_a_model(name)]
        results.append(Rescored(output, theirs, judged, settings | {"judge": judge}, light))
    lacking = {
        name: reason
        for result in results
        for name, reason in result.protocol.not_computed.items()
        if needs_a_model(name) and not result.output.baseline
    }
    return Rescoring(paper, tuple(results), (*outputs.notices, *not_computed_lines(lacking)), settings)


def _score(
    run: Run,
    names: Sequence[str],
    protocol: str,
    *,
    clinical: bool,
    weights: Weights,
    judge: AnyJudge,
    **resampling: Any,
) -> Scores:
    names = [name for name in names if clinical or not needs_weights(name) or is_imported(run, name)]
    if not names:  # `score` would pick its own
        return Scores(run, protocol, (), {}, ())
    files = {name: path for name, path in weights.items() if name != "cider" or name in names}
    asks = any(family_of(name.partition(":")[0]) in JUDGED for name in names)
    return score(run, names, protocol, weights=files, judge=judge if asks else None, **resampling)


def needs_weights(name: str) -> bool:
    return is_learned(resolve(name, DEFAULT).metric)


def is_imported(run: Run, name: str) -> bool:
    return resolve(name, DEFAULT, run.imported).metric.variant == imported.VARIANT


def _shows_a_judge(scores: Scores) -> bool:
    """In MedEvalKit's files, a judge shows in stored verdicts that the rules do not give, on items that it sees."""
    if "correct" not in scores.run.tags:  # another tool's layout, and so another grader
        return False
    items = scores.items()
    seen = items if slake_types(scores.run) else items[items["kind"] == "open"]
    return bool((seen["accuracy"] != seen["accuracy:stored"]).sum() > _LEAST_OVERRULED * len(seen))
