"""Score a run: measure each metric, then add intervals, subgroups and warnings."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medeval_lib.basics.arrays import Bools
from medeval_lib.basics.notices import Kind, Notice, as_notices
from medeval_lib.basics.text import is_empty
from medeval_lib.errors import InputError, NotComputed, unknown
from medeval_lib.metrics.metric import Tools
from medeval_lib.metrics.overlap.sharing import Shared
from medeval_lib.protocols.by_name import find_protocol
from medeval_lib.protocols.protocol import JUDGED, Protocol
from medeval_lib.runs.run import Run
from medeval_lib.scoring import oracles
from medeval_lib.scoring.cautions import gap_warnings, metric_warnings, run_warnings
from medeval_lib.scoring.doubts.doubting import doubts
from medeval_lib.scoring.intervals import cluster_codes, intervals, unit
from medeval_lib.scoring.measuring import Measurement, measure
from medeval_lib.scoring.registry import GREEN_ERRORS, family_of, resolve
from medeval_lib.scoring.result import Score, Scores
from medeval_lib.scoring.small_samples import small_sample_warnings
from medeval_lib.scoring.subgroups import Subgroup, subgroups
from medeval_lib.scoring.suitable import suitable
from medeval_lib.version import __version__

if TYPE_CHECKING:
    from medeval_lib.judges.judge import AnyJudge, Judge

Weights = Mapping[str, str | PathLike[str]]

_WITH_WEIGHTS = ("cider", "bertscore", "chexbert", "radgraph", "ratescore", "ratescore-encoder")
_WEIGHTS_OF = {"radgraph-f1": "radgraph", "radgraph-xl": "radgraph", "rate": "ratescore"} | dict.fromkeys(
    ("semb", "chexbert-f1", "chexbert-precision", "chexbert-recall"), "chexbert"
)


def score(
    run: Run,
    metrics: str | Iterable[str] | None = None,
    protocol: str = "default",
    *,
    by: str | Sequence[str] | None = None,
    weights: Weights | None = None,
    judge: "AnyJudge" = None,
    resamples: int = 1000,
    seed: int = 0,
    verify: bool = False,
) -> Scores:
    """Score a run, with a 95% interval for each metric (none if `resamples` is 0).

    The protocol picks each metric's variant, and `name:variant` overrides it. With no `metrics`, the
    light ones that suit the data are used. `by` adds scores for each value of a column. `weights` maps
    a metric to its file, such as {"semb": "chexbert.pth"}. `judge` is a model for the judged metrics.
    `verify` also runs the original tools.
    """
    require_run(run)
    check_resampling(resamples, seed)
    convention = find_protocol(protocol)
    groups = subgroups(run, [by] if isinstance(by, str) else by or (), convention)
    measured, not_computed = measure_all(run, metrics, protocol, tools_of(weights, judge))
    measured += _green_errors(measured, convention)
    if not by and any(m.metric.name == "relative-score" for m in measured):  # its papers print it by these
        groups = subgroups(run, [name for name in ("type", "domain") if name in run.tags], convention)
    clusters = cluster_codes(run)
    blank = np.array([is_empty(reply) for reply in run.replies]) if run.empty + run.missing else None
    drawn_by = f"-by-{unit(run)}" if resamples else ""

    def with_intervals(parts: Sequence[Measurement]) -> tuple[Score, ...]:
        found = intervals(parts, clusters, resamples, seed)
        pairs = zip(parts, found, strict=True)
        return tuple(_as_score(m, ci.interval, blank, f"ci:{ci.method}{drawn_by}") for m, ci in pairs)

    warnings = [*run_warnings(run), *metric_warnings(measured), *gap_warnings(not_computed)]
    warnings += _unused(measured, not_computed, weights, judge)
    by_group = {}
    for name, group in groups.items():
        parts, notices = _within(name, group, measured)
        by_group[name] = parts
        warnings += notices
    warnings += small_sample_warnings(run, measured, clusters, resamples, groups=by_group)
    warnings += doubts(run, convention, [m.metric.name for m in measured], {group.column for group in groups.values()})
    return Scores(
        run=run,
        protocol=protocol.lower(),
        scores=with_intervals(measured),
        not_computed=not_computed,
        warnings=tuple(dict.fromkeys(warnings)),
        by={name: group.column for name, group in groups.items()},
        groups={name: with_intervals(parts) for name, parts in by_group.items()},
        verification=tuple(map(oracles.verify, measured)) if verify else (),
        _measured=tuple(measured),
    )


def _green_errors(measured: Sequence[Measurement], protocol: Protocol) -> list[Measurement]:
    """GREEN's six counts of errors come with it, as they cost no further call."""
    green = next((m for m in measured if m.metric.name == "green" and m.metric.family == "green"), None)
    if green is None:
        return []
    variant, job = green.remarks.settings["replies"], green.job
    lacking = [name for name in GREEN_ERRORS if all(m.metric.name != name for m in measured)]
    parts = []
    for name in lacking:
        with suppress(NotComputed):  # every report is empty
            parts.append(measure(job.run, resolve(f"{name}:{variant}", protocol), job.memo, job.tools))
    return parts


def _as_score(m: Measurement, interval: tuple[float, float] | None, blank: Bools | None, resampling: str) -> Score:
    return Score(
        metric=m.metric.name,
        variant=m.metric.variant,
        value=m.value,
        ci=interval,
        n=int(m.counted.sum()),
        empty=0 if blank is None else int((blank & m.counted).sum()),
        unparsed=None if m.unparsed is None else int(m.unparsed.sum()),
        approximate=bool(m.remarks.approximate),
        native_range=m.metric.native_range,
        higher_is_better=m.metric.higher_is_better,
        signature=f"{m.signature}|{resampling}|medeval:{__version__}",
        settings=m.remarks.settings,
        caveats=m.remarks.approximate,
        sample_bias=m.remarks.sample_bias,
    )


def _within(name: str, group: Subgroup, measured: Sequence[Measurement]) -> tuple[list[Measurement], list[Notice]]:
    """The measurements that have a value in a group, and what to say of the group."""
    parts, notices = [], list(as_notices(Kind.METHOD, group.remarks.warnings))
    for whole in measured:
        if not (whole.counted & group.items).any():
            continue
        part = replace(whole.within(group.items), remarks=whole.remarks + group.remarks)
        if np.isnan(part.value):
            text = f"{part.metric.name} has no value for the group {name!r}, whose mean is not clearly positive."
            notices.append(Notice(Kind.METHOD, text))
        else:
            parts.append(part)
    return parts, notices


def _unused(
    measured: Sequence[Measurement], not_computed: Iterable[str], weights: Weights | None, judge: "AnyJudge"
) -> tuple[Notice, ...]:
    """Warnings about what the user gave and no metric needed."""
    warnings = []
    names = [*(m.metric.name for m in measured), *not_computed]
    if judge and not any(family_of(name) in JUDGED for name in names):
        warnings.append("The judge was not asked. Name a metric that uses one, such as accuracy-judged or green.")
    if "cider" in weight_files(weights) and not any(m.metric.variant == "plain" for m in measured):
        warnings.append("The document-frequency file was not used: only cider:plain takes one.")
    return as_notices(Kind.UNUSED, warnings)


def measure_all(
    run: Run, metrics: str | Iterable[str] | None, protocol: str, tools: Tools, shared: Shared | None = None
) -> tuple[list[Measurement], dict[str, str]]:
    """The measurements, and for each metric that has none the reason."""
    convention = find_protocol(protocol)
    asked = [metrics] if isinstance(metrics, str) else list(() if metrics is None else metrics)
    resolved = (
        resolve(name, convention, run.imported) for name in asked or suitable(run, convention, judged=bool(tools.judge))
    )
    requests = {(request.metric.name, request.metric.variant): request for request in resolved}
    memo: dict[Hashable, Any] = {Shared: shared or Shared()}
    measured, not_computed = [], {}
    for request in requests.values():
        try:
            measured.append(measure(run, request, memo, tools))
        except NotComputed as error:
            # A subset that nobody asked for, and that the run lacks, is not worth a mention.
            if asked or not request.metric.name.endswith(("-open", "-closed")):
                not_computed[request.metric.name] = str(error)
    return measured, not_computed


def require_run(run: object) -> None:
    if not isinstance(run, Run):
        raise InputError(f"Expected a Run, not a {type(run).__name__}. Make one with read(path) or Run(...).")


def tools_of(weights: Weights | None, judge: "AnyJudge" = None) -> Tools:
    return Tools(weight_files(weights), judge_of(judge))


def judge_of(judge: "AnyJudge") -> "Judge | None":
    """The judges' room is loaded only for those who name one."""
    if not judge:
        return None
    from medeval_lib.judges.judge import as_judge

    return as_judge(judge)


def weight_files(weights: Weights | None) -> dict[str, Path]:
    """The paths by model. A metric's name stands for the model that it uses."""
    files = {}
    for spelt, path in (weights or {}).items():
        name = spelt.lower().partition(":")[0].replace("_", "-")
        model = _WEIGHTS_OF.get(name, name)
        if model not in _WITH_WEIGHTS:
            raise unknown("metric with weights", spelt, _WITH_WEIGHTS)
        files[model] = Path(path).expanduser()
    return files


def check_resampling(resamples: int, seed: int) -> None:
    whole = all(isinstance(number, Integral) for number in (seed, resamples))
    if not whole or seed < 0 or not 0 <= resamples <= 1_000_000:
        raise InputError("The seed must be 0 or more, and the number of resamples from 0 to 1,000,000.")
