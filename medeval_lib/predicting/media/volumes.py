"""A 3D volume as evenly spaced slices, all in one grey window."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medeval_lib.basics.wording import shorten, some
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import Picture
from medeval_lib.predicting.media import images
from medeval_lib.predicting.media.extra import require
from medeval_lib.predicting.media.kinds import PetCt, Sampling, Volume

SUFFIXES = (".npy", ".npz", ".nii", ".nii.gz")

Window = tuple[tuple[float, ...], tuple[int, ...]]  # voxel values, and the shade of each

# One picture must serve lung, soft tissue and bone, so soft tissue gets most of the shades and the others the rest.
_HOUNSFIELD: Window = ((-1000, -160, 240, 1000), (0, 64, 224, 255))
_INTERCEPT = 1024  # what scanners add to Hounsfield units
_PADDING = -1500  # they fill the corners with -2000 or less
_NPZ_KEYS = ("data", "volume", "image")
_SAMPLED_VOXELS = 2_000_000
_PLANES = ("axial", "coronal", "sagittal")


@dataclass(frozen=True)
class _Stack:
    """Voxels by slice, row and column. Only NIfTI gives the plane, and each axial slice's height in the scanner."""

    voxels: NDArray[Any]
    pixel_width: float = 1.0
    plane: str = ""
    heights: NDArray[Any] | None = None


def slices(volume: Volume, sampling: Sampling) -> list[str | Picture]:
    stack = _read(volume.path)
    chosen, window = evenly(len(stack.voxels), sampling.slices), window_of(stack.voxels, volume.modality)
    kind = " ".join(filter(None, (stack.plane, volume.modality, "slices")))
    note = " High uptake is dark." if volume.modality == "PET" else ""
    label = f"{len(chosen)} evenly spaced {kind} of {len(stack.voxels)}, in order.{note}"
    return [label, *(_picture(stack, index, window, sampling) for index in chosen)]


def paired_slices(pair: PetCt, sampling: Sampling) -> list[str | Picture]:
    pet, ct = _read(pair.pet), _read(pair.ct)
    pet_window, ct_window = window_of(pet.voxels, "PET"), window_of(ct.voxels, "CT")
    levels = _levels(pair, pet, ct, sampling.slices)
    shown: list[str | Picture] = [f"PET and CT at {len(levels)} evenly spaced levels. On PET, high uptake is dark."]
    for level, (in_pet, in_ct) in enumerate(levels, 1):
        shown += [f"PET {level}:", _picture(pet, in_pet, pet_window, sampling)]
        shown += [f"CT {level}:", _picture(ct, in_ct, ct_window, sampling)]
    return shown


def _levels(pair: PetCt, pet: _Stack, ct: _Stack, wanted: int) -> list[tuple[int, int]]:
    """Slices at the same height, or without heights, at the same fraction of each volume."""
    if pet.heights is None or ct.heights is None:
        wanted = min(wanted, len(pet.voxels), len(ct.voxels))
        return list(zip(evenly(len(pet.voxels), wanted), evenly(len(ct.voxels), wanted), strict=True))
    shared = np.flatnonzero((pet.heights >= ct.heights.min() - 1) & (pet.heights <= ct.heights.max() + 1))
    if not shared.size:
        raise InputError(f"{pair.pet} and {pair.ct} cover different parts of the body. Register them first.")
    chosen = shared[evenly(len(shared), wanted)]
    return [(int(index), int(np.abs(ct.heights - pet.heights[index]).argmin())) for index in chosen]


def evenly(size: int, wanted: int) -> list[int]:
    """The middle of each equal slab, since a volume's end slices are often empty."""
    wanted = min(wanted, size)
    return [(2 * slab + 1) * size // (2 * wanted) for slab in range(wanted)]


def _picture(stack: _Stack, index: int, window: Window, sampling: Sampling) -> Picture:
    return images.encode(images.grey(stack.voxels[index], *window), sampling.max_side, pixel_width=stack.pixel_width)


def window_of(voxels: NDArray[Any], modality: str) -> Window:
    step = math.ceil((voxels.size / _SAMPLED_VOXELS) ** (1 / 3))
    sample = np.asarray(voxels[::step, ::step, ::step], float)
    sample = sample[np.isfinite(sample)]
    if modality == "PET":
        uptake = sample[sample > 0]
        highest = float(np.percentile(uptake, 99.9)) if uptake.size else 1
        return (0, highest), (255, 0)
    if not sample.size or (sample.min() >= 0 and sample.max() <= 1):
        return (0, 1), (0, 255)
    if voxels.dtype == np.uint8:
        return (0, 255), (0, 255)
    if _lacks_intercept(sample, modality):
        return tuple(level + _INTERCEPT for level in _HOUNSFIELD[0]), _HOUNSFIELD[1]
    low, high = np.percentile(sample, (0.5, 99.5))
    has_air = -3100 <= low <= -700 and high > -200  # scanners pad with values down to -3024
    if has_air or (modality == "CT" and sample.min() < -100):
        return _HOUNSFIELD
    levels = (low, high) if low < high else (sample.min(), sample.max())
    return levels, (0, 255)


def _lacks_intercept(sample: NDArray[Any], modality: str) -> bool:
    """Whether this is a CT as the scanner stored it: air near 0, tissue near 1,050, and padding far below both."""
    is_padded = _share(sample, -np.inf, _PADDING) > 0.005
    if modality != "CT" and not is_padded:
        return False
    has_air_in_hounsfield = _share(sample[sample > _PADDING], -1100, -900) > 0.02
    return not has_air_in_hounsfield and _share(sample[sample > 400], 850, 1200) > 0.4


def _share(values: NDArray[Any], low: float, high: float) -> float:
    return float(((values >= low) & (values <= high)).mean()) if values.size else 0.0


def _read(path: Path) -> _Stack:
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(f"{path}: a volume must be one of {', '.join(SUFFIXES)}. Convert it to NIfTI.")
    is_numpy = path.suffix.lower() in (".npy", ".npz")
    try:
        return _numpy(path) if is_numpy else _nifti(path)
    except InputError:
        raise
    except Exception as error:  # a damaged volume raises zip, zlib, header, OS and value errors alike
        cause = shorten(str(error), 120)
        if is_numpy and isinstance(error, ValueError):  # NumPy's own words would advise loading a pickle
            cause = "it is not a whole array of numbers, and pickles are not loaded"
        raise InputError(f"{path}: cannot read this volume ({cause}). Copy or save it again.") from None


def _numpy(path: Path) -> _Stack:
    if path.suffix.lower() == ".npy":
        voxels = np.load(path, mmap_mode="r", allow_pickle=False)
    else:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            keys = [key for key in _NPZ_KEYS if key in archive] or archive.files
            if len(keys) != 1:
                raise InputError(f"{path}: cannot tell the volume among {some(keys)}. Save it under the key 'data'.")
            voxels = archive[keys[0]]
    voxels = _three_axes(path, voxels)
    first, second, third = voxels.shape
    return _Stack(np.moveaxis(voxels, 2, 0) if first == second != third else voxels)  # slices are usually square


def _nifti(path: Path) -> _Stack:
    nibabel = require("nibabel", "Reading NIfTI")
    image = nibabel.as_closest_canonical(nibabel.squeeze_image(nibabel.load(path)))
    # From right-anterior-superior order to a radiologist's: head first, front at the top, patient's right on the left.
    voxels = _three_axes(path, np.asanyarray(image.dataobj))[::-1, ::-1, ::-1].T
    spacing = [float(size) for size in nibabel.affines.voxel_sizes(image.affine)[::-1]]
    axis = int(np.argmax(spacing)) if max(spacing) > 2 * sorted(spacing)[1] else 0  # thick slices keep their plane
    height, width = (size for other, size in enumerate(spacing) if other != axis)
    centres = [(voxels.shape[2] / 2, voxels.shape[1] / 2, index) for index in reversed(range(len(voxels)))]
    heights = nibabel.affines.apply_affine(image.affine, centres)[:, 2] if axis == 0 else None
    return _Stack(np.moveaxis(voxels, axis, 0), width / height, _PLANES[axis], heights)


def _three_axes(path: Path, voxels: NDArray[Any]) -> NDArray[Any]:
    shape = voxels.shape
    while voxels.ndim > 3 and 1 in (voxels.shape[0], voxels.shape[-1]):
        voxels = voxels[0] if voxels.shape[0] == 1 else voxels[..., 0]
    if voxels.ndim != 3 or not voxels.size or voxels.dtype.kind not in "biuf":
        raise InputError(
            f"{path}: expected a 3D array of numbers but found shape {shape} of {voxels.dtype}. "
            "Save one channel or time point, as (slices, height, width)."
        )
    return voxels
