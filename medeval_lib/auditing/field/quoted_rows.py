"""The baseline rows that the field quotes, found by a table's name for the system."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from medeval_lib.basics.text import name_key
from medeval_lib.papers.loading import LITERATURE
from medeval_lib.papers.paper import Cell
from medeval_lib.scoring.spellings import meaning

_CITED = re.compile(r"(?i)\[[^\]]*\]|\([^()]*(?:\d{2}|et al)[^()]*\)|[*∗†‡§¶⋆★♯]")
_NOTE_LETTER = re.compile(r"(?<=[A-Z]{2})[a-e]$")
_AUTHORS = re.compile(r"(?:\s+[A-Z]\w+ (?:et al|and [A-Z]\w+).*|\s+[A-Z]+ ?['’]?\d{2,4}|\s+(?:19|20)\d\d)$")


@dataclass(frozen=True)
class Quoted:
    """`status` is canonical, variant, conflict or leaderboard."""

    system: str
    dataset: str
    measure: str
    printed: str
    status: str
    is_primary: bool
    source: str
    note: str

    @property
    def cell(self) -> Cell:
        return Cell("", "", self.system, self.dataset, self.measure, self.printed)

    @property
    def cited(self) -> str:
        """A repository's file as an address that an author can open."""
        found = re.fullmatch(r"([\w.-]+/[\w.-]+)@(\w+):(.+)", self.source)
        source = f"github.com/{found[1]}/blob/{found[2]}/{quote(found[3])}" if found else self.source
        return source if self.is_primary else f"as quoted in {source}"


def measure_key(metric: str) -> str:
    found = meaning(metric)
    key = found.key if found else name_key(metric)
    same = {"overall": "accuracy", "all": "accuracy", "opentokenrecall": "open", "recall-open": "open"}
    return same.get(key, key.removeprefix("clinical-"))


def _system_key(name: str) -> str:
    """A plus sign counts, as R2Gen+ is another system than R2Gen."""
    return "+".join(map(name_key, name.split("+")))


@cache
def _by_name() -> dict[str, list[Quoted]]:
    found = defaultdict(list)
    with (LITERATURE / "quoted.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            dataset, _, remark = row["dataset"].partition(" (")
            is_rexrank = row["status"] == "leaderboard"
            quoted = Quoted(
                system=row["system"],
                dataset=dataset,
                measure="bleu-2" if is_rexrank and row["metric"] == "BLEU" else measure_key(row["metric"]),
                printed=row["value"],
                status=row["status"],
                is_primary=row["basis"] == "primary",
                source=row["source"],
                note=row["note"] or remark.rstrip(")"),
            )
            family = row["system"].partition(" (")[0]  # a table may not say which version it quotes
            for name in {_system_key(name) for name in (row["system"], family, *row["aliases"].split(";")) if name}:
                found[name].append(quoted)
    return dict(found)


def quoted_for(cell: Cell) -> list[Quoted]:
    """All that is known of the system that a row names. Its label may hold a citation, a venue or a mark."""
    for label in (cell.model, *cell.row_labels):
        plain = _CITED.sub("", _NOTE_LETTER.sub("", label)).strip()
        for name in (plain, _AUTHORS.sub("", plain)):
            if known := _by_name().get(_system_key(name)):
                return known
    return []
