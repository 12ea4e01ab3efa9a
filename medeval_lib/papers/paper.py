"""A paper as data: its printed cells, and how each column was made."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from statistics import mode
from typing import TYPE_CHECKING, Literal

from medeval_lib.basics.text import name_key
from medeval_lib.basics.wording import capital
from medeval_lib.errors import unknown
from medeval_lib.scoring.scale import factor_name
from medeval_lib.scoring.spellings import typeset

if TYPE_CHECKING:
    import pandas as pd

BASES = ("primary", "secondary")
Task = Literal["answers", "choices", "text", "chat", "description", "grounding", "lesions"]
BaselineKind = Literal["blind", "shuffled", "other-patient", "perfect-copy"]

_RANGE = re.compile(r"([-−]?\d+(?:\.\d+)?)\s*(?:[-–—]|to)\s*(\d+(?:\.\d+)?)")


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
    page: int = 0
    position: int = 0  # of its column, from the left
    row_labels: tuple[str, ...] = ()  # as printed, left to right
    headings: tuple[str, ...] = ()  # as printed, top to bottom
    is_turned: bool = False  # the headings name the model
    test_set: str = ""  # a well-known dataset that a heading, group or caption names
    measure: str = ""  # the metric's full name, where only its neighbours tell: R beside B@4 is ROUGE-L
    is_padded: bool = False  # its last zero only fills the column
    edit: str = ""  # "added", or "was 47.4", if it comes from a user's file of cells

    @property
    def value(self) -> float:
        return float(self.printed)

    @property
    def digits(self) -> str:
        return self.printed[:-1] if self.is_padded else self.printed

    @property
    def decimals(self) -> int:
        return len(self.printed.partition(".")[2])

    @property
    def column(self) -> tuple[str, str]:
        return self.dataset, self.metric

    @property
    def place(self) -> tuple[str, ...]:
        """No two cells of a paper share one."""
        return self.table, self.group, self.model, self.dataset, self.metric

    @property
    def label(self) -> str:
        return f"{self.dataset} {self.metric}".strip()


@dataclass(frozen=True)
class PrintedMetric:
    """What a printed metric is. `name` is ours for it, and is empty if the kit cannot compute it."""

    label: str
    native: str
    scale: float
    note: str = ""
    name: str = ""
    higher_is_better: bool = True
    short: str = ""  # a heading, where the label is too long for one
    simple: str = ""  # the metric that the simple recipe puts in its place
    unknown_scale: str = ""  # what is known of it; `scale` then applies to our values alone
    lacking: str = ""  # what stands in the way of any check

    @property
    def title(self) -> str:
        return self.short or capital(typeset(self.label))

    @property
    def native_range(self) -> tuple[float, float]:
        """`native` as numbers, if it is a range such as 0-1 or −1 to 1. Loading holds it to our metric's range."""
        ends = _RANGE.fullmatch(self.native.strip())
        if ends is None:
            return -math.inf, math.inf
        return float(ends[1].replace("−", "-")), float(ends[2])

    @property
    def highest(self) -> float:
        return self.native_range[1]

    @property
    def printed_as(self) -> str:
        return self.unknown_scale or factor_name(self.scale)

    @property
    def scaling(self) -> str:
        """Its scaling note, without its name."""
        note = f"native {self.native}, printed {self.printed_as}"
        if self.scale == 100 and self.highest > 1:
            return f"{note}, so values above 100 are normal"
        return note


@dataclass(frozen=True)
class Dataset:
    """A test set as the paper used it. `n` is None if its size is unknown."""

    name: str
    task: Task
    n: int | None = None
    size_note: str = ""
    fingerprint: str = ""
    golds: str = ""  # the fingerprint of the golds alone
    sections: str = ""
    judged: bool = False
    folders: list[str] = field(default_factory=list)
    # A catalogued file that names each test item's image, and the values that select the test items.
    gold: str = ""
    training: str = ""  # the name of a catalogued training split
    test_rows: Mapping[str, list[str]] = field(default_factory=dict)
    # Patterns for the fields of its printed cells. Without any, those printed under its name.
    cells: list[Mapping[str, str]] = field(default_factory=list)
    items: Mapping[str, list[str]] = field(default_factory=dict)  # the values that select it from a larger file
    metrics: list[str] = field(default_factory=list)  # printed metrics of which we hold no cell
    # By printed heading: the size of a part of the test set, and the value in the file that marks that part.
    sizes: Mapping[str, int] = field(default_factory=dict)
    rival_sizes: Mapping[str, int] = field(default_factory=dict)  # other sizes that those parts may have had
    subgroups: Mapping[str, str] = field(default_factory=dict)
    protocol: str = ""  # if it is not the paper's
    lacking: str = ""  # what stands in the way of any check
    baselines: list[BaselineKind] = field(default_factory=lambda: ["blind"])

    def holds(self, cell: Cell) -> bool:
        if not self.cells:
            return cell.dataset == self.name
        for patterns in self.cells:
            if all(fnmatchcase(getattr(cell, key), pattern) for key, pattern in patterns.items()):
                return True
        return False

    def size_of(self, cell: Cell) -> int | None:
        return self.sizes.get(cell.metric) or self.sizes.get(cell.dataset) or self.n


@dataclass(frozen=True)
class PrintedTable:
    """`average` names the column that is the plain mean of the others, if there is one."""

    name: str
    title: str
    note: str = ""
    average: str = ""
    average_cause: str = ""  # the likely cause, if its averages do not follow from their parts
    version_of: str = ""
    quotes: list[str] = field(default_factory=list)  # the tables from which it repeats single cells
    # What a cell's `group` is: a section of rows, a task that heads columns, or a variant of one model.
    groups_are: Literal["sections", "columns", "variants", "ignored"] = "sections"
    ranked: Literal["sections", "table"] = "sections"
    unranked: list[str] = field(default_factory=list)
    models_across: bool = False
    checkpoints: Mapping[str, str] = field(default_factory=dict)  # a row's model under its more exact name
    other_datasets: list[str] = field(default_factory=list)  # printed under these names, and declared as no test set

    @property
    def cited(self) -> str:
        """Its name in a sentence. A report numbers its own tables too."""
        return f"the paper's {self.name}" if re.fullmatch(r"(?:Table|Figure) \S+", self.name) else self.title

    @property
    def repeats(self) -> bool:
        return bool(self.version_of or self.quotes)


@dataclass(frozen=True)
class PrintedClaim:
    """A statement that `model` leads the columns under `dataset` by over `gain` points: `against`, or all others."""

    text: str
    table: str
    model: str
    dataset: str
    against: str = ""
    besides: str = ""
    gain: float = 0


@dataclass(frozen=True)
class PublicOutput:
    """Outputs in the catalogue. `other_split` describes the split if it is not the paper's."""

    model: str
    dataset: str
    file: str
    references: str = ""
    other_split: str = ""
    scores: str = ""  # a file of its owner's per-item scores
    authors: str = ""  # how we know that they are the paper's own, which can earn a verdict
    optional: bool = False  # `data=real` does not insist on it


@dataclass(frozen=True)
class Predicting:
    """How the paper asked its models on some of `predict`'s benchmarks. With no `max_tokens`, the task's is used."""

    benchmarks: list[str]
    max_tokens: int = 0
    temperature: float = 0
    max_images: int = 6
    max_side: int = 1024
    slices: int = 11
    frames: int = 16
    tool_turns: int = 0
    tool_rows: list[str] = field(default_factory=list)  # the printed models that get those turns
    caveat: str = ""  # how our way of asking still differs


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
    claims: tuple[PrintedClaim, ...] = ()
    headline: list[str] = field(default_factory=list)  # the metrics that the summary and the paired tests use
    # For tables read from a user's file.
    warnings: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    # For running a model as the paper did.
    predicting: tuple[Predicting, ...] = ()
    prompts: str = ""  # the toolkit whose prompts it used
    weights: Mapping[str, str] = field(default_factory=dict)  # each printed model's name on the hub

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

    def predicting_for(self, benchmark: str) -> Predicting | None:
        return next((settings for settings in self.predicting if benchmark in settings.benchmarks), None)

    def cells_of(self, table: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.table == table]

    def columns(self, table: str) -> list[tuple[str, str]]:
        return list(dict.fromkeys(cell.column for cell in self.cells_of(table)))

    def heading(self, cell: Cell) -> tuple[str, str]:
        """The two headings above a cell. Where groups are tasks, the task takes the dataset's place."""
        is_task = self.tables[cell.table].groups_are == "columns" and cell.group in self.groups
        return (self.groups[cell.group] if is_task else cell.dataset), cell.metric

    def system(self, cell: Cell) -> str:
        """The model, with its variant where the paper trained it in several ways."""
        is_variant = self.tables[cell.table].groups_are == "variants" and cell.group and self.is_own(cell.model)
        return f"{cell.model}, {cell.group}" if is_variant else cell.model

    def dataset_of(self, cell: Cell) -> Dataset | None:
        return self._datasets.get(cell)

    @cached_property
    def _datasets(self) -> dict[Cell, Dataset]:
        return {cell: dataset for dataset in self.datasets.values() for cell in self.cells if dataset.holds(cell)}

    def rivals_in(self, claim: PrintedClaim) -> Iterator[tuple[Cell, list[Cell]]]:
        """Each cell that a claim is about, with the cells that it is said to lead."""
        cells = [cell for cell in self.cells_of(claim.table) if cell.dataset == claim.dataset]
        if claim.against:
            rivals = [cell for cell in cells if cell.model == claim.against]
        else:
            rivals = [cell for cell in cells if not self.is_own(cell.model)]
        for ours in cells:
            if ours.model == claim.model:
                yield ours, [cell for cell in rivals if cell.metric == ours.metric and cell.model != claim.besides]

    @cached_property
    def in_several_tables(self) -> set[tuple[str, str, str]]:
        """Each model, dataset and metric that needs its table's name to be found."""
        tables = defaultdict(set)
        for cell in self.cells:
            if not self.tables[cell.table].repeats:
                tables[cell.model, cell.dataset, cell.metric].add(cell.table)
        return {place for place, names in tables.items() if len(names) > 1}

    def metrics_of(self, dataset: Dataset) -> list[PrintedMetric]:
        printed = {cell.metric for cell, holder in self._datasets.items() if holder is dataset}
        return [metric for label, metric in self.metrics.items() if label in printed or label in dataset.metrics]

    def digits(self, metric: PrintedMetric) -> int:
        """The decimals that the paper usually gives a metric."""
        cells = [cell for cell in self.cells if not cell.edit]
        printed = [cell.decimals for cell in cells if cell.metric == metric.label]
        alike = [cell.decimals for cell in cells if self.metrics[cell.metric].scale == metric.scale]
        return mode(printed or alike or [1 if metric.scale > 1 else 3])

    def find(self, model: str, dataset: str, metric: str, table: str = "") -> Cell | None:
        """The first printed cell for a model, under any spelling of its name, below these two headings."""
        key = self.model_key(model)
        found = (c for c in self.cells if self.heading(c) == (dataset, metric) and table in ("", c.table))
        return next((cell for cell in found if self.model_key(self.system(cell)) == key), None)

    def to_frame(self, related: str = "") -> "pd.DataFrame":
        """The printed cells, one to a row; or those of a `related` paper. `value` is on the printed scale."""
        from medeval_lib.papers.printed_frames import printed_frame

        if not related:
            return printed_frame(self, self.cells, self.name)
        if related not in self.related:
            raise unknown("related paper", related, self.related)
        return printed_frame(self, self.related[related], related)
