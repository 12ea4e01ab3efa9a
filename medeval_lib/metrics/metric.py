"""What a metric is: a description, per-item statistics, and their reduction to one value."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from medeval_lib.basics.arrays import Bools, Floats
from medeval_lib.errors import NotComputed
from medeval_lib.metrics.overlap.ngrams import Corpus, Pair
from medeval_lib.metrics.overlap.sharing import Shared
from medeval_lib.metrics.tokens import WHITESPACE, Tokeniser
from medeval_lib.runs.run import Run, Texts

if TYPE_CHECKING:
    from medeval_lib.judges.judge import Judge

T = TypeVar("T")

# Values of settings that later steps act on.
STORED = "stored"  # as a variant or a judge: the verdicts or marks come from the file
NO_JUDGE = "off"
WORDING = "wording"  # the setting that names the toolkit whose own prompt a judge was given
STAND_IN = "stand-in"  # weights that nobody has confirmed to be the published ones


@dataclass(frozen=True)
class Remarks:
    """What a step wants known about its result."""

    settings: Mapping[str, str] = field(default_factory=dict)  # these enter the signature
    warnings: Texts = ()
    approximate: Texts = ()  # why the value is not the named metric's exact one
    sample_bias: Texts = ()  # why the value on a random sample is no fair estimate of the whole set's

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(
            {**self.settings, **other.settings},
            self.warnings + other.warnings,
            self.approximate + other.approximate,
            self.sample_bias + other.sample_bias,
        )

    def about(self, part: str) -> "Remarks":
        """The same remarks, as those of one part of a composite."""
        return replace(self, settings={f"{part}.{key}": value for key, value in self.settings.items()})


@dataclass(frozen=True)
class Prepared:
    """A run's texts after a protocol's preparation. `counted` marks the items that enter the score."""

    predictions: Texts
    references: tuple[Texts, ...]
    remarks: Remarks = Remarks()
    counted: Bools | None = None

    def flat(self) -> list[str]:
        return [*self.predictions, *(text for texts in self.references for text in texts)]


@dataclass(frozen=True)
class Preparation:
    name: str
    apply: Callable[[Run], Prepared]
    stage: int = 0  # above 0 if it is slow to start; `check` then tries it only if the earlier stages fail
    # If it runs the PTB tokeniser: the texts that it gives to it. One start of Java can then serve many runs.
    for_ptb: Callable[[Run], Prepared] | None = None


@dataclass(frozen=True)
class Answer:
    """What was read from a reply. `extracted` is None if the reply is unparsed."""

    kind: str
    extracted: str | None
    correct: bool

    @property
    def verdict(self) -> str:
        return "correct" if self.correct else "unparsed" if self.extracted is None else "wrong"


@dataclass(frozen=True)
class Statistics:
    """A row for each item. Rows are summed, over the run or a resample of it, and then reduced."""

    rows: Floats
    remarks: Remarks = Remarks()
    counted: Bools | None = None
    answers: tuple[Answer, ...] | None = None
    unparsed: Bools | None = None  # the items that a judge gave nothing usable for
    details: Mapping[str, Sequence[str]] = field(default_factory=dict)  # more columns for the table of items


@dataclass(frozen=True)
class Tools:
    """What the user named: weights by model, and a judge. Without `download`, a model or a reply must be at hand."""

    weights: Mapping[str, Path] = field(default_factory=dict)
    judge: "Judge | None" = None
    download: bool = True


@dataclass(frozen=True)
class Job:
    """The input to one metric. Jobs on one run share `memo`, so that no step is done twice."""

    run: Run
    preparation: Preparation
    tokeniser: Tokeniser | None
    tools: Tools
    memo: dict[Hashable, Any]

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            try:
                self.memo[key] = compute()
            except NotComputed as error:  # a failure can be slow too, such as a download that times out
                self.memo[key] = error
        if isinstance(self.memo[key], NotComputed):
            raise self.memo[key]
        result: T = self.memo[key]
        return result

    @property
    def texts(self) -> Prepared:
        return self.once(self.preparation.name, lambda: self.preparation.apply(self.run))

    @property
    def split(self) -> Callable[[str], list[str]]:
        return (self.tokeniser or WHITESPACE).split

    @property
    def shared(self) -> Shared:
        """To share work among runs, put the same one in each run's memo."""
        return self.once(Shared, Shared)

    @property
    def pairs(self) -> list[Pair]:
        pairs = zip(self.texts.predictions, self.texts.references, strict=True)
        return self.once(("pairs", self.preparation.name), lambda: list(pairs))

    @property
    def corpus(self) -> Corpus:
        return self.shared.corpus(self.pairs, self.tokeniser or WHITESPACE)

    def once_per_corpus(self, name: Hashable, compute: Callable[[Corpus], T]) -> T:
        """What `compute` gives for the corpus, unless some preparation has already given the very same texts."""
        known = self.once(("results", self.preparation.name), lambda: self.shared.results(tuple(self.pairs)))
        if (name, self.tokeniser) not in known:
            known[name, self.tokeniser] = compute(self.corpus)
        result: T = known[name, self.tokeniser]
        return result

    def once_per_pair(self, name: Hashable, compute: Callable[[list[Pair]], Sequence[T]]) -> list[T]:
        """A result for each item. `compute` is given only the pairs that no preparation has given before."""
        return self.shared.once_each((name, self.tokeniser), self.pairs, compute)


def for_mean(values: Floats | Bools) -> Floats:
    """Rows that `mean` reduces to the mean of these values."""
    return np.column_stack([values, np.ones(len(values))])


def mean(sums: Floats) -> Floats:
    return sums[..., 0] / sums[..., 1]


@dataclass(frozen=True)
class Metric:
    """`tokeniser` is the one that the original tool uses; a protocol may name another.

    `reduce` maps summed rows of shape (..., columns) to values of shape (...).
    """

    name: str
    variant: str
    family: str
    summary: str
    statistics: Callable[[Job], Statistics]
    reduce: Callable[[Floats], Floats] = mean
    tokeniser: Tokeniser | None = WHITESPACE
    native_range: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    languages: str = "any"
    needs: str = ""
    takes_all_samples: bool = False  # otherwise it is given one sample at a time, and the mean is taken
