"""The catalogue of public files. They are downloaded from their owners and checked by hash."""

import csv
import hashlib
import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from medeval_lib.basics.files import cache_folder, write_whole
from medeval_lib.basics.network import host_of
from medeval_lib.data.downloader import Downloader, NotServed
from medeval_lib.errors import InputError, unknown

# Invented questions, reports and replies, for teaching and for machines with no network.
SAMPLE = Path(__file__).with_name("sample")

_LARGEST = 100 * 2**20  # GitHub holds no larger file
_LOOKED_UP = re.compile(r"\{(.+)\}")
_log = logging.getLogger(__name__)


class Unavailable(InputError):
    """A file has no local copy and could not be downloaded. `cause` says why and what to do, and names no file."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name} has no local copy, and {self.cause}"


@dataclass(frozen=True)
class PublicFile:
    """An upstream name that must not be stored here, such as a scan's date, stands in `url` as `{FILE}`.

    FILE is a catalogued JSON object that maps the stem of our name to the stem of theirs.
    A file that we have never had is pinned by its `git_blob` id, and its `size` is 0. One that is `on_demand` is
    fetched only by name, or by the step that needs it.
    """

    name: str
    size: int
    sha256: str
    licence: str
    credit: str
    content: str
    url: str
    on_demand: bool = False
    git_blob: str = ""

    @property
    def pin(self) -> str:
        return self.sha256 or self.git_blob

    def digest(self, content: bytes) -> str:
        """The content's hash, of the kind that `pin` is."""
        if self.sha256:
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@cache
def entries() -> dict[str, PublicFile]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows: list[dict[str, Any]] = list(csv.DictReader(file, restval=""))
    for row in rows:
        row |= {"size": int(row.pop("bytes")), "on_demand": bool(row["on_demand"])}
    return {row["name"]: PublicFile(**row) for row in rows}


def select(names: Sequence[str]) -> list[PublicFile]:
    """The files of these names, or in folders of these names. No name selects all."""
    if not names:
        return list(entries().values())
    chosen: dict[str, PublicFile] = {}
    for name in names:
        found = {key: entry for key, entry in entries().items() if f"{key}/".startswith(f"{name.rstrip('/')}/")}
        if not found:
            raise unknown("file or folder", name, dict.fromkeys(key.split("/")[0] for key in entries()))
        chosen |= found
    return list(chosen.values())


def listing(chosen: Sequence[PublicFile]) -> list[str]:
    """A paragraph for each file, or for each folder of like files."""
    alike = defaultdict(list)
    for entry in chosen:
        alike[entry.name.rpartition("/")[0], entry.content, entry.credit, entry.licence].append(entry)
    lines = []
    for (folder, content, credit, licence), files in alike.items():
        name = files[0].name if len(files) == 1 else f"{folder}/ ({len(files)} files)"
        here = sum(locate(entry.name) is not None for entry in files)
        if here == len(files):
            state = "here"
        elif here:
            state = f"{here} here"
        else:
            state = "downloaded when needed" if files[0].on_demand else "not downloaded"
        total = sum(entry.size for entry in files)
        size = f"{max(1, round(total / 1000)):,} kB" if total else f"at most {_LARGEST / 1e6:.0f} MB"
        lines += [f"{name}  [{size}, {state}]", f"    {content}", f"    Credit: {credit}. Licence: {licence}."]
    return lines


def locate(name: str) -> Path | None:
    """The local copy, if there is one: in MEDEVAL_DATA, else in the cache. It is not yet checked."""
    if folder := os.environ.get("MEDEVAL_DATA"):
        path = Path(folder).expanduser() / name
        if path.is_file():
            return path.resolve()
    path = in_cache(name)
    return path if path.is_file() else None


def fetch(name: str) -> Path:
    """The path of a catalogued file or folder, downloaded if need be and always checked against its hashes."""
    with closing(Downloader()) as downloader:
        return _fetch(name, downloader)


def fetch_each(names: Iterable[str]) -> Iterator[Path | Unavailable]:
    """Each file's or folder's path, or why it cannot be had. They share one connection to each host."""
    with closing(Downloader()) as downloader:
        for name in names:
            try:
                yield _fetch(name, downloader)
            except Unavailable as error:
                yield error


def in_cache(name: str) -> Path:
    return cache_folder() / "data" / name


def _fetch(name: str, downloader: Downloader) -> Path:
    if name not in entries():
        return _fetch_folder(name.rstrip("/"), downloader)
    entry = entries()[name]
    path = locate(name) or _download(entry, downloader)
    digest = entry.digest(path.read_bytes())
    if digest != entry.pin:
        raise InputError(
            f"{path} has the wrong hash: its {'SHA-256' if entry.sha256 else 'git blob id'} is {digest[:12]}…, and the "
            f"catalogue has {entry.pin[:12]}…. Move or delete the file, and it will be downloaded again."
        )
    return path


def _fetch_folder(name: str, downloader: Downloader) -> Path:
    paths = {entry.name: _fetch(entry.name, downloader) for entry in select([name])}
    folders = {path.parents[len(Path(member).relative_to(name).parts) - 1] for member, path in paths.items()}
    if len(folders) == 1:
        return folders.pop()
    for member, path in paths.items():  # some are in MEDEVAL_DATA and some in the cache, which then gets them all
        if not in_cache(member).exists():
            write_whole(in_cache(member), path.read_bytes())
    return in_cache(name)


def _download(entry: PublicFile, downloader: Downloader) -> Path:
    """Of several processes that want one file, one downloads it and the others find it there."""
    from filelock import FileLock

    url, target = _address(entry, downloader), in_cache(entry.name)
    lock = cache_folder() / "locks" / entry.pin
    try:
        downloader.check_allowed(url)
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            if not target.is_file():
                write_whole(target, _content(entry, url, downloader))
    except NotServed as error:
        raise Unavailable(entry.name, str(error)) from None
    except OSError as error:
        raise InputError(f"Cannot write to {target.parent} ({error}). Set MEDEVAL_CACHE to another folder.") from None
    return target


def _address(entry: PublicFile, downloader: Downloader) -> str:
    found = _LOOKED_UP.search(entry.url)
    if not found:
        return entry.url
    stems = json.loads(_fetch(found[1], downloader).read_bytes())
    ours = Path(entry.name)
    return entry.url.replace(found[0], quote(stems[ours.stem].removesuffix(ours.suffix)))


def _content(entry: PublicFile, url: str, downloader: Downloader) -> bytes:
    def announce() -> None:
        _log.warning("Downloading %s. Credit: %s. Licence: %s.", entry.name, entry.credit, entry.licence)

    content = downloader.get(url, entry.size or _LARGEST, announce)
    if entry.digest(content) != entry.pin:
        raise InputError(
            f"The download of {entry.name} from {host_of(url)} has the wrong hash, so it was discarded. "
            "The file has changed there, or a proxy or login page answered in its place."
        )
    return content
