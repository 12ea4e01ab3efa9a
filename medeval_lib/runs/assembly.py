"""Build a Run from the chosen columns and the paired rows."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

from medeval_lib.basics.notices import Kind, as_notices
from medeval_lib.basics.text import all_normalised
from medeval_lib.basics.wording import count, some
from medeval_lib.errors import InputError
from medeval_lib.runs import fields, label_files, option_lists, spans
from medeval_lib.runs.clusters import item_clusters
from medeval_lib.runs.items import Items, Side
from medeval_lib.runs.joining import Join, at_rows
from medeval_lib.runs.making import making_of
from medeval_lib.runs.run import Imported, Reading, Run, Texts, as_text, as_texts
from medeval_lib.runs.split_marks import splits

T = TypeVar("T")
# Each file, with every item's row in it. The references file comes first.
Sources = list[tuple[Items, Sequence[int | None]]]


def assemble(ours: Side, theirs: Side, join: Join, cluster_field: str | None = None) -> Run:
    """`ours` holds the predictions and `theirs` the references. Both may have one table."""
    sources: Sources = [(theirs.table, join.referenced)]
    if ours.table is not theirs.table:
        sources.append((ours.table, join.predicted))
    tables = [table for table, _ in reversed(sources)]

    def question_of(table: Items) -> str | None:
        taken = [column for side in (ours, theirs) if side.table is table for column in side.columns]
        return fields.question_column(table, taken)

    def questions_in(table: Items) -> list[str | None] | None:
        column = question_of(table)
        return fields.texts(table, column) if column else None

    replies = _replies(ours)
    golds = _golds(theirs, _interval_replies(ours) or replies)
    references = [golds[row] for row in join.referenced]
    for item, rows in join.further_references.items():
        references[item] += tuple(text for row in rows for text in golds[row])
    clusters, cluster_field = item_clusters(sources, cluster_field)
    gold_columns = theirs.columns if ours.table is theirs.table else []
    verdict = fields.verdict_column(ours.table, ours.columns[0] if ours.columns else "", gold_columns)
    stored = fields.verdicts(ours.table, verdict) if verdict else None
    listed, options_choices = _options(sources, question_of, references)
    sections = zip(fields.section_names(theirs.columns), theirs.columns, strict=False)
    training = [row for name, rows in splits(theirs.table).items() if name.startswith("train") for row in rows]
    imported = _imported_labels(ours, theirs, join)

    has_samples = ours.samples and not ours.is_one_sample
    choices = [
        f"predictions: {some(ours.columns)} in {ours.table.path}",
        f"references: {some(theirs.columns)} in {theirs.table.path}",
        *join.choices,
        *options_choices,
    ]
    if verdict:
        choices.append(f"stored verdicts: {verdict!r}" + (", of each item's first sample" if has_samples else ""))
    if clusters:
        choices.append(f"clusters: {count(len(set(clusters)), 'value')} of {cluster_field!r}")
    choices += [choice for table in tables for choice in table.choices]
    choices += [f"{side}: those in their file" for side in imported]

    warnings = [warning for table in tables for warning in table.warnings]
    warnings += join.warnings
    warnings += _several_right_options(references) if listed else []
    warnings += _decomposed(ours.table, "prediction", replies)
    warnings += _decomposed(theirs.table, "reference", chain.from_iterable(golds))

    samples = [several or ("",) for several in at_rows(ours.samples, join.predicted)] if ours.samples else None
    return Run(
        at_rows(replies, join.predicted),
        references,
        ids=join.ids,
        questions=_from_either(sources, questions_in),
        options=listed,
        clusters=clusters,
        tags=_tags(sources, ours.columns + theirs.columns),
        sections={section: at_rows(theirs.table.columns[column], join.referenced) for section, column in sections},
        stored=at_rows(stored, join.predicted) if stored else None,
        training=[text for row in training for text in golds[row]],
        imported=imported,
        samples=None if ours.is_one_sample else samples,
        reading=Reading(
            files=tuple((str(table.path), table.sha256) for table in tables),
            choices=tuple(dict.fromkeys(choices)),
            warnings=as_notices(Kind.READING, warnings),
            cluster_field=cluster_field,
            prediction_rows=join.predicted,
            unscored_samples=samples if ours.is_one_sample else None,
            making=making_of(ours.table.path, join.ids) if join.ids else None,
        ),
    )


def _replies(ours: Side) -> list[str | None]:
    if not ours.columns:
        return [None] * len(ours.table)
    replies = fields.joined_texts(spans.with_pairs_as_texts(ours.table, ours.columns), ours.columns)
    if all(reply is None for reply in replies):
        raise InputError(f"{ours.table.path}: {ours.columns[0]!r} is null in every item. Use --prediction-field.")
    return replies


def _interval_replies(ours: Side) -> list[str | None]:
    columns = spans.columns_of(ours.table, "prediction")
    return as_texts([cell for column in columns for cell in ours.table.columns[column]])


def _golds(theirs: Side, replies: Sequence[str | None]) -> list[Texts]:
    """Each row's references. The replies tell whether a pair of numbers is one interval or two references."""
    columns = theirs.columns
    table = spans.with_pairs_as_texts(theirs.table, columns, replies)
    if fields.section_names(columns):
        return [(text or "",) for text in fields.joined_texts(table, columns)]
    if len(columns) == 1 and set(map(type, table.columns[columns[0]])) == {str}:
        return [(text,) for text in table.columns[columns[0]]]
    golds = []
    for index, row in enumerate(zip(*(table.columns[column] for column in columns), strict=True)):
        cells: list[Any] = []
        for cell in row:
            cells += cell if isinstance(cell, list) else [cell]
        if fields.is_nested(cells):
            raise InputError(f"{table.where(index)}: a reference is not a text. Join tokens into whole texts.")
        texts = [text for text in map(as_text, cells) if text is not None]
        if not texts:
            raise InputError(
                f"{table.where(index)}: there is no reference under {columns[0]!r}. Add it, or delete the item."
            )
        golds.append(tuple(text for text in texts if text.strip()) or ("",))
    return golds


def _from_either(sources: Sources, column_of: Callable[[Items], Sequence[T] | None]) -> list[T | None] | None:
    """A column from the references file, or failing that from the predictions file."""
    for table, rows in sources:
        values = column_of(table)
        if values and any(values):
            return at_rows(values, rows)
    return None


def _options(
    sources: Sources, question_of: Callable[[Items], str | None], references: list[Texts]
) -> tuple[list[Texts | None] | None, list[str]]:
    """Each item's options, and what to say of where they were found."""
    if listed := _from_either(sources, option_lists.in_columns):
        return listed, []
    for table, rows in sources:
        golds: list[Texts] = [()] * len(table)
        for row, texts in zip(rows, references, strict=True):
            if row is not None:
                golds[row] = texts
        if found := option_lists.in_prompts(table, question_of(table), golds):
            return at_rows(found[0], rows), [f"options: those listed in {found[1]!r}"]
    return None, []


def _several_right_options(references: list[Texts]) -> list[str]:
    number = sum(len(texts) > 1 and all(len(text) == 1 and text.isalpha() for text in texts) for texts in references)
    if not number:
        return []
    return [
        f"{count(number, 'item has', 'items have')} several right options, and any one of them counts as right. "
        "A test that asks for all of them together is not scored by its own rule."
    ]


def _tags(sources: Sources, taken: list[str]) -> dict[str, list[str]]:
    """Every other plain column. Where both files have one, the references file's counts."""
    tags = {}
    for table, rows in reversed(sources):
        for column, values in table.columns.items():
            if column not in taken and not fields.is_nested(values):
                tags[column] = all_normalised(as_texts(at_rows(values, rows)))
    return tags


def _imported_labels(ours: Side, theirs: Side, join: Join) -> dict[str, Imported]:
    imported = {}
    if ours.labels:
        imported[label_files.OF_PREDICTIONS] = ours.labels.take(join.predicted)
    if theirs.labels:
        imported[label_files.OF_REFERENCES] = theirs.labels.take(join.referenced)
    return imported


def _decomposed(table: Items, role: fields.Role, texts: Iterable[str | None]) -> list[str]:
    """Texts stay as written, as the other protocols must give what their originals would."""
    number = sum(not unicodedata.is_normalized("NFC", text) for text in texts if text and not text.isascii())
    if not number:
        return []
    return [
        f"{table.path}: {count(number, f'{role} stores', f'{role}s store')} accents apart from their letters (NFD). "
        "The default protocol joins them; others may not, and then miss words that look equal. Save the file as NFC."
    ]
