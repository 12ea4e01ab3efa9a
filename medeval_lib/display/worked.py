"""Worked examples, small enough to check by hand."""

from collections.abc import Sequence

from medeval_lib.display.table import Column, Entry, Row, Table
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
