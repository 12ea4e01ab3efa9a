"""cidereval's document-frequency file: a pickle, from which only plain data is loaded."""

import codecs
import hashlib
import io
import math
import pickle
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from medeval_lib.basics.network import is_offline
from medeval_lib.data import catalogue
from medeval_lib.errors import InputError

COCO = "cidereval/coco-val.p"


@dataclass(frozen=True)
class Frequencies:
    counts: Mapping[tuple[str, ...], float]
    log_documents: float
    sha256: str


class _NumberType:
    """Stands in for numpy's dtype, so that a pickled numpy number loads without calling numpy."""

    def __init__(self, code: str, *_: object) -> None:
        self.format = {"f8": "d", "f4": "f", "i8": "q", "i4": "i"}[code]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.format = state[1] + self.format


def _number(kind: _NumberType, data: bytes | str) -> float:
    return float(struct.unpack(kind.format, data.encode("latin-1") if isinstance(data, str) else data)[0])


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        match module.split(".")[0], name:
            case "collections", "defaultdict":
                return lambda *_: {}
            case "builtins" | "__builtin__", "float" | "int":
                return float
            case "numpy", "dtype":
                return _NumberType
            case "numpy", "scalar":
                return _number
            case "_codecs", "encode":  # how old pickle protocols spell bytes
                return lambda text, _: codecs.encode(text, "latin-1")
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain data is loaded")


def coco_frequencies(*, download: bool) -> Frequencies | str:
    """cidereval's own table, or the reason that it cannot be had."""
    path = catalogue.locate(COCO)
    if path is None and not download:
        return f"{COCO} is not downloaded yet. Run `medeval data fetch {COCO}`."
    return _catalogued(catalogue.entries()[COCO], path or catalogue.in_cache(COCO), is_offline())


@lru_cache(maxsize=1)
def _catalogued(entry: catalogue.PublicFile, _place: Path, _offline: bool) -> Frequencies | str:
    """A report scores many runs, and loading the file, or waiting for a silent host, takes seconds."""
    try:
        return load_frequencies(catalogue.fetch(entry.name))
    except InputError as error:
        return str(error)


def load_frequencies(path: Path) -> Frequencies:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path of the document-frequency file.") from None
    try:
        content = _PlainUnpickler(io.BytesIO(data), encoding="latin-1").load()
        if not isinstance(content, dict) or not {"df", "ref_len"} <= content.keys():
            raise ValueError("it has no `df` and `ref_len`")
        counts = {gram: float(number) for gram, number in content["df"].items()}
        log_documents = float(content["ref_len"])
        if not all(isinstance(gram, tuple) for gram in counts) or not 0 < log_documents < math.inf:
            raise ValueError("`df` must map tuples of words to counts, and `ref_len` must be positive")
    except Exception as error:  # a damaged pickle can raise almost anything
        raise InputError(
            f"{path} is not a document-frequency file ({error}). Name cidereval's coco-val.p, "
            "or a file that its save_df wrote."
        ) from None
    return Frequencies(counts, log_documents, hashlib.sha256(data).hexdigest())
