"""Worked examples, small enough to check by hand."""

from collections.abc import Mapping, Sequence

from medeval_lib.display.table import Column, Entry, Row, Table, computed_number, file_name, metric_title, scaled
from medeval_lib.metrics.measuring import job_for
from medeval_lib.metrics.metric import Tools
from medeval_lib.metrics.protocols import find_protocol
from medeval_lib.metrics.registry import resolve
from medeval_lib.review.scoring import score
from medeval_lib.runs.run import Run


def worked_answers(run: Run, protocols: Sequence[str]) -> Table:
    """Each reply's verdict under each protocol."""
    verdicts = [score(run, "accuracy", protocol, resamples=0).items()["verdict"] for protocol in protocols]
    rows = [
        Row([Entry(golds[0]), Entry(reply), *(Entry(verdict, verdict) for verdict in said)])
        for golds, reply, *said in zip(run.references, run.replies, *verdicts, strict=True)
    ]
    columns = [Column(text, numeric=False) for text in ("Gold", "Reply", *protocols)]
    return Table("worked_answers", "Invented replies under each protocol", columns, rows, exported=False)


def worked_score(run: Run, metric: str, protocols: Sequence[str]) -> Table:
    """One metric under each protocol, on its native scale and ×100."""
    rows = []
    for protocol in protocols:
        result = score(run, metric, protocol, resamples=0)[metric]
        rows.append(
            Row([Entry(protocol), Entry(result.name), Entry(f"{result.value:.3f}"), Entry(f"{result.value * 100:.1f}")])
        )
    columns = [Column("Protocol", numeric=False), Column("Variant", numeric=False), Column("Native"), Column("×100")]
    return Table(f"worked_{metric}", "An invented pair under each protocol", columns, rows, exported=False)


def worked_items(
    title: str, run: Run, scores: Mapping[str, tuple[str, str]], texts: Mapping[str, Sequence[str]] | None = None
) -> Table:
    """Each item's own values, and the run's. `scores` maps headings to a metric and a protocol, `texts` to columns."""
    texts = texts or {"Gold": [golds[0] for golds in run.references], "Reply": run.replies}
    results = [score(run, metric, protocol, resamples=0) for metric, protocol in scores.values()]
    names = [metric for metric, _ in scores.values()]
    totals = [result[name] for result, name in zip(results, names, strict=True)]
    values = [result.items()[total.metric] for result, total in zip(results, totals, strict=True)]

    def number(value: float) -> Entry:
        return Entry(f"{value:.3f}".rstrip("0").rstrip(".")) if value == value else Entry()

    rows = [
        Row([*(Entry(column[item]) for column in texts.values()), *(number(column[item]) for column in values)])
        for item in range(len(run))
    ]
    last = [Entry("Whole run"), *[Entry("")] * (len(texts) - 1), *(number(total.value) for total in totals)]
    columns = [*(Column(heading, numeric=False) for heading in texts), *map(Column, scores)]
    rows += [Row(last, highlight=True)] * (len(run) > 1)
    return Table(f"worked_{file_name(title)}", title, columns, rows, ["Values are native."], exported=False)


def worked_tokens(title: str, run: Run, metric: str, protocols: Sequence[str]) -> Table:
    """The words that each protocol sees in each pair of texts, and the score that follows."""
    rows = []
    for item in range(len(run)):
        pair = run.take([item])
        for protocol in protocols:
            job = job_for(pair, resolve(metric, find_protocol(protocol)), {}, Tools())
            sides = (job.texts.references[0][0], job.texts.predictions[0])
            seen = [Entry(" · ".join(job.split(text)) or "(nothing)") for text in sides]
            value = score(pair, metric, protocol, resamples=0)[metric].value
            rows.append(Row([Entry(protocol), *seen, Entry(f"{value:.3f}")], run.ids[item] * run.has_ids))
    columns = [
        Column(text, numeric=False) for text in ("Protocol", "Words of the reference", "Words of the prediction")
    ]
    return Table(f"worked_{file_name(title)}", title, [*columns, Column(metric_title(metric))], rows, exported=False)


def stepwise(title: str, model: str, steps: Mapping[str, Run], metrics: Sequence[str], protocol: str) -> Table:
    """A real run's scores after each of several changes to its text."""
    rows, numbers = [], []
    for step, run in steps.items():
        found = score(run, metrics, protocol, resamples=0)
        rows.append(Row([Entry(step), *(scaled(found[name], 1, digits=3) for name in metrics)]))
        numbers += [
            computed_number(
                (f"steps_{protocol}", step, model, "", metric_title(name)), "recomputed", found[name], 1, "", ""
            )
            for name in metrics
        ]
    columns = [Column("Step", numeric=False), *(Column(metric_title(name)) for name in metrics)]
    note = f"Each step is added to those above it. The scorer is always `{protocol}`, and values are native."
    return Table(f"steps_{protocol}", title, columns, rows, [note], ["recomputed"], numbers)
