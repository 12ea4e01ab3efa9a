"""A DICOM file's pixels, as a viewer would first show them. Its header, which may name the patient, goes nowhere."""

import io
from typing import Any

import numpy as np
from PIL import Image

from medeval_lib.basics.wording import shorten
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import Picture
from medeval_lib.predicting.media import images, volumes
from medeval_lib.predicting.media.extra import require
from medeval_lib.predicting.media.kinds import Sampling

_SUFFIXES = (".dcm", ".dicom")


def is_dicom(name: str, data: bytes) -> bool:
    """Older files lack the mark, and many have no suffix."""
    return data[128:132] == b"DICM" or name.lower().endswith(_SUFFIXES)


def frames(name: str, data: bytes, sampling: Sampling) -> list[str | Picture]:
    """Its one picture, or evenly spaced ones of several frames."""
    pydicom = require("pydicom", "Reading DICOM")
    try:
        dataset = pydicom.dcmread(io.BytesIO(data), force=True)
        if not any(tag in dataset for tag in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
            raise ValueError("it holds no pixels")
        if "TransferSyntaxUID" not in dataset.file_meta:
            dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian  # the standard's default
        total = int(dataset.get("NumberOfFrames") or 1)
        chosen = volumes.evenly(total, sampling.slices)
        pixels = np.stack([pydicom.pixels.pixel_array(dataset, index=index) for index in chosen])
        shown = _shades(pydicom, dataset, pixels)
        height, width = dataset.get("PixelSpacing") or dataset.get("ImagerPixelSpacing") or (1, 1)
        pixel_width = float(width) / float(height) if width and height else 1.0
    except Exception as error:  # a damaged file, or a compression that needs a plugin, raises almost anything
        raise InputError(
            f"{name}: cannot read this DICOM image ({shorten(' '.join(str(error).split()), 200)}). "
            f"{'Install python-gdcm, or save it as PNG' if 'plugin' in str(error) else 'Give a whole image file'}."
        ) from None
    pictures = [images.encode(image, sampling.max_side, pixel_width=pixel_width) for image in shown]
    return [*pictures] if total == 1 else [f"{len(chosen)} evenly spaced frames of {total}, in order.", *pictures]


def _shades(pydicom: Any, dataset: Any, pixels: Any) -> list[Image.Image]:
    kind = dataset.PhotometricInterpretation
    if kind == "PALETTE COLOR":
        pixels = pydicom.pixels.apply_color_lut(pixels, dataset)
    if pixels.ndim == 4:
        most = np.iinfo(pixels.dtype).max if kind == "PALETTE COLOR" else 2**dataset.BitsStored - 1
        return [images.grey(frame, (0, most)) for frame in pixels]
    values = pydicom.pixels.apply_modality_lut(pixels, dataset)
    if "VOILUTSequence" in dataset:
        values = pydicom.pixels.apply_voi_lut(values.astype(int), dataset)
        levels, shades = (0, 2 ** dataset.VOILUTSequence[0].LUTDescriptor[2] - 1), (0, 255)
        return [images.grey(frame, levels, _turned(shades, kind)) for frame in values]
    window = _own_window(dataset) or volumes.window_of(values, "CT" if dataset.get("Modality") == "CT" else "")
    return [images.grey(frame, window[0], _turned(window[1], kind)) for frame in values]


def _own_window(dataset: Any) -> volumes.Window | None:
    """The first that the file suggests, with the ends that the standard gives it (PS3.3, C.11.2.1.2)."""
    if dataset.get("WindowCenter") is None or not dataset.get("WindowWidth"):
        return None
    centre, width = (float(np.ravel(value)[0]) for value in (dataset.WindowCenter, dataset.WindowWidth))
    return (centre - width / 2, centre + width / 2 - 1), (0, 255)


def _turned(shades: tuple[int, ...], kind: str) -> tuple[int, ...]:
    """Many radiographs store white as the lowest value."""
    return tuple(255 - shade for shade in shades) if kind == "MONOCHROME1" else shades
