"""No download fills a disk, and no large one starts unless the user has seen its size and agreed."""

import shutil
from pathlib import Path

from medeval_lib.errors import InputError

LARGE = 1_000_000_000  # bytes


class NeedsConsent(InputError):
    """`offer` is the part of the message that a question can follow."""

    def __init__(self, offer: str) -> None:
        super().__init__(f"{offer} To go ahead, add --allow-large-download; or give your own copy with --source.")
        self.offer = offer


def size_text(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= LARGE else f"{max(1, round(size / 1e6))} MB"


def free_space(folder: Path) -> int:
    return shutil.disk_usage(next(place for place in (folder, *folder.absolute().parents) if place.exists())).free


def check(what: str, size: int, folder: Path, *, allowed: bool, is_archive: bool = False) -> None:
    """An archive needs room for its unpacked copy too."""
    needed, free = 2 * size if is_archive else size, free_space(folder)
    cost = f"{what} is a download of about {size_text(size)}"
    if is_archive:
        cost += f", and needs {size_text(needed)} while it is unpacked"
    if needed > free:
        raise InputError(
            f"{cost}, but {folder} has {size_text(free)} free. Set MEDEVAL_CACHE to a larger disk, or give your own "
            "copy with --source."
        )
    if size >= LARGE and not allowed:
        raise NeedsConsent(f"{cost}; {folder} has {size_text(free)} free.")
