"""Score outputs under a paper's protocol, and on request under others."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from medeval_lib.basics.parameters import as_flag
from medeval_lib.basics.wording import count
from medeval_lib.errors import unknown
from medeval_lib.metrics import imported
from medeval_lib.papers import breakdowns, tidy
from medeval_lib.papers.outputs import Output, Outputs
from medeval_lib.papers.paper import Paper, PrintedMetric
from medeval_lib.protocols.by_name import find_protocol
from medeval_lib.protocols.default import DEFAULT
from medeval_lib.protocols.medevalkit import shows_a_judge
from medeval_lib.protocols.protocol import JUDGED
from medeval_lib.runs.run import Run
from medeval_lib.scoring.measuring import is_learned, prepare_together
from medeval_lib.scoring.registry import Request, family_of, needs_a_model, resolve
from medeval_lib.scoring.result import Score, Scores, not_computed_lines
from medeval_lib.scoring.scale import as_printed
from medeval_lib.scoring.score import Weights, judge_of, score
from medeval_lib.tables.shown import Shown

if TYPE_CHECKING:
    from medeval_lib.judges.judge import AnyJudge, Judge

_SWITCHED_OFF = "The models are switched off; see the parameters."
_JUDGE_CHOICES = ("auto", "on", "off")


@dataclass(frozen=True)
class ScoringOptions:
    """What `rescore` was given, so that whatever is scored later is treated alike."""

    clinical: bool
    weights: Weights
    resamples: int
    seed: int
    judge: "Judge | None"

    def score(self, run: Run, names: Sequence[str], protocol: str) -> Scores:
        """Without the metrics whose models are switched off."""
        names = [name for name in names if self.clinical or not needs_weights(name) or _is_imported(run, name)]
        if not names:  # `score` would pick its own
            return Scores(run, protocol, (), {}, ())
        weights = {name: path for name, path in self.weights.items() if name != "cider" or name in names}
        needs_judge = any(family_of(name.partition(":")[0]) in JUDGED for name in names)
        judge = self.judge if needs_judge else None
        return score(run, names, protocol, weights=weights, judge=judge, resamples=self.resamples, seed=self.seed)


@dataclass(frozen=True, repr=False)
class Rescored:
    """One output's scores under the paper's protocol. `judged`: its stored verdicts count as an LLM judge's."""

    paper: Paper
    output: Output
    scores: Scores
    judged: bool
    options: ScoringOptions
    light: list[str]  # the paper's metrics that need no model or judge
    # So that nothing is scored twice, and so that cells.csv can hold every score that a notebook asked for.
    _made: dict[tuple[str, ...], Scores] = field(default_factory=dict, compare=False)
    _asked: dict[tuple[str, PrintedMetric], None] = field(default_factory=dict, compare=False)

    def __repr__(self) -> str:
        return f"{self.output.model} on {self.output.dataset.name}\n{self.scores!r}"

    def to_frame(self) -> pd.DataFrame:
        return Rescoring(self.paper, (self,), (), self.options).to_frame()

    def printed_metrics(self) -> list[PrintedMetric]:
        """Those of its dataset that the kit can compute, with any stored or judged verdicts after the accuracy."""
        metrics = []
        for metric in self.paper.metrics_of(self.output.dataset):
            if metric.name:
                metrics.append(metric)
            if metric.name == "accuracy":
                metrics += [replace(metric, name=name) for name in tidy.VERDICT_SOURCES if name in self.scores]
        return metrics

    def rows(self, protocol: str, metrics: Sequence[PrintedMetric]) -> Iterator[tidy.Row]:
        """Rows of the tidy frame. What has not been scored under this protocol is scored now."""
        self._asked.update(dict.fromkeys((protocol, metric) for metric in metrics))
        at_hand = [(names, scores) for (used, *names), scores in self._made.items() if used == protocol]
        if protocol == self.paper.protocol:
            at_hand.insert(0, ([metric.name for metric in self.printed_metrics()], self.scores))

        def holder(name: str) -> Scores | None:
            return next((scores for names, scores in at_hand if name in names or _found(name, scores)), None)

        if lacking := [metric.name for metric in metrics if holder(metric.name) is None]:
            at_hand.append((lacking, self.under(protocol, lacking)))
        for metric in metrics:
            scores = holder(metric.name)
            assert scores is not None
            place = (self.paper, self.output, scores.protocol, metric)
            found = _found(metric.name, scores)
            if found is None:
                yield tidy.gap_row(*place, scores.not_computed.get(metric.name.partition(":")[0], _SWITCHED_OFF))
                continue
            for heading, group in self.output.dataset.subgroups.items():
                for part in scores.groups.get(group, ()):
                    if part.name == found.name:
                        yield tidy.score_row(*place, part, heading)
            yield tidy.score_row(*place, found)

    def rows_so_far(self) -> Iterator[tidy.Row]:
        asked = dict.fromkeys((self.paper.protocol, metric) for metric in self.printed_metrics()) | self._asked
        for protocol, metric in asked:
            yield from self.rows(protocol, [metric])

    @property
    def default(self) -> Scores:
        return self.under("default", self.light)

    def under(self, protocol: str, names: Sequence[str]) -> Scores:
        """More scores of the same run, as far as they are at hand or their models were asked for."""
        made = (found for (used, *asked), found in self._made.items() if used == protocol and set(names) <= set(asked))
        if (found := next(made, None)) is None:
            found = self._made[protocol, *names] = self.options.score(self.output.run, names, protocol)
        return found

    def score_of(self, name: str, heading: str = "") -> Score | None:
        """Under the paper's protocol; of a part of the test set, if that is what the printed heading names."""
        if heading not in self.output.dataset.subgroups:
            return self.scores.get(name)
        part = self.scores.groups.get(self.output.dataset.subgroups[heading], ())
        return next((score for score in part if score.metric == name), None)

    @property
    def live(self) -> Score | None:
        """The accuracy from a judge that was asked in this run."""
        return self.scores.get("accuracy-judged")

    @property
    def stored(self) -> Score | None:
        return self.scores.get("accuracy:stored")

    @property
    def protocol(self) -> Scores:
        """The released name of `scores`."""
        return self.scores

    @property
    def settings(self) -> dict[str, Any]:
        """The released form of `options`."""
        return dict(vars(self.options))


@dataclass(frozen=True, repr=False)
class Rescoring(Shown):
    """Several outputs, scored under a paper's protocol."""

    paper: Paper
    results: tuple[Rescored, ...]
    notices: tuple[str, ...]
    options: ScoringOptions
    warnings: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Rescored]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __add__(self, other: "Rescoring") -> "Rescoring":
        return Rescoring(
            self.paper, self.results + other.results, tuple(dict.fromkeys(self.notices + other.notices)), self.options
        )

    def on(self, *kinds: str) -> list[Rescored]:
        """The results for some tasks or datasets, or for all. Datasets keep the order in which they first came."""
        order = [result.output.dataset.name for result in self]
        chosen = (r for r in self if not kinds or {r.output.dataset.task, r.output.dataset.name} & set(kinds))
        return sorted(chosen, key=lambda result: order.index(result.output.dataset.name))

    def only(self, *kinds: str, baselines: bool = True) -> "Rescoring":
        """The part for some tasks or datasets, such as `answers` or `IU-Xray`."""
        known = [name for dataset in self.paper.datasets.values() for name in (dataset.task, dataset.name)]
        for kind in kinds:
            if kind not in known:
                raise unknown("task or dataset", kind, dict.fromkeys(known))
        return replace(self, results=tuple(r for r in self.on(*kinds) if baselines or not r.output.baseline))

    @property
    def outputs(self) -> Outputs:
        return Outputs(tuple(result.output for result in self), self.notices)

    def to_frame(self) -> pd.DataFrame:
        """The tidy frame: a row for each score under the paper's protocol. `value` is native and unrounded."""
        rows = (row for result in self.on() for row in result.rows(self.paper.protocol, result.printed_metrics()))
        return tidy.tidy_frame(row for row in rows if not row["missing"])

    def under(self, protocol: str, metrics: tidy.Metrics = ()) -> pd.DataFrame:
        """The tidy frame of the same outputs under any protocol.

        `metrics` are printed labels, our names, or {heading: our name}. By default they are the paper's; under another
        protocol, only those that need no model. One that cannot be computed has no `value`, and a reason in `missing`.
        """
        protocol, chosen = find_protocol(protocol).name, tidy.chosen_metrics(self.paper, metrics)
        return tidy.tidy_frame(row for r in self.on() for row in r.rows(protocol, _fitting(r, protocol, chosen)))

    def scored_so_far(self) -> pd.DataFrame:
        """The tidy frame of the paper's metrics, and of all that `under` was asked for."""
        return tidy.tidy_frame(row for result in self.on() for row in result.rows_so_far() if not row["missing"])

    def items(self) -> pd.DataFrame:
        """A row for each item of each run that has texts, with its `reference` and its `prediction`."""
        return breakdowns.items([result.output for result in self._by_test_set()])

    def variety(self) -> pd.DataFrame:
        """For each run and its references: how many reports are distinct, and the shares copied from training."""
        return breakdowns.variety([result.output for result in self._by_test_set()])

    def counts(self, metric: str) -> pd.DataFrame:
        """The counts behind `chexpert-f1` or `f1-t`: a row for each run and each finding or type of lesion."""
        runs = [(result.output, result.options.judge) for result in self._by_test_set()]
        return breakdowns.counts(runs, metric, self.paper.protocol)

    def _by_test_set(self) -> list[Rescored]:
        order = list(dict.fromkeys(result.output.test_set for result in self.on()))
        return sorted(self, key=lambda result: order.index(result.output.test_set))

    def heading(self) -> str:
        return f"{count(len(self), 'run')} under {self.paper.protocol}; native scale, not x100"

    def table(self) -> list[list[str]]:
        columns = ["run", "dataset", "label", "protocol", "origin"]
        rows = [
            [*(row[column] for column in columns), as_printed(row["value"], 1, 4), f"{row['n']:,}"]
            for row in self.to_frame().to_dict("records")
        ]
        return [["model", "dataset", "metric", "protocol", "origin", "value", "n"], *rows]

    def remarks(self) -> list[str]:
        return list(self.notices)

    @property
    def settings(self) -> dict[str, Any]:
        """The released form of `options`."""
        return {name: value for name, value in vars(self.options).items() if name != "judge"}


def _fitting(result: Rescored, protocol: str, chosen: list[PrintedMetric]) -> list[PrintedMetric]:
    """A printed metric is scored only on the datasets for which the paper has it."""
    paper, printed = result.paper, result.printed_metrics()
    if chosen:
        metrics = [metric for metric in chosen if metric in printed or metric not in paper.metrics.values()]
    elif protocol == paper.protocol:
        metrics = printed
    else:
        metrics = [m for m in printed if m.name not in tidy.VERDICT_SOURCES and not needs_weights(m.name)]
    if protocol == "simple":  # the recipe has another metric in the place of some
        return [tidy.unprinted(m.simple, m.simple, 1) if m.simple else m for m in metrics]
    return metrics


def _found(name: str, scores: Scores) -> Score | None:
    """The score that was asked for by this name. A bare name means the protocol's own variant, and no other."""
    asked = resolve(name, find_protocol(scores.protocol), scores.run.imported).metric
    if asked.family in JUDGED and f"{asked.name}:stored" in scores:  # with no judge, the file's marks are read
        return scores[f"{asked.name}:stored"]
    return scores.get(f"{asked.name}:{asked.variant}")


def rescore(
    paper: Paper,
    outputs: Outputs,
    *,
    stored_judge: str = "auto",
    judge: "AnyJudge" = None,
    clinical: bool = False,
    weights: Weights | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Rescoring:
    """`stored_judge` says whether stored verdicts came from an LLM judge: `on`, `off`, or `auto` to infer it.

    Metrics that need a model run only with `clinical`. Imported ones always do. A `judge` serves the paper's judged
    metrics, and marks the open answers of the datasets that the paper judged.
    """
    if stored_judge not in _JUDGE_CHOICES:
        raise unknown("judge setting", stored_judge, _JUDGE_CHOICES)
    given = {name: path for name, path in (weights or {}).items() if path}
    options = ScoringOptions(as_flag("clinical", clinical), given, resamples, seed, judge_of(judge))
    return rescore_with(paper, outputs, options, stored_judge)


def rescore_with(paper: Paper, outputs: Outputs, options: ScoringOptions, stored_judge: str = "auto") -> Rescoring:
    results = []
    with ThreadPoolExecutor(1) as other_core:  # one start of Java tokenises for all, while answers are being marked
        tokenising = other_core.submit(prepare_together, list(_light_work(paper, outputs)))
        for output in outputs.found:
            if output.dataset.task != "answers":
                tokenising.result()
            results.append(_rescored(paper, output, options, stored_judge))
    lacking = {
        name: reason
        for result in results
        for name, reason in result.scores.not_computed.items()
        if needs_a_model(name) and not result.output.baseline
    }
    about_judge = options.judge.session.warnings() if options.judge and results else []
    return Rescoring(paper, tuple(results), (*outputs.notices, *not_computed_lines(lacking), *about_judge), options)


def _light_work(paper: Paper, outputs: Outputs) -> Iterator[tuple[Run, Request]]:
    for output in outputs.found:
        protocol = find_protocol(output.dataset.protocol or paper.protocol)
        for metric in paper.metrics_of(output.dataset):
            if metric.name and not needs_a_model(metric.name.partition(":")[0]):
                yield output.run, resolve(metric.name, protocol)


def _rescored(paper: Paper, output: Output, options: ScoringOptions, stored_judge: str) -> Rescored:
    names = [metric.name for metric in paper.metrics_of(output.dataset) if metric.name]
    light = [name for name in names if not needs_a_model(name)]
    has_verdicts = bool(output.run.stored) and "accuracy" in names
    if has_verdicts:
        names.append("accuracy:stored")
    if options.judge and output.dataset.judged:
        names.append("accuracy-judged")
    scores = options.score(output.run, names, output.dataset.protocol or paper.protocol)
    return Rescored(paper, output, scores, has_verdicts and _stored_by_a_judge(scores, stored_judge), options, light)


def needs_weights(name: str) -> bool:
    return is_learned(resolve(name, DEFAULT).metric)


def _is_imported(run: Run, name: str) -> bool:
    return resolve(name, DEFAULT, run.imported).metric.variant == imported.VARIANT


def _stored_by_a_judge(scores: Scores, stored_judge: str) -> bool:
    if stored_judge != "auto":
        return stored_judge == "on"
    return shows_a_judge(scores.run, scores.measurement(scores["accuracy"]).answers or ())
