"""Give a parameter its type, however it arrived: as text from make, guessed by papermill, or typed in a cell."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral
from typing import Any

from medeval_lib.basics.wording import some
from medeval_lib.errors import InputError

_TRUE = ("1", "true", "yes", "on")
_FALSE = ("0", "false", "no", "off", "none", "")


def as_flag(name: str, value: object) -> bool:
    """Never by truthiness: papermill passes `false` as a text, and any text is true."""
    word = str(value).strip().lower()
    if word not in (*_TRUE, *_FALSE):
        raise InputError(f"The parameter {name} must be true or false, not {value!r}.")
    return word in _TRUE


def as_kind(name: str, value: object, kind: type) -> Any:
    """The value as a bool, an int, a float or a str."""
    if kind is bool:
        return as_flag(name, value)
    if kind in (int, float):
        return _as_number(name, value, kind)
    if value is None:
        return ""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    # papermill has turned 007 into 7 by now, so the text cannot be had back.
    raise InputError(
        f"The parameter {name} must be a text, not {value!r}. Put it in quotes, or give it to papermill with -r."
    )


def _as_number(name: str, value: object, kind: type) -> Any:
    fits = isinstance(value, str | Integral) or (kind is float and isinstance(value, float))
    if fits and not isinstance(value, bool):
        with suppress(ValueError):
            return kind(value)
    expected = "a whole number" if kind is int else "a number"
    raise InputError(f"The parameter {name} must be {expected}, not {value!r}.")


def name_values(given: Iterable[str], usage: str) -> list[tuple[str, str]]:
    """NAME=VALUE texts as pairs. One text may hold several, parted by semicolons or by a comma and a name."""
    texts = [part for text in given for part in re.split(r"\s*[;,]\s*(?=[^\W\d][^=,;]*=|$)", text) if part.strip()]
    pairs = [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in texts)]
    if not all(name and value for name, value in pairs):
        raise InputError(f"{usage}, not {some(texts)}.")
    return pairs
