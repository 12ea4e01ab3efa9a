"""One system's outputs on one dataset, joined to their references."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from medeval_lib.basics.text import is_empty, whole_characters
from medeval_lib.basics.wording import count, some, some_ids
from medeval_lib.errors import InputError
from medeval_lib.runs import limits
from medeval_lib.runs.making import Making

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Texts = tuple[str, ...]

FLAGS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_ONLY_TEXT = frozenset([str])


@dataclass(frozen=True)
class Reading:
    """How a run was read from its files."""

    files: tuple[tuple[str, str], ...] = ()  # path and SHA-256
    choices: Texts = ()
    warnings: Texts = ()  # each is a Notice
    cluster_field: str = "cluster"
    prediction_rows: Sequence[int | None] = field(default=(), repr=False)  # where each item stood in its file
    is_vouched_for: bool = False  # a baseline that we made, or a catalogued file: it cannot have been misread
    unscored_samples: Sequence[Texts] | None = field(default=None, repr=False)  # all, where the user named only one
    making: Making | None = field(default=None, repr=False)  # if `medeval predict` made it


@dataclass(frozen=True)
class Imported:
    """A score or a set of labels for each item, made by another tool. `source` enters the signature."""

    source: str
    values: tuple[Any, ...]
    replaces_text: bool = False  # the file held labels and no reports

    def take(self, rows: Iterable[int | None]) -> "Imported":
        return replace(self, values=tuple(None if row is None else self.values[row] for row in rows))


@dataclass(frozen=True, init=False, repr=False)
class Run:
    """Predictions and references, with one entry per item in every column.

    A prediction of None is missing: it stays in the run and scores as wrong. An item's reference is a
    text or a list of texts. Items that share a cluster (a patient or an image) are resampled together.
    `tags` holds columns to group by, `sections` the parts that report references were joined from,
    `stored` the verdicts found in the file, `training` the references of the training split, and `imported`
    the scores and labels that other tools gave. Where a question was asked several times, `samples` holds all its
    replies, and the prediction is the first of them.
    """

    predictions: tuple[str | None, ...]
    references: tuple[Texts, ...]
    ids: Texts
    questions: Texts
    options: tuple[Texts, ...]
    clusters: Texts | None
    tags: Mapping[str, Texts]
    sections: Mapping[str, Texts]
    stored: tuple[bool | None, ...] | None
    training: Texts
    imported: Mapping[str, Imported]
    reading: Reading
    samples: tuple[Texts, ...] | None

    def __init__(
        self,
        predictions: Iterable[Any],
        references: Iterable[Any],
        *,
        ids: Iterable[Any] | None = None,
        questions: Iterable[Any] | None = None,
        options: Iterable[Any] | None = None,
        clusters: Iterable[Any] | None = None,
        tags: Mapping[str, Iterable[Any]] | None = None,
        sections: Mapping[str, Iterable[Any]] | None = None,
        stored: Iterable[bool | None] | None = None,
        training: Iterable[str] = (),
        imported: Mapping[str, Imported] | None = None,
        reading: Reading | None = None,
        samples: Iterable[Any] | None = None,
    ) -> None:
        replies = tuple(as_texts(_listed("predictions", predictions)))
        n = len(replies)
        if not n:
            raise InputError("A run needs at least one prediction.")

        def column(name: str, values: Iterable[Any]) -> list[Any]:
            listed = _listed(name, values)
            if len(listed) != n:
                raise InputError(
                    f"There are {count(n, 'prediction')} but {len(listed):,} {name}. Give one for each item."
                )
            return listed

        def texts(name: str, values: Iterable[Any]) -> Texts:
            return tuple([text or "" for text in as_texts(column(name, values))])

        # The class is frozen, so its fields cannot be assigned in the usual way.
        vars(self).update(
            predictions=replies,
            references=tuple([_several(value) or ("",) for value in column("references", references)]),
            ids=texts("ids", range(1, n + 1) if ids is None else ids),
            questions=("",) * n if questions is None else texts("questions", questions),
            options=((),) * n if options is None else tuple(map(as_options, column("options", options))),
            clusters=None if clusters is None else texts("clusters", clusters),
            tags={name: texts(name, values) for name, values in (tags or {}).items()},
            sections={name: texts(name, values) for name, values in (sections or {}).items()},
            stored=None if stored is None else tuple(map(_as_flag, column("stored verdicts", stored))),
            training=tuple(training),
            imported=dict(imported or {}),
            reading=reading or Reading(),
            samples=None if samples is None else tuple(map(_several, column("samples", samples))),
        )
        limits.check_texts("prediction", list(map(len, self.replies)))
        limits.check_texts("reference", [max(map(len, several)) for several in self.references])
        limits.check_texts("question", list(map(len, self.questions)))
        if len(set(self.ids)) < n:
            repeated = [name for name, times in Counter(self.ids).items() if times > 1]
            raise InputError(f"Duplicate ids: {some_ids(repeated)}. Pass a patient or image id as `clusters`.")

    def __len__(self) -> int:
        return len(self.predictions)

    def __repr__(self) -> str:
        head = f"Run of {count(len(self), 'item')} ({self.missing} missing, {self.empty} empty)"
        return "\n  ".join([head, *self.reading.choices, *self.reading.warnings])

    def to_frame(self) -> "pd.DataFrame":
        """A row for each item: its id, question, first reference, prediction, cluster and tags."""
        import pandas as pd

        columns: dict[str, Sequence[str | None]] = {"id": self.ids}
        if any(self.questions):
            columns["question"] = self.questions
        columns |= {"reference": [texts[0] for texts in self.references], "prediction": self.predictions}
        if self.clusters:
            columns["cluster"] = self.clusters
        columns |= {name: values for name, values in self.tags.items() if name not in columns}
        return pd.DataFrame({name: list(map(whole_characters, values)) for name, values in columns.items()})

    def take(self, indices: Sequence[int]) -> "Run":
        """A run of these items only."""

        def picked(column: Sequence[T]) -> list[T]:
            return [column[index] for index in indices]

        return Run(
            picked(self.predictions),
            picked(self.references),
            ids=picked(self.ids),
            questions=picked(self.questions),
            options=picked(self.options),
            clusters=picked(self.clusters) if self.clusters else None,
            tags={name: picked(values) for name, values in self.tags.items()},
            sections={name: picked(values) for name, values in self.sections.items()},
            stored=picked(self.stored) if self.stored else None,
            training=self.training,
            imported={name: column.take(indices) for name, column in self.imported.items()},
            reading=replace(self.reading, prediction_rows=(), unscored_samples=None),
            samples=picked(self.samples) if self.samples else None,
        )

    @property
    def has_texts(self) -> bool:
        """False if a side came as labels alone."""
        return not any(column.replaces_text for column in self.imported.values())

    @cached_property
    def replies(self) -> Texts:
        """The predictions, with a missing one as the empty text."""
        return tuple(prediction or "" for prediction in self.predictions)

    @cached_property
    def has_ids(self) -> bool:
        """False if the items are only numbered from 1."""
        return any(name != str(number) for number, name in enumerate(self.ids, 1))

    @property
    def missing(self) -> int:
        return self.predictions.count(None)

    @cached_property
    def empty(self) -> int:
        """How many predictions are present but hold no letter or digit."""
        return sum(map(is_empty, self.replies)) - self.missing

    @cached_property
    def distinct(self) -> int:
        """How many different outputs the system gave."""
        return len({reply.strip() for reply in self.replies} - {""})


def as_text(value: Any) -> str | None:
    """A cell as text. Only a real null is missing: `None` and `N/A` written as words are answers."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return str(int(value) if value.is_integer() else value)
    if isinstance(value, list | tuple) and len(value) <= 1:
        return as_text(value[0]) if value else None
    if isinstance(value, list | tuple | dict | set | bytes):
        raise InputError(f"Expected one text but found {some([value])}. Pass whole texts.")
    return None if type(value).__name__ == "NAType" else str(value)


def as_texts(values: list[Any]) -> list[str | None]:
    kinds = set(map(type, values))
    if kinds <= {str, type(None)}:
        return values
    return list(map(str if kinds <= {int, bool} else as_text, values))


def as_options(value: Any) -> Texts:
    """Options as they were stored; those keyed by letter become `A. text`."""
    if _is_filled_texts(value):
        return tuple(value)
    if isinstance(value, Mapping):
        return tuple(f"{key}. {text}" for key, option in value.items() if (text := as_text(option)))
    options = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(options, list | tuple):
        return _several(options)
    texts = [as_text(option) or "" for option in options]  # a gap keeps the later letters in place
    while texts and not texts[-1]:
        texts.pop()
    return tuple(texts)


def _as_flag(value: Any) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    text = (as_text(value) or "").strip().lower()
    if text and text not in FLAGS:
        raise InputError(f"A stored verdict must be true or false, not {value!r}.")
    return FLAGS.get(text)


def _several(value: Any) -> Texts:
    if _is_filled_texts(value):
        return tuple(value)
    if isinstance(value, str):
        return (value,) if value else ()
    values = value if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    return tuple(text for text in map(as_text, values) if text is not None)


def _is_filled_texts(value: Any) -> bool:
    """The usual case, which needs no conversion."""
    return type(value) in (tuple, list) and _ONLY_TEXT.issuperset(map(type, value)) and all(value)


def _listed(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable) or hasattr(values, "columns"):
        raise InputError(f"`{name}` must be a list with one entry per item, not a {type(values).__name__}.")
    return list(values.tolist() if hasattr(values, "tolist") else values)
