"""A benchmark's folder: its lists, their rows, and the files that the rows name."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from medeval_lib.basics.notices import Kind, of_kind
from medeval_lib.basics.wording import some
from medeval_lib.data import catalogue
from medeval_lib.errors import InputError
from medeval_lib.predicting.benchmarks.entries import Absent, kind_of, medium_of
from medeval_lib.predicting.media import Medium
from medeval_lib.runs import formats
from medeval_lib.runs.items import Items
from medeval_lib.runs.reading import read_table
from medeval_lib.runs.run import as_text

_MEDIA_FOLDERS = ("", "images", "imgs", "figures", "videos")


@dataclass(frozen=True)
class SourceRow:
    """`number` counts a file's items from 1; `where` is the place to name in a message."""

    cells: Mapping[str, Any]
    number: int
    where: str

    def __getitem__(self, name: str) -> Any:
        if name not in self.cells:
            raise self.fault(f"no {name!r} among {some(list(self.cells), 12)}. Is this the benchmark's own list?")
        return self.cells[name]

    def text(self, name: str, *, optional: bool = False) -> str:
        """A cell as trimmed text, which may be empty. `optional` lets the field be absent too."""
        value = self.cells.get(name) if optional else self[name]
        try:
            return (as_text(value) or "").strip()
        except InputError:
            raise self.fault(f"{name!r} holds several values where one text is expected. Keep one.") from None

    def filled(self, name: str) -> str:
        if text := self.text(name):
            return text
        raise self.fault(f"{name!r} is empty. Fill it in, or delete the item.")

    def names(self, name: str) -> list[str]:
        """A cell that names one file or several."""
        values = self[name] if isinstance(self[name], list) else [self.text(name)]
        if not all(isinstance(value, str) for value in values):
            raise self.fault(f"{name!r} must hold file names.")
        return [value.strip() for value in values if value.strip()]

    def only(self, *names: str) -> dict[str, Any]:
        return {name: self.cells[name] for name in names if self.cells.get(name) is not None}

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")


@dataclass
class Source:
    """`chosen` is a list that the user named. `files` and `warnings` gather what reading meets.

    `download` fetches a small file that the folder lacks.
    """

    root: Path
    expected: str
    chosen: Path | None = None
    download: Callable[[str], Path | None] | None = None
    encoding: str | None = None
    files: dict[Path, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)

    def warn(self, text: str) -> None:
        self.warnings[text] = None

    def matches(self, *patterns: str) -> list[Path]:
        """The files that fit the first pattern that any fits, in the folder or up to two levels down."""
        for depth, pattern in product(("", "*/", "*/*/"), patterns):
            files = [path for path in sorted(self.root.glob(depth + pattern)) if path.is_file()]
            if visible := [path for path in files if not self._is_hidden(path)]:
                return visible
        return []

    def _is_hidden(self, path: Path) -> bool:
        return any(part.startswith(".") for part in path.relative_to(self.root).parts)

    def lists(self, *patterns: str, catalogued: str = "") -> list[Path]:
        """The benchmark's list, in one file or in parts; failing that, the catalogue's copy."""
        found = [self.chosen] if self.chosen else self.matches(*patterns)
        if len({path.parent for path in found}) > 1:
            raise InputError(f"{self.root} holds several lists ({some(found)}). Give one of them as --source.")
        if not found and not catalogued:
            raise InputError(f"{self.root} does not hold {self.expected}. Give --source the folder that does.")
        return found or [catalogue.fetch(catalogued)]

    def table(self, path: Path) -> Items:
        table = read_table(path, encoding=self.encoding)
        self.files[path] = None
        # A list must have a header, so there is no doubt about its first row.
        guesses = of_kind(Kind.HEADER, table.warnings)
        for text in table.warnings + table.choices:
            if text not in guesses:
                self.warn(text)
        return table

    def rows(self, path: Path) -> Iterator[SourceRow]:
        """A published list's rows, with nested values as they are."""
        self.files[path] = None
        if path.suffix == ".parquet":
            return (SourceRow(cells, n, f"{path}, row {n}") for n, cells in enumerate(formats.parquet_rows(path), 1))
        if path.suffix not in (".json", ".jsonl"):
            return rows_of(self.table(path))
        loaded = formats.load(path, self.encoding)
        if not isinstance(loaded.content, formats.Document):
            raise InputError(f"{path}: this is not JSON. Is this the benchmark's own list?")
        for warning in loaded.warnings:
            self.warn(warning)
        return _document_rows(path, loaded.content)

    def later(self, *names: str) -> Callable[[], list[Medium]]:
        return lambda: [medium_of(self.find(name)) for name in names or [""]]

    def find_large(self, name: str, kind: str) -> Path:
        """As `find`, but a file that would have to be downloaded is only named. That waits for the user's consent."""
        return self.root / name if self.download and is_inside(name) else self.find(name, kind)

    def find(self, name: str, kind: str = "") -> Path:
        """The file whose path ends with this name. Of another machine's absolute path, the file name is enough."""
        wanted = PurePosixPath(name.replace("\\", "/"))
        if self.download and (downloaded := self.download(name)):
            return downloaded
        for folder in _MEDIA_FOLDERS:
            path = self.root / folder / wanted
            if is_file(path):
                return path
        tail = "/" + (wanted.name if wanted.is_absolute() else str(wanted))
        found = [place for place in self.by_name.get(wanted.name, ()) if place.endswith(tail)]
        if len(found) > 1:
            raise Absent(f"several files have its {kind or kind_of(name)}'s name")
        if not found or not is_file(Path(found[0])):
            raise Absent(f"its {kind or kind_of(name)} is absent")
        return Path(found[0])

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        return files_by_name(self.root)


def files_by_name(root: Path, depth: int = 8) -> dict[str, list[str]]:
    found, seen = defaultdict(list), set()
    for folder, subfolders, files in os.walk(root.absolute(), followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        deeper = len(Path(folder).relative_to(root.absolute()).parts) < depth
        subfolders[:] = sorted(name for name in subfolders if deeper and not name.startswith((".", "__MACOSX")))
        for name in files:
            found[name].append(f"{Path(folder).as_posix()}/{name}")
    return dict(found)


def is_inside(name: str) -> bool:
    return bool(name) and not Path(name).is_absolute() and ".." not in Path(name).parts


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path.is_file raises on a name that is too long)


def rows_of(table: Items) -> Iterator[SourceRow]:
    for index in range(len(table)):
        yield SourceRow({name: values[index] for name, values in table.columns.items()}, index + 1, table.where(index))


def _document_rows(path: Path, document: formats.Document) -> Iterator[SourceRow]:
    values = document.values
    if not document.lines:
        whole = values[0].get("test", values[0]) if isinstance(values[0], dict) else values[0]
        values = whole if isinstance(whole, list) else [whole]
    for index, cells in enumerate(values):
        where = f"{path}, line {document.lines[index]}" if document.lines else f"{path}, item {index + 1}"
        if not isinstance(cells, dict):
            raise InputError(f"{where}: expected an object with named fields. Is this the benchmark's own list?")
        yield SourceRow(cells, index + 1, where)
