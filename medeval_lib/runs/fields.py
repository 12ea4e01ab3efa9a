"""Decide which columns hold the prediction, the reference, the question and the options."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from medeval_lib.errors import InputError, some, unknown
from medeval_lib.runs import names
from medeval_lib.runs.run import as_options, as_texts
from medeval_lib.runs.table import Table

Role = Literal["prediction", "reference"]

_FLAGS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_LISTED_OPTION = re.compile(r"^[ \t]*\(?([A-J])[.):][ \t]*(\S.*)$", re.MULTILINE)


def named(table: Table, name: str) -> list[str]:
    """The column that the user named. A list of objects gives one column per entry."""
    for same in (str, str.lower, lambda path: re.sub(r"\.\d+\b", "", path)):
        if found := [column for column in table.columns if same(column) == same(name.strip())]:
            return found
    raise InputError(f"{table.path}: {unknown('field', name, table.columns)}")


def find(table: Table, wanted: Iterable[str]) -> list[str]:
    """The columns that bear one of these names, in that order; outer before nested."""
    outer_first = sorted(table.columns, key=lambda column: column.count("."))
    return [column for name in wanted for column in outer_first if names.plain(column) == name]


def detect(table: Table, role: Role, taken: Sequence[str] = (), *, alone: bool = False) -> list[str]:
    """The columns for a role, or none. `alone` means that the file serves only this role."""
    free = [column for column in table.columns if column not in taken and _holds_text(table, column)]
    plainly = names.is_prediction if role == "prediction" else names.is_reference
    neutral = [[column for column in free if names.plain(column) in tier] for tier in names.NEUTRAL]
    tiers = [[column for column in free if plainly(column)]]
    if role == "prediction":
        tiers.append([column for column in free if names.plain(column) in ("output", "outputs")])
    else:  # MultiMedEval keeps the gold text under `correct`
        tiers.append([c for c in free if names.plain(c) == "correct" and flags(table, c) is None])
    if alone or taken or role == "reference":
        tiers += neutral
    if alone:
        unnamed = [column for column in free if not names.is_known(column) and column != "split"]
        tiers.append(unnamed if len(unnamed) == 1 else [])
    found = next((tier for tier in tiers if tier), [])
    return _settle(table, role, found) if len(found) > 1 else found


def _settle(table: Table, role: Role, found: list[str]) -> list[str]:
    # A grader's own extraction (`predicted`) beside the raw `completion` is not a second reply.
    found = [c for c in found if not (c.endswith("predicted") and f"{c[:-9]}completion" in found)]
    if section_names(found):
        return sorted(found, key=lambda column: "impression" in column.lower())
    if role == "reference" and len({re.sub(r"\d+|[\W_]", "", column) for column in found}) == 1:
        return found
    if all(table.columns[column] == table.columns[found[0]] for column in found):
        return found[:1]
    raise InputError(
        f"{table.path}: the {role} column is ambiguous: it could be {some(found, 6)}. Name it with --{role}-field."
    )


def section_names(columns: Sequence[str]) -> list[str]:
    """The report section that each column holds, if they are all different sections."""
    found = [re.search("findings|impression", names.plain(column)) for column in columns]
    sections = [match[0] for match in found if match]
    return sections if len(set(sections)) == len(columns) else []


def _holds_text(table: Table, column: str) -> bool:
    """False for stored scores and the like, which can bear names such as `metrics.pred`."""
    nested_number = "." in column and not any(isinstance(v, str | list) for v in table.columns[column])
    return not nested_number


def texts(table: Table, column: str) -> list[str | None]:
    values = table.columns[column]
    for index, value in enumerate(values if is_nested(values) else ()):
        if isinstance(value, bytes) or (isinstance(value, list) and len(value) > 1):
            raise InputError(
                f"{table.where(index)}: {column!r} holds {len(value)} values where one text is expected. "
                "Keep one, or join tokens into a text."
            )
    return as_texts(values)


def is_nested(values: list[Any]) -> bool:
    return not {list, bytes}.isdisjoint(map(type, values))


def keys(table: Table, column: str) -> list[str]:
    """A column as ids. Spreadsheets write 7 as 7.0; a study's list of images counts as one id."""
    values = table.columns[column]
    if is_nested(values):
        values = ["+".join(map(str, v)) if isinstance(v, list) else None if isinstance(v, bytes) else v for v in values]
    cells = [(text or "").strip() for text in as_texts(values)]
    return [key[:-2] if key[-2:] == ".0" and key[:-2].isdigit() else key for key in cells]


def flags(table: Table, column: str) -> list[bool | None] | None:
    """A column as stored verdicts, or None if it holds anything else."""
    cells = ["" if value is None else str(value).strip().lower() for value in table.columns[column]]
    return [_FLAGS.get(cell) for cell in cells] if any(cells) and set(cells) <= {"", *_FLAGS} else None


def options(table: Table, questions: Sequence[str | None] | None) -> list[Any] | None:
    """Each item's options: from a list, from one column per letter, or as listed in its question."""
    for column in find(table, names.OPTIONS):
        if any(isinstance(value, list) for value in table.columns[column]):
            return [as_options(value) if isinstance(value, list) else () for value in table.columns[column]]
    lettered = {letter: c for c in table.columns if (letter := names.option_letter(c))}
    if {"A", "B"} <= set(lettered):
        letters = sorted(lettered)
        rows = zip(*(texts(table, lettered[letter]) for letter in letters), strict=True)
        return [{a: _unlabelled(a, text) for a, text in zip(letters, row, strict=True)} for row in rows]
    if questions is None:
        return None
    listed = [dict(_LISTED_OPTION.findall(question or "")) for question in questions]
    return [found if len(found) > 1 and "ABCDEFGHIJ".startswith("".join(found)) else () for found in listed]


def _unlabelled(letter: str, text: str | None) -> str:
    return re.sub(rf"^\s*{letter}\s*:\s*", "", text or "")  # PMC-VQA repeats the letter in the cell
