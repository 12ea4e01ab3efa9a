"""DICOM files as a model sees them. The shades follow from the standard's formulas, by hand."""

import io
import sys

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from medeval_lib.errors import InputError
from medeval_lib.llm.chat import Picture
from medeval_lib.predicting.media import Sampling, Still, parts


def dicom(values, kind="MONOCHROME2", compression=None, **tags):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(values, kind, 8 * values.itemsize)
    dataset.update({"PatientName": "Invented^Name", **tags})
    if compression:
        dataset.compress(compression)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def shown(source, **sampling):
    found = parts([Still(source)], Sampling(**sampling))
    return [np.asarray(Image.open(io.BytesIO(part.data))) for part in found if isinstance(part, Picture)]


STORED = np.array([[0, 1000, 1040, 1100, 3000]], np.uint16)
WINDOW = {"RescaleSlope": 1, "RescaleIntercept": -1000, "WindowCenter": [50.5, 0], "WindowWidth": [101, 9]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (dicom(STORED, **WINDOW), [0, 0, 102, 255, 255]),
        (dicom(STORED, compression=uid.RLELossless, **WINDOW), [0, 0, 102, 255, 255]),
        (dicom(STORED, "MONOCHROME1", **WINDOW), [255, 255, 153, 0, 0]),
        (dicom(STORED, Modality="CT", RescaleSlope=1, RescaleIntercept=-1000), [0, 128, 144, 168, 255]),
        (dicom(np.array([[[255, 0, 0], [0, 9, 0]]], np.uint8), "RGB"), [[255, 0, 0], [0, 9, 0]]),
        (dicom(np.array([[[65535, 0, 257]]], np.uint16), "RGB"), [[255, 0, 1]]),
    ],
    ids=["window", "compressed", "white is low", "CT", "colour", "deep colour"],
)
def test_the_files_own_scale_and_window_are_applied(write, content, expected):
    assert shown(write("no-suffix", content))[0][0].tolist() == expected


def test_frames_are_spread_and_pixels_become_square():
    frames = np.broadcast_to(np.arange(20, dtype=np.uint8)[:, None, None], (20, 4, 4)).copy()
    pictures = shown(dicom(frames, PixelSpacing=[1, 2]), slices=4)
    assert [(picture.shape, picture.max()) for picture in pictures] == [((4, 8), value) for value in (2, 7, 12, 17)]


def test_the_header_is_not_sent():
    (picture,) = parts([Still(dicom(STORED))], Sampling())
    assert b"Invented" not in picture.data


def test_what_cannot_be_read_is_called_dicom(write, monkeypatch):
    for content in (dicom(STORED)[:-4], b"text"):
        with pytest.raises(InputError, match=r"bad\.dcm: cannot read this DICOM"):
            shown(write("bad.dcm", content))
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(InputError, match=r"DICOM needs the package pydicom.*make predict-tools"):
        shown(b"\0" * 128 + b"DICM")
