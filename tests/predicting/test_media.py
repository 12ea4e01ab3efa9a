"""Images, volumes and videos as a model sees them. Every file here is invented."""

import io
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import nibabel
import numpy as np
import pytest
from invented_video import make_video, time_shown
from PIL import Image

from medeval_lib.errors import InputError
from medeval_lib.llm.chat import Picture
from medeval_lib.predicting.media import PetCt, Sampling, Still, Video, Volume, parts, video


def pixels(*media, **sampling):
    shown = parts(media, Sampling(**sampling))
    return [np.asarray(Image.open(io.BytesIO(part.data))) for part in shown if isinstance(part, Picture)]


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_small_plain_image_passes_unchanged(write, kind):
    data = encoded(Image.new("RGB", (20, 10), "red"), kind)
    expected = [Picture(data, f"image/{kind.lower()}")] * 2
    assert parts([Still(data), Still(write("wrong-suffix.bmp", data))], Sampling()) == expected


def test_images_are_limited_in_size_and_number():
    still = Still(encoded(Image.new("L", (400, 100)), "PNG"))
    assert [image.shape for image in pixels(*[still] * 5, max_side=40, max_images=2)] == [(10, 40)] * 2


@pytest.mark.parametrize(("dtype", "kind"), [(np.uint16, "PNG"), (np.int32, "TIFF"), (np.float32, "TIFF")])
def test_deep_images_are_scaled_and_not_clipped(dtype, kind):
    image = Image.fromarray(np.array([[1000, 2000, 4000]], dtype))
    assert pixels(Still(encoded(image, kind)))[0].tolist() == [[0, 85, 255]]


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.new("RGB", (8, 8), "red").convert("P"), "GIF", (255, 0, 0)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 8), (9, 255)), "PNG", (9, 9, 9)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("1", (8, 8), 1), "BMP", 255),
    ],
)
def test_other_modes_keep_their_colour(image, kind, colour):
    assert pixels(Still(encoded(image, kind)))[0][0, 0] == pytest.approx(colour, abs=3)


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert pixels(Still(encoded(Image.new("L", (30, 10)), "JPEG", exif=exif)))[0].shape == (30, 10)


@pytest.mark.parametrize(
    ("kind", "name", "content"),
    [
        (Still, "text.png", b"not an image"),
        (Still, "cut.jpg", encoded(Image.effect_noise((64, 64), 50), "JPEG")[:900]),
        (Volume, "empty.npy", b""),
        (Volume, "cut.npz", b"PK\x03\x04 and no more"),
        (Volume, "text.nii.gz", b"not a volume"),
        (Volume, "scan.dcm", b"DICM"),
        (Video, "text.mp4", b"not a video"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_or_absent_file_is_named(write, kind, name, content):
    path = write(name, content)
    for file in (path, path.with_name(f"absent-{name}")):
        with pytest.raises(InputError, match=file.name):
            parts([kind(file)], Sampling())


def numbered(depth=20, side=6):
    return np.broadcast_to(np.arange(depth, dtype=np.uint8)[:, None, None], (depth, side, side))


@pytest.mark.parametrize("voxels", [numbered(), numbered()[None], numbered()[..., None], numbered().transpose(1, 2, 0)])
def test_slices_are_evenly_spaced_and_share_a_window(tmp_path, voxels):
    np.save(tmp_path / "v.npy", voxels)
    np.savez(tmp_path / "v.npz", spacing=[1, 1, 1], data=voxels)
    for name in ("v.npy", "v.npz"):
        assert [image.max() for image in pixels(Volume(tmp_path / name), slices=4)] == [2, 7, 12, 17]
    assert len(pixels(Volume(tmp_path / "v.npy"), slices=50)) == 20


@pytest.mark.parametrize("value", [np.nan, np.inf, 0, 700, -3])
@pytest.mark.parametrize("modality", ["", "PET", "CT"])
@pytest.mark.filterwarnings("error")
def test_a_constant_volume_gives_flat_slices(tmp_path, value, modality):
    np.save(tmp_path / "v.npy", np.full((3, 4, 4), value))
    assert len(np.unique(pixels(Volume(tmp_path / "v.npy", modality)))) == 1


def test_ct_shows_lung_soft_tissue_and_bone_whatever_the_padding(tmp_path):
    units = [np.nan, -3024, -1000, -800, -100, 40, 80, 400, 3000]
    np.save(tmp_path / "ct.npy", np.tile(units, (2, 3, 1)))
    nan, padding, air, lung, fat, muscle, enhanced, bone, metal = map(int, pixels(Volume(tmp_path / "ct.npy"))[0][0])
    assert nan == padding == air == 0 < lung < fat < muscle < enhanced - 10 < bone < metal == 255


@pytest.mark.parametrize(("modality", "padding"), [("CT", -2000), ("", -2000), ("CT", 24)])
def test_ct_as_the_scanner_stored_it_looks_the_same(tmp_path, modality, padding):
    """ViMed-PET's arrays lack the intercept. The tissues are air, fat, muscle, a lesion, bone and lung."""
    units = np.array([-1000, -100, 40, 100, 600, -800])
    np.save(tmp_path / "ct.npy", np.tile([padding, *(units + 1024)], (2, 3, 1)).astype(np.int16))
    assert pixels(Volume(tmp_path / "ct.npy", modality))[0][0].tolist() == [0, 0, 88, 144, 168, 239, 15]


def test_a_crop_of_bone_in_hounsfield_units_is_not_taken_for_stored_values(tmp_path):
    np.save(tmp_path / "ct.npy", np.tile([-110, 40, 40, 450, 600, 700, 1000, 1400], (2, 3, 1)))
    assert pixels(Volume(tmp_path / "ct.npy", "CT"))[0][0, 1] == 144


def test_one_hot_voxel_does_not_wash_out_pet(tmp_path):
    uptake = np.full((5, 40, 40), 100.0)
    uptake[:, 0], uptake[:, 1], uptake[0, 5, 5] = 0, 400, 1e6
    np.save(tmp_path / "pet.npy", uptake)
    assert pixels(Volume(tmp_path / "pet.npy", "PET"))[2][:3, 0].tolist() == [255, 0, 191]


@pytest.mark.parametrize("codes", ["RAS", "LPS", "SLA", "PIR"])
def test_nifti_is_shown_as_radiologists_view_it(tmp_path, codes):
    voxels = np.zeros((8, 6, 4), np.uint8)
    voxels[-1, -1, -1] = 255  # right, front, top
    turn = nibabel.orientations.ornt_transform(*map(nibabel.orientations.axcodes2ornt, ("RAS", codes)))
    nibabel.Nifti1Image(voxels[..., None], np.eye(4)).as_reoriented(turn).to_filename(tmp_path / "v.nii.gz")
    shown = np.array(pixels(Volume(tmp_path / "v.nii.gz")))
    assert (shown.shape, shown[0, 0, 0]) == ((4, 6, 8), 255)


def test_thick_slices_keep_their_plane_and_pixels_become_square(tmp_path):
    nibabel.Nifti1Image(np.zeros((3, 10, 10), np.int16), np.diag([6, 1, 2, 1])).to_filename(tmp_path / "v.nii")
    assert "sagittal" in parts([Volume(tmp_path / "v.nii")], Sampling())[0]
    assert [image.shape for image in pixels(Volume(tmp_path / "v.nii"))] == [(20, 10)] * 3


def test_pet_and_ct_are_paired_by_fraction_or_by_height(tmp_path):
    def nifti(name, depth, thickness, bottom):
        affine = nibabel.affines.from_matvec(np.diag([2, 2, thickness]), [0, 0, bottom])
        nibabel.Nifti1Image(np.array(numbered(depth).T), affine).to_filename(tmp_path / name)
        return tmp_path / name

    np.save(tmp_path / "pet.npy", numbered(10))
    np.save(tmp_path / "ct.npy", numbered(40))
    pair = PetCt(tmp_path / "pet.npy", tmp_path / "ct.npy")
    assert parts([pair], Sampling(slices=2))[1::2] == ["PET 1:", "CT 1:", "PET 2:", "CT 2:"]
    assert [image.max() for image in pixels(pair, slices=2)[1::2]] == [10, 30]
    pet = nifti("pet.nii", 4, 4, 20)
    assert [image.max() for image in pixels(PetCt(pet, nifti("ct.nii", 40, 2, 0)))[1::2]] == [16, 14, 12, 10]
    with pytest.raises(InputError, match="different parts"):
        pixels(PetCt(pet, nifti("far.nii", 4, 2, 500)))


def test_arrays_that_are_not_one_volume_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{"a": 1}]))
    (tmp_path / "pickled.npy").write_bytes(pickle.dumps(numbered()))
    np.save(tmp_path / "series.npy", np.zeros((2, 3, 4, 4)))
    np.savez(tmp_path / "two.npz", a=numbered(), b=numbered())
    causes = {"objects.npy": "pickles", "pickled.npy": "pickles", "series.npy": "3D array", "two.npz": "key 'data'"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            pixels(Volume(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "codec", "first"),
    [("v.mp4", "libx264", 0), ("v.avi", "mpeg4", 0), ("v.mkv", "mpeg4", 50), ("v.ts", "libx264", 50)],
)
@pytest.mark.parametrize("frames", [2, 10])
def test_frames_are_evenly_spaced_and_carry_their_true_time(tmp_path, name, codec, first, frames):
    found = video.spread(Video(make_video(tmp_path / name, codec=codec, first=first)), Sampling(frames=frames))
    middles = (np.arange(frames) + 0.5) * 10 / frames
    assert [frame.time for frame in found] == pytest.approx(middles, abs=0.11)
    assert [time_shown(frame.picture) for frame in found] == pytest.approx(middles, abs=0.25)


def test_a_clip_keeps_the_times_of_the_whole_video(tmp_path):
    path = make_video(tmp_path / "v.mp4")
    assert parts([Video(path, 4, 6)], Sampling(frames=2))[::2] == ["Frame at 4.50 s:", "Frame at 5.50 s:"]
    assert [frame.time for frame in video.spread(Video(path, 9.75, 99), Sampling())] == [9.8, 9.9]
    assert len(pixels(Video(make_video(tmp_path / "one.mp4", 1)))) == 1
    with pytest.raises(InputError, match="lasts 10 s"):
        pixels(Video(path, 11))


def test_a_long_video_is_not_decoded_whole(tmp_path, monkeypatch):
    decoded, decode_from = [], video._decode_from
    monkeypatch.setattr(video, "_decode_from", lambda *given: (decoded.append(f) or f for f in decode_from(*given)))
    assert len(pixels(Video(make_video(tmp_path / "v.mp4", 1000)), frames=4)) == 4
    assert len(decoded) < 70


def test_threads_get_the_same_bytes(tmp_path):
    np.save(tmp_path / "v.npy", numbered())
    still = Still(encoded(Image.effect_noise((64, 64), 50), "TIFF"))
    media = [still, Volume(tmp_path / "v.npy"), Video(make_video(tmp_path / "v.mp4"))]
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: tuple(parts(media, Sampling())), range(12)))) == 1


@pytest.mark.parametrize(("package", "kind", "name"), [("av", Video, "v.mp4"), ("nibabel", Volume, "v.nii")])
def test_a_missing_package_gives_the_remedy(monkeypatch, write, package, kind, name):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match="make predict-tools"):
        pixels(kind(write(name, b"")))


def test_sampling_needs_positive_numbers():
    with pytest.raises(InputError, match="max-side must be at least 1"):
        Sampling(max_side=0)
