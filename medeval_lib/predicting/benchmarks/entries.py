"""What a benchmark's reader yields, before any prompt is filled or image looked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from medeval_lib.predicting.media import Medium, Still, Video, Volume, video, volumes

NO_REFERENCE = "it has no reference"


class Absent(Exception):
    """An item lacks a file or its reference. The message is the reason for skipping the item."""


@dataclass(frozen=True)
class ListedItem:
    """`template` is a key of prompts.toml. `media` finds the files when the item's turn comes, or raises Absent.

    `verbatim` holds the question and the options as the list has them, where a toolkit's own prompt shows them so.
    """

    id: str
    template: str
    record: Mapping[str, Any]
    media: Callable[[], list[Medium]] = list
    options: dict[str, str] = field(default_factory=dict)
    has_reference: bool = True
    verbatim: Mapping[str, str] = field(default_factory=dict)


def kind_of(name: str) -> str:
    if name.lower().endswith(volumes.SUFFIXES):
        return "volume"
    if name.lower().endswith(video.SUFFIXES):
        return "video"
    return "image"


def medium_of(path: Path) -> Medium:
    match kind_of(path.name):
        case "volume":
            return Volume(path)
        case "video":
            return Video(path)
    return Still(path)
