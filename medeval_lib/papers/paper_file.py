"""Read a paper.toml, and check its keys and their types against the classes that it fills."""

import json
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails

from medeval_lib.basics.wording import shorten
from medeval_lib.errors import InputError, unknown
from medeval_lib.papers.paper import Dataset, Predicting, PrintedClaim, PrintedMetric, PrintedTable, PublicOutput
from medeval_lib.papers.printed_cells import read_utf8

Key = tuple[str | int, ...]


@with_config(ConfigDict(extra="forbid", strict=True))
@dataclass(frozen=True)
class PaperFile:
    name: str
    citation: str
    protocol: str
    models: list[str]
    cells: list[str]  # CSV files in the paper's folder
    tables: dict[str, PrintedTable]
    metrics: dict[str, PrintedMetric]
    datasets: dict[str, Dataset]
    judge: str = ""
    headline: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)  # CSV files in `related/`, without their suffix
    groups: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    claims: list[PrintedClaim] = field(default_factory=list)
    outputs: list[PublicOutput] = field(default_factory=list)
    predicting: list[Predicting] = field(default_factory=list)
    prompts: Literal["", "medevalkit", "multimedeval"] = ""
    weights: dict[str, str] = field(default_factory=dict)


_CLASSES: dict[str | int, Any] = {
    "tables": PrintedTable,
    "metrics": PrintedMetric,
    "datasets": Dataset,
    "claims": PrintedClaim,
    "outputs": PublicOutput,
    "predicting": Predicting,
}
# The field that an entry takes from its heading, as `[metrics.CIDEr]` gives its label.
_FROM_HEADING: dict[str | int, str] = {"tables": "name", "metrics": "label", "datasets": "name"}
_WANTED = {
    "string_type": "a text in quotes",
    "int_type": "a whole number, without quotes",
    "float_type": "a number, without quotes",
    "bool_type": "true or false, without quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table of keys and values",
    "dataclass_type": "a table of keys and values",
}


def read_paper_file(path: Path) -> PaperFile:
    return _validated(path, read_utf8(path))


@lru_cache  # each audit looks through every paper; keyed by the text, so that an edit is seen
def _validated(path: Path, text: str) -> PaperFile:
    try:
        facts = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Texts need quotes, and so do names with a space or a dot."
        ) from None
    _add_names(path, facts)
    try:
        # As JSON, because strict validation of Python objects would not take a dict for a dataclass.
        _validator().validate_json(json.dumps(facts, default=lambda date: None))
    except ValidationError as error:
        raise InputError("\n".join(_explained(path, found) for found in error.errors()[:10])) from None
    # Built from the values as written: pydantic would turn `scale = 100` into 100.0, and reports print it.
    for section in _FROM_HEADING:
        facts[str(section)] = {name: _CLASSES[section](**entry) for name, entry in facts[str(section)].items()}
    for section in ("claims", "outputs", "predicting"):
        facts[section] = [_CLASSES[section](**entry) for entry in facts.get(section, ())]
    return PaperFile(**facts)


def at_key(path: Path, key: Key) -> str:
    """How a message opens. Entries of a list are counted from 1, as in `outputs[2].file`."""
    text = ""
    for part in key:
        if isinstance(part, int):
            text += f"[{part + 1}]"
        elif part.replace("-", "_").isidentifier():
            text += f".{part}"
        else:
            text += f'."{part}"'
    return f"{path}, key {text.removeprefix('.')}"


@contextmanager
def checking(path: Path, *key: str | int) -> Iterator[None]:
    """Put the file and the key before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{at_key(path, key)}: {error}") from None


def check_known(kind: str, names: list[str], known: Collection[str]) -> None:
    """A blank name is a key that was left out."""
    for name in names:
        if name and name not in known:
            raise unknown(kind, name, known)


@cache
def _validator() -> TypeAdapter[PaperFile]:
    return TypeAdapter(PaperFile)


def _add_names(path: Path, facts: dict[str, Any]) -> None:
    for section, entries in facts.items():
        if section not in _FROM_HEADING or not isinstance(entries, dict):
            continue
        for name, entry in entries.items():
            if not isinstance(entry, dict):
                continue
            if _FROM_HEADING[section] in entry:
                place = at_key(path, (section, name, _FROM_HEADING[section]))
                raise InputError(f"{place}: The heading gives this already. Delete the line.")
            entry[_FROM_HEADING[section]] = name


def _explained(path: Path, error: ErrorDetails) -> str:
    key, kind = error["loc"], error["type"]
    if kind == "missing":
        cause = "It is missing. Add it."
    elif kind == "unexpected_keyword_argument":
        cause = str(unknown("key", str(key[-1]), _keys_beside(key)))
    elif kind == "literal_error":
        cause = f"{error['input']!r} is not allowed. Choose from: {error['ctx']['expected']}."
    elif kind in _WANTED:
        cause = f"It must be {_WANTED[kind]}, not {shorten(json.dumps(error['input'], ensure_ascii=False), 60)}."
    else:
        cause = f"{error['msg']}."
    return f"{at_key(path, key)}: {cause}"


def _keys_beside(key: Key) -> list[str]:
    if len(key) == 1:
        return [known.name for known in fields(PaperFile)]
    return [known.name for known in fields(_CLASSES[key[0]]) if known.name != _FROM_HEADING.get(key[0])]
