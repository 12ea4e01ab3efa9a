"""Tables of outputs that were scored here."""

from collections.abc import Sequence
from itertools import zip_longest

from medeval_lib.display.printed import scaling_note
from medeval_lib.display.table import Column, Entry, Number, Row, Table, computed_number, label, scaled, text_table
from medeval_lib.errors import count, shorten
from medeval_lib.papers.model import Cell, Paper
from medeval_lib.review.outputs import Output
from medeval_lib.review.rescoring import Rescored, Rescoring
from medeval_lib.review.scores import Score
from medeval_lib.review.scoring import score
from medeval_lib.runs import mimic

_OWNERS = {"user": "your run", "sample": "invented", "authors": "the authors' own"}
_WITHHELD = "Not quoted, as this looks like MIMIC data. QUOTE_MIMIC=1 shows it."


def group_of(output: Output) -> str:
    if output.mismatch:
        return f"{output.dataset.name}: not comparable ({output.mismatch})"
    size = f"the paper's {len(output.run):,} test items" if output.dataset.fingerprint else "as many items as the paper"
    return f"{output.dataset.name}: {size}"


def printed_beside(paper: Paper, output: Output, metric: str, part: str = "") -> Cell | None:
    """The same model's printed value, on the whole test set or on the part with this heading."""
    key, dataset = paper.model_key(output.model), output.dataset
    cells = (c for c in paper.cells if c.metric == metric and paper.dataset_of(c) is dataset and not output.mismatch)
    cells = (c for c in cells if c.dataset == part or not (part or c.dataset in dataset.subgroups))
    return next((cell for cell in cells if paper.model_key(paper.system(cell)) == key), None)


def in_groups(results: Sequence[Rescored]) -> list[Rescored]:
    groups = list(dict.fromkeys(group_of(result.output) for result in results))
    return sorted(results, key=lambda result: groups.index(group_of(result.output)))


def origins(results: Sequence[Rescored]) -> list[str]:
    return list(dict.fromkeys(result.output.origin for result in results))


def number_of(
    table: str, group: str, output: Output, metric: str, score: Score, scale: float, *, part: str = "", remark: str = ""
) -> Number:
    """An output's score as a row of cells.csv. `part` names a subgroup of its dataset."""
    place = (table, group, output.model, f"{output.dataset.name}: {part}" if part else output.dataset.name, metric)
    notes = (f"not comparable: {output.mismatch}" if output.mismatch else output.note, remark)
    return computed_number(place, output.origin, score, scale, output.source, "; ".join(filter(None, notes)))


def _entry(
    paper: Paper, table: str, group: str, result: Rescored, metric: str, score: Score | None, numbers: list[Number]
) -> Entry:
    """A score as shown, recorded in `numbers`."""
    if score is None:
        return Entry()
    scale = paper.metrics[metric].scale
    numbers.append(number_of(table, group, result.output, metric, score, scale))
    return scaled(score, scale)


def name_entry(output: Output) -> Entry:
    run = output.run
    notes = [
        "baseline" if output.baseline else _OWNERS.get(output.owner, ""),
        "partial" * (output.is_own and len(run) < (output.dataset.n or 0)),
        f"{run.missing:,} missing" * bool(run.missing),
        f"{run.empty:,} empty" * bool(run.empty),
    ]
    return Entry(output.model, detail="; ".join(filter(None, notes)))


def interval_note(results: Sequence[Rescored]) -> str:
    if not any(score.ci for result in results for score in result.protocol):
        return ""
    clustered = dict.fromkeys(result.output.dataset.name for result in results if result.output.run.clusters)
    by_image = f", resampled by image or patient where known ({', '.join(clustered)})" if clustered else ""
    return f"Small figures are 95% bootstrap intervals{by_image}."


def accuracies(rescoring: Rescoring) -> Table:
    """Accuracy under the paper's rules, under `default` and as stored, beside the printed value."""
    paper, results, name = rescoring.paper, in_groups(rescoring.on("answers")), "rescored_vqa"
    judges = dict.fromkeys(result.live.judge for result in results if result.live)
    numbers: list[Number] = []
    rows = []
    for result in results:
        careful = result.default["accuracy"]
        sides = {paper.protocol: result.protocol["accuracy"], "default": careful, "stored": result.stored}
        sides |= {"judged": result.live} if judges else {}
        printed = printed_beside(paper, result.output, "accuracy")
        entries = [
            name_entry(result.output),
            Entry(f"{careful.n:,}"),
            *(_entry(paper, name, group, result, "accuracy", found, numbers) for group, found in sides.items()),
            Entry(f"{careful.unparsed:,}"),
            Entry(f"{result.output.run.distinct:,}"),
            Entry(printed.printed, detail=printed.model) if printed else Entry(),
        ]
        rows.append(Row(entries, group_of(result.output), result.output.is_own))
    columns = [
        Column("Model", numeric=False, detail="note"),
        Column("n"),
        *(Column(side, "Accuracy, by our rules") for side in (paper.protocol, "default")),
        Column("Stored verdicts"),
        *(Column(f"Judged by {judge}") for judge in judges),
        Column("Unparsed"),
        Column("Distinct replies"),
        Column("Printed", detail="row"),
    ]
    notes = [
        f"{scaling_note(paper.metrics['accuracy'])} {interval_note(results)}",
        "Stored verdicts are the file's own `correct` flags, from its owner's grader or judge. Unparsed replies "
        "are those that `default` cannot read; they count as wrong. A third party's run stands beside the "
        "printed value and earns it no verdict, as its prompt and grader differ.",
    ]
    shown = origins(results) + ["printed"] * any(row.entries[-1] != Entry() for row in rows)
    return Table(name, "Answers rescored", columns, rows, notes, shown, numbers)


def reports(rescoring: Rescoring) -> Table:
    """The paper's text metrics under its protocol and under `default`."""
    paper, results, name = rescoring.paper, in_groups(rescoring.on("text")), "rescored_reports"
    metrics = [m for m in paper.metrics.values() if m.name and any(m.name in result.default for result in results)]
    numbers: list[Number] = []
    rows = []
    for result in results:
        entries = [
            name_entry(result.output),
            Entry(f"{len(result.output.run):,}"),
            Entry(f"{result.output.run.distinct:,}"),
        ]
        for scores in (result.protocol, result.default):
            for metric in metrics:
                found = scores.get(metric.name)
                entries.append(_entry(paper, name, scores.protocol, result, metric.label, found, numbers))
        rows.append(Row(entries, group_of(result.output), result.output.is_own))
    columns = [Column("Model", numeric=False, detail="note"), Column("n"), Column("Distinct reports")]
    columns += [Column(label(metric.label), paper.protocol) for metric in metrics]
    columns += [Column(label(metric.label) + "-D" * (metric.name == "cider"), "default") for metric in metrics]
    marked = dict.fromkeys(
        w for result in results for w in result.protocol.warnings if w.startswith("cider is approximate")
    )
    notes = [
        " ".join([scaling_note(*metrics), interval_note(results)]),
        "A group's baselines are scored against the references of its first row.",
        *(f"≈ {warning.replace('--weights cider=FILE', 'the parameter `cider_frequencies`')}" for warning in marked),
    ]
    return Table(name, "Reports rescored", columns, rows, notes, origins(results), numbers)


def disagreements(
    rescoring: Rescoring, examples: int = 2, *, models: Sequence[str] = (), quote_mimic: bool = False
) -> Table:
    """Replies that one protocol marks right and the other does not: a few of each run, in both directions."""
    protocol = rescoring.paper.protocol
    rows = []
    results = [result for result in in_groups(rescoring.on("answers")) if not result.output.baseline]
    results = [r for r in results if not models or r.output.model in models or r.output.owner in _OWNERS]
    withheld = [
        result for result in results if result.output.is_own and not quote_mimic and mimic.in_run(result.output.run)
    ]
    for result in results:
        sides = (result.protocol, result.default)
        theirs, ours = (
            (s if "accuracy" in s else score(s.run, "accuracy", s.protocol, resamples=0)).items() for s in sides
        )
        directions = [
            theirs.index[theirs["accuracy"] < ours["accuracy"]],
            theirs.index[theirs["accuracy"] > ours["accuracy"]],
        ]
        group = (
            f"{result.output.model} on {result.output.dataset.name}: {len(directions[0]):,} right only under default, "
            f"{len(directions[1]):,} right only under {protocol}"
        )
        alternating = [index for pair in zip_longest(*directions) for index in pair if index is not None]
        run = result.output.run
        if any(result is other for other in withheld):
            rows.append(Row([Entry(_WITHHELD), *[Entry()] * 4], group))
            continue
        for index in alternating[: max(examples, 0)]:
            question = shorten(run.questions[index].split("\n")[0], 90)
            entries = [
                Entry(question),
                Entry(shorten(run.references[index][0], 40)),
                Entry(_excerpt(run.replies[index])),
            ]
            for items in (theirs, ours):
                verdict, read = str(items.at[index, "verdict"]), items.at[index, "extracted"]
                entries.append(
                    Entry(
                        verdict,
                        verdict,
                        f"read “{shorten(read, 24).replace(' ', chr(0xA0))}”" if isinstance(read, str) else "",
                    )
                )
            rows.append(Row(entries, group))
    columns = [Column(text, numeric=False) for text in ("Question", "Gold", "Reply", protocol, "default")]
    notes = ["The first disagreements of each run, from both directions in turn. ↵ is a line break; … marks a cut."]
    return Table(
        "disagreements",
        "Replies on which the protocols disagree",
        columns,
        rows,
        notes,
        origins(results),
        exported=False,
    )


def _excerpt(reply: str) -> str:
    text = reply.replace("\n", "↵") or "(empty)"
    return text if len(text) <= 130 else f"{text[:50].rsplit(' ', 1)[0]} … {text[-60:].split(' ', 1)[-1]}"


def warnings(rescoring: Rescoring) -> Table:
    """What reading and scoring a user's own runs warned of."""
    rows = [
        [f"{result.output.model} on {result.output.dataset.name}", " ".join(dict.fromkeys(said))]
        for result in rescoring
        if result.output.is_own and (said := [*result.protocol.warnings, *result.protocol.remarks()])
    ]
    return text_table("warnings", "Warnings about your runs", ["Run", "Warnings"], rows, exported=False)


def sources(rescoring: Rescoring) -> Table:
    """Whose outputs were scored, and on what terms."""
    rows = [
        [output.model, f"{output.dataset.name}, {count(len(output.run), 'item')}", output.credit or output.source]
        for output in (result.output for result in rescoring if not result.output.baseline)
    ]
    notes = ["manifest.json holds the SHA-256 of each file, and cells.csv the signature of each score."]
    return text_table(
        "sources", "The outputs that were scored", ["Model", "Data", "Owner and licence"], rows, notes=notes
    )
