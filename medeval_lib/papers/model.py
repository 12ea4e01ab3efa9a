"""A paper as data: its printed cells, and how each column was made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from medeval_lib.runs.names import name_key

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["table", "group", "model", "dataset", "metric", "printed", "value", "source", "basis"]


@dataclass(frozen=True)
class Cell:
    """One number as it was printed. `basis` is `secondary` if it is known only at second hand."""

    table: str
    group: str
    model: str
    dataset: str
    metric: str
    printed: str
    source: str = ""
    basis: str = "primary"
    n: int | None = None
    # What a user's table shows around the number.
    mark: str = ""  # "bold" or "underline"
    gain: str = ""  # as in 76.6 (+1.2)
    averaged: bool = False  # as in 76.6 ± 0.3
    direction: str = ""  # an arrow in the heading
    block: int = 0  # which part of the table, between horizontal rules

    @property
    def value(self) -> float:
        return float(self.printed)

    @property
    def decimals(self) -> int:
        return len(self.printed.partition(".")[2])

    @property
    def column(self) -> tuple[str, str]:
        return self.dataset, self.metric

    @property
    def label(self) -> str:
        return f"{self.dataset} {self.metric}".strip()


@dataclass(frozen=True)
class PrintedMetric:
    """What a printed metric is. `name` is ours for it, and is empty if the kit cannot compute it."""

    label: str
    native: str
    scale: float
    note: str
    name: str = ""
    higher_is_better: bool = True


@dataclass(frozen=True)
class Dataset:
    """A test set as the paper used it. `n` is None if its size is unknown."""

    name: str
    task: str  # "answers" or "text"
    n: int | None = None
    size_note: str = ""
    fingerprint: str = ""
    sections: str = ""
    judged: bool = False
    folders: list[str] = field(default_factory=list)
    # A catalogued file that names each test item's image, and the values that select the test items.
    gold: str = ""
    training: str = ""  # the name of a catalogued training split
    test_rows: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class PrintedTable:
    """`average` names the column that is the plain mean of the others, if there is one."""

    name: str
    title: str
    note: str = ""
    average: str = ""
    version_of: str = ""


@dataclass(frozen=True)
class PublicOutput:
    """A third party's outputs in the catalogue. `other_split` describes the split if it is not the paper's."""

    model: str
    dataset: str
    file: str
    references: str = ""
    other_split: str = ""
    scores: str = ""  # a file of its owner's per-item scores


@dataclass(frozen=True, repr=False)
class Paper:
    """`related` holds other papers' cells, by paper. `aliases` maps other spellings of a model to one."""

    key: str
    name: str
    citation: str
    protocol: str
    models: list[str]
    cells: tuple[Cell, ...]
    tables: Mapping[str, PrintedTable]
    metrics: Mapping[str, PrintedMetric]
    datasets: Mapping[str, Dataset]
    groups: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    related: Mapping[str, tuple[Cell, ...]] = field(default_factory=dict)
    outputs: tuple[PublicOutput, ...] = ()
    judge: str = ""
    # For tables read from a user's file.
    warnings: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()

    def __repr__(self) -> str:
        return f"{self.name} ({self.citation}): {len(self.cells)} printed cells in {', '.join(self.tables)}"

    def model_key(self, model: str) -> str:
        """The same key for all spellings of one model."""
        return self._aliases.get(name_key(model), name_key(model))

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {name_key(spelling): name_key(model) for spelling, model in self.aliases.items()}

    def is_own(self, model: str) -> bool:
        return self.model_key(model) in map(self.model_key, self.models)

    def cells_of(self, table: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.table == table]

    def columns(self, table: str) -> list[tuple[str, str]]:
        return list(dict.fromkeys(cell.column for cell in self.cells_of(table)))

    def find(self, model: str, dataset: str, metric: str) -> Cell | None:
        """The first printed cell for a model, under any spelling of its name."""
        key = self.model_key(model)
        return next((c for c in self.cells if c.column == (dataset, metric) and self.model_key(c.model) == key), None)

    def to_frame(self) -> "pd.DataFrame":
        """The printed cells, one to a row."""
        import pandas as pd

        return pd.DataFrame([vars(cell) | {"value": cell.value} for cell in self.cells], columns=_COLUMNS)
