"""The field's test sets, and the sizes of their rival splits."""

import csv
from dataclasses import dataclass
from functools import cache

from medeval_lib.papers.loading import LITERATURE


@dataclass(frozen=True)
class Split:
    """`sizes` has the number of items under `all`, and perhaps under `open` and `closed`."""

    dataset: str
    aliases: tuple[str, ...]
    name: str
    sizes: dict[str, int]

    @property
    def described(self) -> str:
        parts = ", ".join(f"{self.sizes[part]:,} {part}" for part in ("open", "closed") if part in self.sizes)
        return f"the {self.sizes['all']:,}-question split ({parts or self.name})"


def has_questions(test_set: str) -> bool:
    """On the others, which hold reports, an accuracy is over labels and not over the items."""
    return bool(test_set) and not test_set.startswith(("IU", "MIMIC", "CheXpert", "ReX"))


@cache
def splits() -> dict[str, list[Split]]:
    """By dataset, the usual split first."""
    found: dict[tuple[str, str], Split] = {}
    with (LITERATURE / "splits.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            split = Split(row["dataset"], tuple(filter(None, row["aliases"].split(";"))), row["split name"], {})
            found.setdefault((split.dataset, split.name), split).sizes[row["part"]] = int(row["n"])
    by_dataset: dict[str, list[Split]] = {}
    for split in found.values():
        if "all" in split.sizes:
            by_dataset.setdefault(split.dataset, []).append(split)
    return by_dataset
