"""Draw a random sample of a benchmark, and describe the whole list that it comes from."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from medeval_lib.runs.making import WholeList, fingerprint_of

_TEXTS = ("question", "answer", "findings", "impression")
_PARTED_BY = ("lang", "tag")  # a paper may print these parts of a benchmark apart
_MOST_PARTS = 20


def drawn(usable: Mapping[str, bool], size: int, seed: int) -> set[str]:
    """The ids to take: `size` usable ones, and the others that came up on the way.

    An item's place in the draw depends only on its id and the seed, so a larger sample holds every smaller one.
    """
    taken: set[str] = set()
    for name in sorted(usable, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()):
        if not size:
            break
        taken.add(name)
        size -= usable[name]
    return taken


@dataclass
class Census:
    """Gathers what tells a paper's test list from another, for the whole list and for its parts."""

    _texts: list[str] = field(default_factory=list)
    _by_part: dict[str, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    def add(self, record: Mapping[str, Any]) -> None:
        text = "".join(str(record.get(name) or "") for name in _TEXTS)
        self._texts.append(text)
        for column in _PARTED_BY:
            if column in record:
                self._by_part[column][str(record[column])].append(text)

    def whole(self) -> WholeList:
        return _described(self._texts)

    def parts(self) -> dict[str, dict[str, WholeList]]:
        return {
            column: {value: _described(texts) for value, texts in by_value.items()}
            for column, by_value in self._by_part.items()
            if len(by_value) <= _MOST_PARTS
        }


def _described(texts: list[str]) -> WholeList:
    return WholeList(len(texts), fingerprint_of(texts))
