"""The outputs to score beside a paper, each with whose it is and whether it is on the paper's test set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from medeval_lib.basics.wording import count
from medeval_lib.papers.paper import Dataset
from medeval_lib.runs.run import Run
from medeval_lib.tables.shown import Shown

if TYPE_CHECKING:
    import pandas as pd

Owner = Literal["public", "authors", "sample", "user"]

FACTS = [
    "model",
    "dataset",
    "origin",
    "run",
    "test_set",
    "task",
    "owner",
    "baseline",
    "items",
    "distinct",
    "remark",
    "source",
    "note",
]
_OWNERS = {"sample": "invented", "authors": "the authors' own"}


@dataclass(frozen=True)
class Output:
    """`mismatch` says why the run is not on the paper's test set, and is empty if it is."""

    model: str
    dataset: Dataset
    run: Run
    owner: Owner
    source: str
    mismatch: str
    credit: str = ""
    baseline: bool = False
    note: str = ""
    ceiling: bool = False  # a baseline that copies the references
    is_drawn: bool = False  # at random
    is_fair_sample: bool = False  # not the whole test set, but a random sample of it, or nearly all

    @property
    def can_check(self) -> bool:
        """Whether it may earn a printed cell a verdict. A third party's run of the same model may not."""
        return self.owner in ("user", "authors") and not self.baseline

    @property
    def is_own(self) -> bool:
        return self.owner == "user" and not self.baseline

    @property
    def origin(self) -> str:
        if self.owner == "sample":
            return "sample"
        return "baseline" if self.baseline else "recomputed"

    @property
    def name(self) -> str:
        """A user may have run the same model as a third party."""
        return f"{self.model} (yours)" if self.is_own else self.model

    @property
    def test_set(self) -> str:
        """The heading that it stands under, with the runs that it can be compared with."""
        name = self.dataset.name
        if self.is_fair_sample:
            return f"{name}: {'a random ' if self.is_drawn else ''}{len(self.run):,} of {self.dataset.n:,} test items"
        if self.mismatch:
            return f"{name}: not comparable ({self.mismatch})"
        if self.dataset.fingerprint:
            return f"{name}: the paper's {len(self.run):,} test items"
        return f"{name}: as many items as the paper"

    @property
    def is_comparable(self) -> bool:
        return self.is_fair_sample or not self.mismatch

    @property
    def remark(self) -> str:
        """What a reader should know beside its name."""
        remarks = ["baseline" if self.baseline else _OWNERS.get(self.owner, "")]
        if self.is_own and not self.is_fair_sample and len(self.run) < (self.dataset.n or 0):
            remarks.append("partial")
        if self.run.missing:
            remarks.append(f"{self.run.missing:,} missing")
        if self.run.empty:
            remarks.append(f"{self.run.empty:,} empty")
        return "; ".join(filter(None, remarks))

    def facts(self) -> dict[str, Any]:
        """The columns that every frame of outputs has. Within a test set, `run` tells them apart."""
        return {
            "model": self.model,
            "dataset": self.dataset.name,
            "origin": self.origin,
            "run": self.name,
            "test_set": self.test_set,
            "task": self.dataset.task,
            "owner": self.owner,
            "baseline": self.baseline,
            "items": len(self.run),
            "distinct": self.run.distinct,
            "remark": self.remark,
            "source": self.source,
            "note": self.note if self.is_comparable else f"not comparable: {self.mismatch}",
        }


@dataclass(frozen=True, repr=False)
class Outputs(Shown):
    """`notices` says what was looked for and is not here."""

    found: tuple[Output, ...] = ()
    notices: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def run_of(self, model: str, dataset: str = "") -> Run | None:
        return next((o.run for o in self.found if o.model == model and dataset in ("", o.dataset.name)), None)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each run. `credit` names its owner and licence, or its file."""
        import pandas as pd

        rows = [output.facts() | {"credit": output.credit or output.source} for output in self.found]
        return pd.DataFrame(rows, columns=[*FACTS, "credit"])

    def heading(self) -> str:
        return count(len(self.found), "run")

    def table(self) -> list[list[str]]:
        rows = [[o.model, o.dataset.name, f"{len(o.run):,}", o.origin, o.mismatch] for o in self.found]
        return [["model", "dataset", "items", "origin", "not comparable because"], *rows]

    def remarks(self) -> list[str]:
        return list(self.notices)


def __getattr__(name: str) -> Any:
    from importlib import import_module

    homes = {"public_outputs": "public_outputs", "own_outputs": "own_outputs", "is_known_dataset": "dataset_items"}
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(f"medeval_lib.papers.{homes[name]}"), name)
