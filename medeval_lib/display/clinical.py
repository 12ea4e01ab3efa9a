"""The table of clinical metrics: computed by a model or a labeler, or imported."""

from collections.abc import Sequence
from dataclasses import replace

from medeval_lib.display.printed import scaling_note
from medeval_lib.display.rescored import group_of, in_groups, interval_note, name_entry, number_of, origins
from medeval_lib.display.table import Column, Entry, Row, Table, label, metric_title, scaled
from medeval_lib.metrics.registry import needs_a_model
from medeval_lib.review.rescoring import Rescoring
from medeval_lib.review.scores import Score, not_computed_lines

_UNSCALED = ("radcliq-v0", "radcliq-v1")


def _entry(found: Score, scale: float) -> Entry:
    entry = scaled(found, scale, digits=1 if scale > 1 else 2)
    return replace(entry, text=entry.text + "‡" * (found.variant == "imported"))


def clinical_scores(rescoring: Rescoring, also: Sequence[str] = ()) -> Table:
    """The paper's clinical metrics for each report run, and then those in `also`."""
    paper, name = rescoring.paper, "rescored_clinical"
    printed = [metric for metric in paper.metrics.values() if metric.name and needs_a_model(metric.name)]
    columns = [(metric.name, metric.label, metric.scale) for metric in printed]
    columns += [(metric, metric_title(metric), 1 if metric in _UNSCALED else 100) for metric in also]
    results = in_groups(rescoring.on("text"))
    rows, numbers, everything = [], [], []
    for result in results:
        output, parts = result.output, [result.protocol, result.under(paper.protocol, also)]
        everything += parts
        entries = [name_entry(output)]
        for metric, title, scale in columns:
            found = next(filter(None, (scores.get(metric) for scores in parts)), None)
            entries.append(_entry(found, scale) if found else Entry())
            if found:
                remark = "per-item scores imported" * (found.variant == "imported")
                numbers.append(number_of(name, paper.protocol, output, title, found, scale, remark=remark))
        rows.append(Row(entries, group_of(output), output.is_own))
    heads = [Column(label(metric.label), "The paper's metrics") for metric in printed]
    heads += [Column(metric_title(metric) + " ↓" * (metric in _UNSCALED), "Other metrics") for metric in also]
    lacking = {m: reason for scores in everything for m, reason in scores.not_computed.items() if needs_a_model(m)}
    doubts = (
        w for scores in everything for w in scores.warnings if " approximate: " in w and not w.startswith("cider")
    )
    notes = [
        " ".join([scaling_note(*printed), "The others are ×100 too, except RadCliQ itself.", interval_note(results)]),
        *["‡ Per-report scores were imported, not computed here."]
        * any("‡" in e.text for r in rows for e in r.entries),
        *(f"≈ {doubt}" for doubt in dict.fromkeys(doubts)),
        *not_computed_lines(lacking),
        *["– Not computed. `CLINICAL=1` runs the models."] * (not rescoring.settings["clinical"]),
    ]
    first = Column("Model", numeric=False, detail="note")
    return Table(name, "Clinical metrics", [first, *heads], rows, notes, origins(results), numbers)
