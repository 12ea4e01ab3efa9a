"""Bring a benchmark from the Hugging Face hub into the cache, laid out as a `--source` folder would be."""

import logging
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from medeval_lib.basics.files import cache_folder
from medeval_lib.basics.network import is_offline
from medeval_lib.basics.progress import progress
from medeval_lib.basics.wording import count
from medeval_lib.errors import InputError
from medeval_lib.llm.hub import HubError, look_up, requesting
from medeval_lib.predicting.benchmarks import large_downloads
from medeval_lib.predicting.benchmarks.large_downloads import size_text
from medeval_lib.predicting.benchmarks.sources import is_inside
from medeval_lib.predicting.media.extra import require

_COMPLETE = ".complete"
_PURPOSE = "Downloading a benchmark"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hub:
    """With no `files`, `datasets` loads the test split.

    `size` is in bytes, for when the hub gives none. With a `scan_size`, other files are fetched as items name them,
    and a volume has about that many bytes.
    """

    repository: str
    files: tuple[str, ...] = ()
    size: int = 0
    scan_size: int = 0


def is_cached(hub: Hub) -> bool:
    return (_cache(hub) / _COMPLETE).is_file()


def checked_size(hub: Hub, expected: str, *, allowed: bool, scans: int = 0) -> int:
    """The bytes that `folder` and so many volumes would download. It fails without room, or without consent."""
    with _explained(hub, hub.repository, _own_copy(expected)):
        sizes = look_up(hub.repository, "dataset", with_sizes=not hub.scan_size)
    wanted = {name: size for name, size in sizes.items() if any(fnmatch(name, p) for p in hub.files or ("*",))}
    lacking = sum(size for name, size in wanted.items() if not (_cache(hub) / name).is_file())
    size = (lacking if wanted else hub.size) + scans * hub.scan_size
    is_archive = any(name.endswith(".zip") for name in wanted or hub.files)
    large_downloads.check(hub.repository, size, _cache(hub), allowed=allowed, is_archive=is_archive)
    return size


def folder(hub: Hub, expected: str, *, allow_large: bool = False) -> Path:
    """The cached copy. Once it is complete, the hub is not asked again."""
    target = _cache(hub)
    if is_cached(hub):
        return target
    size = checked_size(hub, expected, allowed=allow_large)
    with _explained(hub, hub.repository, _own_copy(expected)) as client:
        _log.warning("Downloading %s%s to %s.", hub.repository, f" ({size_text(size)})" if size else "", target)
        target.mkdir(parents=True, exist_ok=True)
        if hub.files:
            client.snapshot_download(hub.repository, repo_type="dataset", allow_patterns=[*hub.files], local_dir=target)
        else:
            require("datasets", _PURPOSE).load_dataset(hub.repository, split="test").to_parquet(target / "test.parquet")
        for path in sorted(target.rglob("*.zip")):
            with zipfile.ZipFile(path) as archive:
                archive.extractall(path.parent)
            path.unlink()
        (target / _COMPLETE).touch()
    return target


def file(hub: Hub, name: str) -> Path | None:
    """One file of the repository, or None if it has none of that name."""
    if not is_inside(name):
        return None
    path = _cache(hub) / name
    if path.is_file():
        return path
    what = f"{name} of {hub.repository}"
    with _explained(hub, what, "download the files yourself and give --source their folder") as client:
        if client.file_exists(hub.repository, name, repo_type="dataset"):
            return Path(client.hf_hub_download(hub.repository, name, repo_type="dataset", local_dir=_cache(hub)))
    return None


def checked_size_of_scans(hub: Hub, scans: int, *, allowed: bool) -> int:
    size = scans * hub.scan_size
    large_downloads.check(f"{hub.repository}'s {count(scans, 'volume')}", size, _cache(hub), allowed=allowed)
    return size


def fetch_scans(hub: Hub, paths: Collection[Path], *, allow_large: bool) -> None:
    """Download these volumes to their places in the cache. One that the hub lacks will fail its item."""
    size = checked_size_of_scans(hub, len(paths), allowed=allow_large)
    _log.warning("Downloading %s (about %s) to %s.", count(len(paths), "volume"), size_text(size), _cache(hub))
    with progress(hub.repository, len(paths)) as bar:
        for path in paths:
            file(hub, path.relative_to(_cache(hub)).as_posix())
            bar.update()


def _own_copy(expected: str) -> str:
    return f"give --source a folder that holds {expected}"


def _cache(hub: Hub) -> Path:
    return cache_folder() / "benchmarks" / hub.repository.replace("/", "--")


@contextmanager
def _explained(hub: Hub, what: str, otherwise: str) -> Iterator[Any]:
    """The hub's client, with its failures put in the user's terms."""
    client = None if is_offline() else require("huggingface_hub", _PURPOSE)  # offline, installing it would not help
    try:
        with requesting():
            yield client
    except HubError as error:
        if error.status in (401, 403):
            raise InputError(
                f"The hub refused access to {hub.repository}. If it is gated, accept its terms at "
                f"https://huggingface.co/datasets/{hub.repository} and run `hf auth login`; or {otherwise}."
            ) from None
        raise InputError(f"{what} has no local copy, and {error}. {error.remedy}, or {otherwise}.") from None
