"""Compare systems on the same items: paired bootstrap intervals and a randomisation test."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medeval_lib.basics.notices import Kind, Notice, about
from medeval_lib.basics.progress import progress
from medeval_lib.errors import InputError
from medeval_lib.metrics.metric import STORED, WORDING, Metric, Tools
from medeval_lib.metrics.overlap.sharing import Shared
from medeval_lib.protocols.by_name import find_protocol
from medeval_lib.protocols.protocol import JUDGED
from medeval_lib.runs.run import Run
from medeval_lib.scoring import intervals
from medeval_lib.scoring.cautions import gap_warnings, metric_warnings, run_warnings
from medeval_lib.scoring.doubts.doubting import doubts
from medeval_lib.scoring.measuring import Measurement, prepare_together
from medeval_lib.scoring.pairing import on_same_items
from medeval_lib.scoring.randomisation import holm, p_values
from medeval_lib.scoring.registry import resolve
from medeval_lib.scoring.result import not_computed_lines
from medeval_lib.scoring.score import (
    Weights,
    check_resampling,
    measure_all,
    require_run,
    tools_of,
)
from medeval_lib.scoring.small_samples import small_sample_warnings
from medeval_lib.scoring.suitable import suitable
from medeval_lib.tables.shown import Shown

if TYPE_CHECKING:
    import pandas as pd

    from medeval_lib.judges.judge import AnyJudge

Measured = tuple[list[Measurement], dict[str, str]]  # and for each metric that has no value, the reason


@dataclass(frozen=True)
class Comparison:
    """`difference` is a minus b. `p` is two-sided, after Holm's correction over this metric's pairs."""

    a: str
    b: str
    metric: str
    variant: str
    value_a: float
    value_b: float
    difference: float
    ci: tuple[float, float] | None
    p: float
    p_uncorrected: float
    signature: str
    higher_is_better: bool = True


@dataclass(frozen=True, repr=False)
class Comparisons(Shown):
    comparisons: tuple[Comparison, ...]
    protocol: str
    n: int
    clusters: int
    not_computed: Mapping[str, str]
    warnings: tuple[str, ...]
    files: tuple[tuple[str, str], ...]  # path and SHA-256 of each input

    def to_dict(self) -> dict[str, Any]:
        """What `medeval compare --json` prints."""
        return {
            "comparisons": [asdict(c) | {"ci": c.ci and list(c.ci)} for c in self.comparisons],
            "protocol": self.protocol,
            "n": self.n,
            "clusters": self.clusters,
            "warnings": list(self.warnings),
            "not_computed": [{"metric": name, "reason": reason} for name, reason in self.not_computed.items()],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(asdict, self.comparisons))

    def heading(self) -> str:
        clusters = f" in {self.clusters:,} clusters" if self.clusters < self.n else ""
        return f"Protocol {self.protocol}; n = {self.n:,}{clusters}; differences are a - b on the native scale"

    def table(self) -> list[list[str]]:
        rows = [["metric", "a", "b", "value a", "value b", "difference", "95% interval", "p"]]
        for c in self.comparisons:
            interval = f"{c.ci[0]:+.4f} to {c.ci[1]:+.4f}" if c.ci else ""
            rows.append(
                [
                    f"{c.metric}:{c.variant}",
                    c.a,
                    c.b,
                    f"{c.value_a:.4f}",
                    f"{c.value_b:.4f}",
                    f"{c.difference:+.4f}",
                    interval,
                    shown_p(c.p),
                ]
            )
        return rows

    def remarks(self) -> list[str]:
        remarks = []
        if len({(c.a, c.b) for c in self.comparisons}) > 1:
            remarks.append("p has Holm's correction over the pairs of each metric. The intervals have no correction.")
        if lower := ", ".join(dict.fromkeys(c.metric for c in self.comparisons if not c.higher_is_better)):
            remarks.append(f"Lower is better for {lower}.")
        return [*remarks, *not_computed_lines(self.not_computed)]


def shown_p(p: float) -> str:
    return f"{p:.4f}" if p >= 0.00005 else "<0.0001"


def compare(
    *runs: Run,
    metrics: str | Iterable[str] | None = None,
    protocol: str = "default",
    names: Sequence[str] | None = None,
    against_first: bool = False,
    weights: Weights | None = None,
    judge: "AnyJudge" = None,
    resamples: int = 1000,
    trials: int = 10_000,
    seed: int = 0,
) -> Comparisons:
    """Compare every pair of runs, or with `against_first` the first with each of the others."""
    if len(runs) < 2:
        raise InputError("A comparison needs at least two runs.")
    for run in runs:
        require_run(run)
    check_resampling(resamples, seed)
    if not 0 < trials <= 1_000_000:
        raise InputError("The number of trials must be from 1 to 1,000,000.")
    labels = _labels(runs, names)
    paired = on_same_items(runs, labels)
    asked = [metrics] if isinstance(metrics, str) else list(metrics or ())
    tools = tools_of(weights, judge)
    usual = suitable(paired[0], find_protocol(protocol), judged=bool(tools.judge))
    chosen = asked or [name for name in usual if name.partition(":")[2] != STORED]
    results = _measure_each(paired, chosen, protocol, tools)
    by_metric = _common_metrics(results)
    clustered = next((run for run in paired if run.clusters), paired[0])
    clusters = intervals.cluster_codes(clustered)
    testing = f"test:randomisation-{trials}-holm|seed:{seed}|by:{intervals.unit(clustered)}"
    can_reject = 1 / (trials + 1) <= intervals.ALPHA

    pairs = [(a, b) for a, b in combinations(range(len(runs)), 2) if a == 0 or not against_first]
    tests = [(measured[a], measured[b]) for measured in by_metric.values() for a, b in pairs]
    uncorrected = iter(p_values(tests, clusters, trials, seed))
    comparisons = []
    for metric, measured in by_metric.items():
        values = [m.value for m in measured]
        draws = intervals.resampled_values(measured, clusters, resamples, seed) if resamples and clusters.any() else []
        raw = list(islice(uncorrected, len(pairs)))
        for (a, b), p, corrected in zip(pairs, raw, holm(raw), strict=True):
            estimate = intervals.Estimate(None, f"paired-bootstrap-{resamples}")
            if draws:
                may_be_zero = can_reject and p > intervals.ALPHA
                estimate = intervals.of_difference(
                    measured[a], measured[b], draws[a] - draws[b], clusters, may_be_zero=may_be_zero
                )
            comparisons.append(
                Comparison(
                    a=labels[a],
                    b=labels[b],
                    metric=metric.name,
                    variant=metric.variant,
                    value_a=values[a],
                    value_b=values[b],
                    difference=values[a] - values[b],
                    ci=estimate.interval,
                    p=corrected,
                    p_uncorrected=p,
                    signature=f"{measured[a].signature}|ci:{estimate.method}|{testing}",
                    higher_is_better=metric.higher_is_better,
                )
            )

    warnings = _unlike_graders(by_metric)
    for label, run, (measured, _) in zip(labels, paired, results, strict=True):
        doubted = doubts(run, find_protocol(protocol), [m.metric.name for m in measured])
        warnings += about(label, [*run_warnings(run), *metric_warnings(measured), *doubted])
    not_computed = _not_compared(results, by_metric, were_asked=bool(asked))
    warnings += gap_warnings(not_computed)
    firsts = [measured[0] for measured in by_metric.values()]
    warnings += small_sample_warnings(clustered, firsts, clusters, resamples, tested=True)
    return Comparisons(
        comparisons=tuple(comparisons),
        protocol=protocol.lower(),
        n=len(clusters),
        clusters=int(clusters.max()) + 1,
        not_computed=not_computed,
        warnings=tuple(warnings),
        files=tuple(file for run in runs for file in run.reading.files),
    )


def _measure_each(runs: Sequence[Run], metrics: Sequence[str], protocol: str, tools: Tools) -> list[Measured]:
    """The runs have the same references, so what is worked out from those is shared."""
    prepare_together((run, resolve(name, find_protocol(protocol), run.imported)) for run in runs for name in metrics)
    shared, results = Shared(), []
    with progress("Systems", len(runs)) as bar:
        for run in runs:
            results.append(measure_all(run, metrics, protocol, tools, shared))
            bar.update()
    return results


def _common_metrics(results: Sequence[Measured]) -> dict[Metric, list[Measurement]]:
    """Each run's measurement, for the metrics that every run has."""
    by_run = [{m.metric: m for m in measured} for measured, _ in results]
    common = {}
    for metric in by_run[0]:
        if not all(metric in found for found in by_run):
            continue
        measured = [found[metric] for found in by_run]
        usable = np.logical_and.reduce([m.counted for m in measured])
        if metric.family in JUDGED and usable.any():  # an item that the judge failed on is left out for every system
            measured = [m.within(usable) for m in measured]
        common[metric] = measured
    return common


def _unlike_graders(by_metric: Mapping[Metric, Sequence[Measurement]]) -> list[str]:
    return [
        Notice(Kind.METHOD, f"{metric.name}: the runs have different {what}, which alone can make a difference.")
        for metric, measured in by_metric.items()
        for setting, what in (("labeler", "labelers"), (WORDING, "prompts for the judge"))
        if len({m.remarks.settings.get(setting) for m in measured}) > 1
    ]


def _not_compared(results: Sequence[Measured], common: Container[Metric], *, were_asked: bool) -> dict[str, str]:
    """Why each metric that some run lacks was left out."""
    mixed = "It was imported for some runs and computed for others. Attach scores to every run, or name a variant."
    reasons = {m.metric.name: mixed for measured, _ in results for m in measured if m.metric not in common}
    for _, not_computed in results:
        reasons |= not_computed
    return {name: reason for name, reason in reasons.items() if were_asked or not name.endswith(("-open", "-closed"))}


def _labels(runs: Sequence[Run], names: Sequence[str] | None) -> list[str]:
    """The names given, or else the shortest ends of the files' paths that tell them apart."""
    if names is not None:
        if len(names) != len(runs):
            raise InputError(f"There are {len(runs)} runs but {len(names)} names.")
        return list(names)
    paths = [
        Path(run.reading.files[0][0]).parts if run.reading.files else (f"run {i}",) for i, run in enumerate(runs, 1)
    ]
    depth = next(
        (d for d in range(2, max(map(len, paths))) if len({path[-d:] for path in paths}) == len(set(paths))), 0
    )
    labels = [str(Path(*path[-depth:])) for path in paths]
    return [label if label not in labels[:index] else f"{label} ({index + 1})" for index, label in enumerate(labels)]
