"""A 2D image as an upright 8-bit PNG or JPEG of bounded size."""

import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from medeval_lib.errors import InputError
from medeval_lib.llm.chat import Picture

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000")
_SMALL_BYTES = 4_000_000
_JPEG_QUALITY = 92


def picture(name: str, data: bytes, max_side: int) -> Picture:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            image.load()
            if len(data) <= _SMALL_BYTES and max(image.size) <= max_side and _is_plain(image):
                return Picture(data, f"image/{image.format}".lower())
            upright = ImageOps.exif_transpose(image)
            return encode(_eight_bit(upright), max_side, lossy=image.format in ("JPEG", "MPO"))
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        cause = "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"{name}: cannot read this image ({cause}). Copy it again, or save it as PNG.") from None


def encode(image: Image.Image, max_side: int, *, lossy: bool = False, pixel_width: float = 1.0) -> Picture:
    """`pixel_width` is a pixel's width over its height; the picture gets square pixels."""
    width, height = image.width * max(pixel_width, 1), image.height / min(pixel_width, 1)
    scale = min(1, max_side / max(width, height))
    fitted = image.resize((max(1, round(width * scale)), max(1, round(height * scale))), Image.Resampling.LANCZOS)
    fitted.info.clear()  # a colour profile no longer fits the converted pixels
    buffer = io.BytesIO()
    fitted.save(buffer, "JPEG" if lossy else "PNG", quality=_JPEG_QUALITY)
    return Picture(buffer.getvalue(), "image/jpeg" if lossy else "image/png")


def grey(values: ArrayLike, levels: ArrayLike, shades: ArrayLike = (0, 255)) -> Image.Image:
    """Map `levels` to `shades`, linearly in between. NaN counts as the lowest level."""
    steps = np.asarray(levels, float)
    numbers = np.nan_to_num(np.asarray(values, float), nan=steps[0])
    if steps[0] == steps[-1]:
        steps[-1] += 1 + abs(steps[-1])
    return Image.fromarray(np.interp(numbers, steps, np.asarray(shades, float)).round().astype(np.uint8))


def _is_plain(image: Image.Image) -> bool:
    """Whether every server will see the file as it is meant to be seen."""
    return (
        image.format in ("JPEG", "PNG")
        and image.mode in ("L", "RGB")
        and not image.has_transparency_data
        and not getattr(image, "is_animated", False)
        and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    )


def _eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips at 255, which whitens an X-ray
        values = np.asarray(image)
        finite = values[np.isfinite(values)]
        return grey(values, (finite.min(), finite.max()) if finite.size else (0, 1))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image.convert("L" if image.mode in ("1", "L") else "RGB")
