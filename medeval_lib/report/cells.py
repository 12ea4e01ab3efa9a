"""cells.csv: a row for each number, written from the tidy frame, whoever drew the tables and figures."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from medeval_lib.papers.agreement import Agreement
from medeval_lib.report.provenance import Record, records
from medeval_lib.scoring.scale import as_printed
from medeval_lib.scoring.spellings import metric_title
from medeval_lib.scoring.verdict_words import VerdictWord
from medeval_lib.tables.escaping import for_csv

AGREEMENT_COLUMNS = ("agreement", "caveat", "run_value", "run_ci_low", "run_ci_high", "run_n")
COLUMNS = [
    *("table", "group", "model", "dataset", "metric", "origin", "basis", "value", "scale", "verdict"),
    *("signature", "source", "missing", "n", "ci_low", "ci_high", "note"),
    *AGREEMENT_COLUMNS,
]
_NOT_SHOWN = "rescored"  # the `table` of a score that stands in none
_DIGITS, _INTERVAL_DIGITS = 7, 6
_MEASURED = ("origin", "value", "ci_low", "ci_high", "n")


def cells_csv(
    printed: pd.DataFrame,
    scores: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, pd.DataFrame],
) -> str:
    """The paper's `printed` cells, then each table's numbers under its name, then every other score once.

    `tables` and `figures` hold, by name, the rows that each was made from.
    """
    lines = [_printed(cell["table"], cell) for cell in records(printed)]
    own_paper = set(printed["paper"]) if len(printed) else set()
    true_scores = {_identity(score): score for score in records(scores)}
    written: set[Sequence[object]] = set()
    for in_table, shown in ((True, tables), (False, figures), (False, {_NOT_SHOWN: scores})):
        for name, made_from in shown.items():
            for row in _numbers(made_from, true_scores):
                if row.get("paper") not in own_paper and (in_table or _identity(row) not in written):
                    written.add(_identity(row))
                    lines.append(_printed(name, row) if row["origin"] == "printed" else _computed(name, row))
    distinct = dict.fromkeys(tuple(line.get(column, "") for column in COLUMNS) for line in lines[len(printed) :])
    paper_lines = ([line.get(column, "") for column in COLUMNS] for line in lines[: len(printed)])
    return for_csv([COLUMNS, *paper_lines, *distinct])


def agreement_columns(found: Agreement) -> dict[str, str]:
    texts = [found.word, "; ".join(found.caveats), "", "", "", ""]
    if found.value is not None and found.interval:
        ends = [as_printed(end, 1, _INTERVAL_DIGITS) for end in found.interval]
        texts[2:] = [as_printed(found.value, 1, _DIGITS), *ends, str(found.n)]
    return dict(zip(AGREEMENT_COLUMNS, texts, strict=True))


def _identity(row: Record) -> tuple[object, ...]:
    return tuple(row.get(column) for column in ("test_set", "run", "model", "dataset", "metric", "signature"))


def _numbers(made_from: pd.DataFrame, true_scores: Mapping[tuple[object, ...], Record]) -> Iterator[Record]:
    """A notebook may have scaled or rounded its copy of a score, so the score itself is looked up."""
    for row in records(made_from):
        if true := true_scores.get(_identity(row)):
            yield row | {column: true[column] for column in _MEASURED if column in true}
        elif _is_number(row):
            yield row


def _is_number(row: Record) -> bool:
    if row.get("origin") == "printed":
        return "printed" in row
    return {"origin", "value", "signature"} <= row.keys()


def _place(table: str, row: Record) -> dict[str, str]:
    return {
        "table": table,
        "group": row.get("group") or row.get("protocol", ""),
        "metric": row.get("label") or metric_title(row.get("metric", "")),
        "scale": f"{row['scale']:g}" if "scale" in row else "",
        **{column: row.get(column, "") for column in ("model", "dataset", "origin", "signature", "source", "note")},
    }


def _printed(table: str, row: Record) -> dict[str, str]:
    """A row without a verdict is quoted from another paper, and so is second-hand here."""
    line = _place(table, row) | {"value": row["printed"], "metric": row.get("label") or row["metric"]}
    if "verdict" not in row:
        return line | {"basis": "secondary", "verdict": VerdictWord.NOT_CHECKED, "missing": "the model's outputs"}
    line |= {column: row.get(column, "") for column in AGREEMENT_COLUMNS}
    return line | {"basis": row.get("basis", "primary"), "verdict": row["verdict"], "missing": row.get("missing", "")}


def _computed(table: str, row: Record) -> dict[str, str]:
    scale = row.get("scale", 1)
    line = _place(table, row | {"scale": scale}) | {"basis": "primary", "n": str(int(row["n"])) if "n" in row else ""}
    line["value"] = as_printed(row["value"], scale, int(row.get("stored_digits", _DIGITS)))
    return line | {end: as_printed(row[end], scale, _INTERVAL_DIGITS) for end in ("ci_low", "ci_high") if end in row}
