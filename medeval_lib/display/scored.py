"""Any of a paper's metrics on any of its outputs: under its protocol, and as another protocol moves them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from medeval_lib.display.printed import scaling_note, title_of
from medeval_lib.display.rescored import (
    group_of,
    in_groups,
    interval_note,
    name_entry,
    number_of,
    origins,
    printed_beside,
)
from medeval_lib.display.table import Column, Entry, Number, Row, Table, scaled
from medeval_lib.papers.model import Paper, PrintedMetric
from medeval_lib.review.rescoring import Rescored, Rescoring, needs_weights
from medeval_lib.review.scores import Score, Scores, not_computed_lines

# Printed labels, or {heading: our name} for what the paper does not print, on its headline metric's scale.
Metrics = Sequence[str] | Mapping[str, str]


@dataclass
class _Sheet:
    """What a table gathers as its entries are made."""

    paper: Paper
    name: str
    numbers: list[Number] = field(default_factory=list)
    used: list[Scores] = field(default_factory=list)

    def scores(self, result: Rescored, protocol: str, names: Sequence[str]) -> dict[str, Score | None]:
        parts = [result.protocol] if protocol == self.paper.protocol else []
        wanted = [name for name in names if not any(name in part or name in part.not_computed for part in parts)]
        parts.append(result.under(protocol, wanted))
        self.used += [] if result.output.baseline else parts
        return {name: next((part[name] for part in parts if name in part), None) for name in names}

    def entry(
        self, result: Rescored, protocol: str, metric: PrintedMetric, score: Score | None, part: str = ""
    ) -> Entry:
        if score is None:
            return Entry()
        number = number_of(self.name, protocol, result.output, metric.label, score, metric.scale, part=part)
        self.numbers += [number] * (number not in self.numbers)
        entry = scaled(score, metric.scale, digits=self.paper.digits(metric))
        lost = f"{score.unparsed:,} left out" if score.judge and score.unparsed else ""
        return replace(entry, detail="; ".join(filter(None, (entry.detail, lost))))

    def notes(self, metrics: Iterable[PrintedMetric]) -> list[str]:
        names = {name.partition(":")[0] for metric in metrics for name in (metric.name, metric.simple)}
        lacking = {name: why for scores in self.used for name, why in scores.not_computed.items() if name in names}
        doubts = {
            f"≈ Approximate: {warning.partition(' approximate: ')[2]}": None
            for scores in self.used
            for warning in scores.warnings
            if " approximate: " in warning and names & set(warning.replace(",", "").split())
        }
        return [*doubts, *not_computed_lines(lacking)]


def _results(rescoring: Rescoring, kinds: Sequence[str], baselines: bool) -> list[Rescored]:
    return [result for result in in_groups(rescoring.on(*kinds)) if baselines or not result.output.baseline]


def _chosen(paper: Paper, results: Sequence[Rescored], metrics: Metrics) -> list[PrintedMetric]:
    if isinstance(metrics, Mapping):
        factor = paper.metrics[paper.headline[0]].scale
        return [
            paper.metrics.get(label) or PrintedMetric(label, "", factor, name=name, short=label)
            for label, name in metrics.items()
        ]
    printed = (metric.label for result in results for metric in paper.metrics_of(result.output.dataset) if metric.name)
    return [paper.metrics[label] for label in metrics or dict.fromkeys(printed)]


def _scale_note(metrics: Sequence[PrintedMetric]) -> str:
    said = scaling_note(*(metric for metric in metrics if metric.native))
    for metric in (metric for metric in metrics if metric.unknown_scale):
        said += f" Our {title_of(metric)} is native."
    if others := {metric.scale for metric in metrics if not metric.native}:
        said += f" {'The others' if said else 'Values'} are {'native' if others == {1} else f'×{max(others):g}'}."
    return said.strip()


def scores(
    rescoring: Rescoring, name: str, title: str, *kinds: str, metrics: Metrics = (), baselines: bool = True
) -> Table:
    """The outputs for some tasks or datasets under the paper's protocol, each above its model's printed row."""
    paper, results = rescoring.paper, _results(rescoring, kinds, baselines)
    chosen, sheet = _chosen(paper, results, metrics), _Sheet(paper, name)
    parts = [*dict.fromkeys(part for result in results for part in result.output.dataset.subgroups), ""]
    places = [(metric, part) for metric in chosen for part in parts]
    rows, shown, by_others = [], origins(results), False
    for result in results:
        output = result.output
        fitting = [metric for metric in chosen if metrics or metric in paper.metrics_of(output.dataset)]
        found = sheet.scores(result, paper.protocol, [metric.name for metric in fitting])
        entries = [
            sheet.entry(result, paper.protocol, m, result.score_of(m.name, part) if part else found[m.name], part)
            if m in fitting
            else Entry()
            for m, part in places
        ]
        if output.baseline and set(entries) == {Entry()}:
            continue
        rows.append(
            Row([name_entry(output), Entry(f"{len(output.run):,}"), *entries], group_of(output), output.can_check)
        )
        printed = [printed_beside(paper, output, metric.label, part) for metric, part in places]
        if model := next((paper.system(cell) for cell in printed if cell), None):
            entries = [Entry(cell.printed) if cell else Entry() for cell in printed]
            rows.append(Row([Entry(model, detail="as printed"), Entry(), *entries], group_of(output)))
            shown, by_others = list(dict.fromkeys([*shown, "printed"])), by_others or not output.can_check
    columns = [Column("Model", numeric=False, detail="note"), Column("n")]
    columns += [Column(part or "Overall", title_of(m)) if parts[1:] else Column(title_of(m)) for m, part in places]
    idle = [title_of(metric) for metric in chosen if needs_weights(metric.name) and not rescoring.settings["clinical"]]
    notes = [
        f"Protocol `{paper.protocol}`. {_scale_note(chosen)} {interval_note(results)}".strip(),
        *sheet.notes(chosen),
        *[f"– {', '.join(idle)}: not computed, as the models were switched off; see the parameters."] * bool(idle),
    ]
    if by_others:
        notes.append("A third party's run stands beside a printed row and earns it no verdict, as its set-up differs.")
    return Table(name, title, columns, rows, notes, shown, sheet.numbers)


def shift(
    rescoring: Rescoring, name: str, title: str, *kinds: str, to: str, metrics: Metrics = (), baselines: bool = False
) -> Table:
    """How each score moves when the same outputs are scored under the protocol `to`, in place of the paper's."""
    paper, results = rescoring.paper, _results(rescoring, kinds, baselines)
    chosen = [metric for metric in _chosen(paper, results, metrics) if metrics or not needs_weights(metric.name)]
    sheet, rows = _Sheet(paper, name), []
    others = [_in_its_place(metric) if to == "simple" else metric for metric in chosen]
    for result in results:
        before = sheet.scores(result, paper.protocol, [metric.name for metric in chosen])
        after = sheet.scores(
            result, to, [other.name for m, other in zip(chosen, others, strict=True) if before[m.name]]
        )
        entries = [name_entry(result.output)]
        for metric, other in zip(chosen, others, strict=True):
            old, new = before[metric.name], after.get(other.name)
            ends = sheet.entry(result, paper.protocol, metric, old), sheet.entry(result, to, other, new)
            change = f"{(new.value - old.value) * metric.scale:+.{paper.digits(metric)}f}" if old and new else ""
            change = f"to the {other.label}" if other is not metric else change if change.strip("+-0.") else "same"
            entries.append(Entry(f"{ends[0].text} → {ends[1].text}", detail=change * bool(new)) if old else Entry())
        rows.append(Row(entries, group_of(result.output), result.output.can_check))
    columns = [Column("Model", numeric=False, detail="note"), *(Column(title_of(m), detail="change") for m in chosen)]
    notes = [f"Each cell goes from `{paper.protocol}` to `{to}`, on the same outputs. {_scale_note(chosen)}"]
    return Table(name, title, columns, rows, notes + sheet.notes(chosen), origins(results), sheet.numbers)


def _in_its_place(metric: PrintedMetric) -> PrintedMetric:
    return PrintedMetric(metric.simple, "", 1, name=metric.simple) if metric.simple else metric
