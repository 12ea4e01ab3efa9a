"""Images, volumes and videos, as the pictures and labels that a chat model takes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from medeval_lib.llm.chat import Picture
from medeval_lib.predicting.media import dicom, images, video, volumes
from medeval_lib.predicting.media.kinds import Medium, PetCt, Sampling, Still, Video, Volume
from medeval_lib.runs.formats import read_bytes

__all__ = ["Medium", "PetCt", "Sampling", "Still", "Video", "Volume", "most_pictures", "parts", "scans_in"]


def parts(media: Sequence[Medium], sampling: Sampling) -> list[str | Picture]:
    """What the model is shown. The same files and sampling always give the same bytes."""
    shown: list[str | Picture] = []
    stills = 0
    for medium in media:
        match medium:
            case Still():
                stills += 1
                if stills <= sampling.max_images:
                    shown += _still(medium.source, sampling)
            case Volume():
                shown += volumes.slices(medium, sampling)
            case PetCt():
                shown += volumes.paired_slices(medium, sampling)
            case Video():
                shown += video.labelled(video.spread(medium, sampling))
    return shown


def _still(source: Path | bytes, sampling: Sampling) -> list[str | Picture]:
    name, data = ("An image stored in the table", source) if isinstance(source, bytes) else (source, read_bytes(source))
    if dicom.is_dicom(str(name), data):
        return dicom.frames(str(name), data, sampling)
    return [images.picture(str(name), data, sampling.max_side)]


def most_pictures(kind: type[Medium], sampling: Sampling) -> int:
    return {Still: 1, Volume: sampling.slices, PetCt: 2 * sampling.slices, Video: sampling.frames}[kind]


def scans_in(media: Sequence[Medium]) -> Iterator[Path]:
    """The files of the volumes."""
    for medium in media:
        if isinstance(medium, PetCt):
            yield from (medium.pet, medium.ct)
        elif isinstance(medium, Volume):
            yield medium.path
