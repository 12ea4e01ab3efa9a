"""File formats: bytes to a JSON document or to a grid of cells. Nothing here knows what a column means."""

import codecs
import csv
import gzip
import hashlib
import io
import json
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medeval_lib.errors import InputError, some

_UNREAD = {".xls", ".ods", ".pkl", ".pickle", ".p", ".npy", ".pt", ".pdf", ".docx", ".zip"}
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Document:
    """JSON values, each with its line number where the file has one value per line."""

    values: list[Any]
    lines: list[int] | None = None


@dataclass(frozen=True)
class Grid:
    """Rows of cells with their row numbers. `text` is the whole file, if it is delimited text."""

    rows: list[list[Any]]
    lines: list[int]
    text: str = ""


@dataclass(frozen=True)
class Lines:
    texts: list[str]


@dataclass(frozen=True)
class Loaded:
    content: Document | Lines | list[Grid]  # a grid for each sheet, or for each possible delimiter
    sha256: str
    warnings: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()


def load(path: Path) -> Loaded:
    data = read_bytes(path)
    digest = hashlib.sha256(data).hexdigest()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    data = unzipped(path, data)
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read. Save it as JSON, CSV, xlsx or Parquet.")
    if data.startswith(b"PK\x03\x04") or suffix == ".xlsx":
        sheets = _workbook(path, data)
        return Loaded(list(sheets.values()), digest, sheets=tuple(sheets))
    if suffix == ".parquet" or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return Loaded(_parquet(path, data), digest)
    text, warnings = decode(path, data)
    if not text.strip():
        raise InputError(f"{path}: the file is empty. Check that the run finished writing it.")
    if suffix in {".json", ".jsonl", ".ndjson"} or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return Loaded(_json(path, text), digest, warnings)
    if suffix in {".csv", ".tsv", ".tab"}:
        return Loaded(delimited(path, text, "\t" if suffix != ".csv" else ","), digest, warnings)
    return Loaded(Lines(split_lines(text)), digest, warnings)


def split_lines(text: str) -> list[str]:
    """Cut at line ends only; `str.splitlines` would also cut a report at a form feed or U+2028."""
    lines = re.split(r"\r*\n" if "\n" in text else "\r", text)
    return lines if lines[-1] else lines[:-1]


def read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it, such as results.json.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    return decode(path, read_bytes(path.expanduser()))[0].replace("\r\n", "\n")


def unzipped(path: Path, data: bytes) -> bytes:
    try:
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged ({error}). Copy the file again.") from None


def decode(path: Path, data: bytes) -> tuple[str, tuple[str, ...]]:
    encoding = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    warnings: tuple[str, ...] = ()
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        text = data.decode("cp1252", errors="replace")
        # Mostly valid UTF-8 is a damaged file; long runs of high bytes are some other code page.
        rest = data.decode("utf-8", errors="replace")
        damaged = len(re.findall(r"[^\x00-\x7f\ufffd]", rest)) > rest.count("\ufffd")
        if encoding != "utf-8-sig" or damaged or "\ufffd" in text or re.search(rb"[\x80-\xff]{4}", data):
            raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
        warnings = (f"{path} is not UTF-8 (see line {line}), so it was read as Windows-1252.",)
    if "\0\0\0" in text or text.count("\0") > len(text) // 100 + 1:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8 JSON or CSV.")
    return text, warnings


def _json(path: Path, text: str) -> Document:
    def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            repeated = [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]
            raise InputError(f"duplicate id or key {some(repeated)} in one object. Keep one of each.")
        return record

    decoder = json.JSONDecoder(object_pairs_hook=unique_keys, strict=False)
    space = re.compile(r"[\s\ufeff]*")
    values: list[Any] = []
    lines = []
    line, start, end = 1, 0, 0
    # One value after another covers JSON, JSON Lines and indented objects written in a loop.
    while (gap := space.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {line}" if values else f"line {error.lineno}, column {error.colno}"
            cut_short = "\n" not in text[error.pos :].strip()
            raise InputError(
                f"{path}, {where}: invalid JSON ({error.msg.removesuffix(' at')}). Look for a trailing comma, "
                f"a comment or a code fence{', or an end that a stopped run left unfinished' * cut_short}."
            ) from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: the JSON is nested too deeply. Flatten it.") from None
        except ValueError as error:
            raise InputError(f"{path}{f', line {line}' if values else ''}: {error}") from None
        values.append(value)
        lines.append(line)
    return Document(values, lines if len(values) > 1 else None)


def delimited(path: Path, text: str, usual: str) -> list[Grid]:
    """The file cut at each delimiter that it could be using, the usual one first."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    skipped = 0
    delimiters = [usual, *(other for other in _DELIMITERS if other != usual and other in text[:2000])]
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):
        delimiters, text, skipped = [declared[1]], text[declared.end() :], 1
    grids, failures = [], []
    for delimiter in delimiters:
        # Tab-separated files are often written with no quoting, so a quote there may be just text.
        for quote in ('"', None) if delimiter == usual == "\t" else ('"',):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quotechar=quote, strict=True)
            rows, lines = [], [skipped + 1]
            try:
                for row in reader:
                    rows.append(row)
                    lines.append(skipped + reader.line_num + 1)
            except csv.Error as error:
                failures.append(f"{path}, line {lines[-1]}: a quotation mark is unbalanced ({error}).")
            else:
                grids.append(Grid(rows, lines[:-1], text))
                break
    if not grids or (failures and all(len(grid.rows[0]) < 2 for grid in grids)):
        raise InputError(f'{failures[0]} Close it, and write a quote inside a cell as "".')
    return grids


def _workbook(path: Path, data: bytes) -> dict[str, Grid]:
    import openpyxl

    sheets = {}
    try:
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            sheet.reset_dimensions()  # some writers declare a wrong size
            rows = [list(row) for row in sheet.iter_rows(values_only=True)]
            if any(cell is not None for row in rows for cell in row):
                sheets[sheet.title] = Grid(rows, list(range(1, len(rows) + 1)))
    except Exception as error:  # a damaged workbook raises zip, XML, key and value errors alike
        raise InputError(f"{path}: this is not a readable xlsx file ({error}). Save it again.") from None
    if not sheets:
        raise InputError(f"{path}: the workbook is empty. Check that it was saved.")
    return sheets


def _parquet(path: Path, data: bytes) -> Document:
    import pyarrow
    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read().to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: this is not a readable Parquet file ({error}). Save it again.") from None
    return Document([rows])
