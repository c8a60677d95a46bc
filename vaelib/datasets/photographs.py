"""Read a folder of ordinary photographs into one array."""

import contextlib
import io
import os
import re
import unicodedata
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from . import checks

MAX_FILES = 100_000
MAX_VALUES = 250_000_000  # A gigabyte of float32.
MAX_PIXELS = 120_000_000  # Of one picture, as it is stored.
# Pillow knows more, but some of those are not pictures, and EPS starts another program.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM")
_HIDDEN = "hidden"


def read_images(
    folder: str | os.PathLike[str],
    size: int | tuple[int, int],
    *,
    grey: bool = False,
    return_files: bool = False,
) -> np.ndarray | tuple[np.ndarray, list[Path], dict[Path, str]]:
    """The pictures in `folder` and its subfolders, in order of name, from 0 (black) to 1 (white).

    The result is float32 of shape (pictures, height, width, 3), or (..., 1) with `grey`. `size` is
    the side of a square, or (height, width). Each picture is turned upright, laid on white, and
    cropped about its centre to that shape.

    A warning names the files that were passed over. With `return_files` there is no warning, and
    the result is `x, files, passed_over`: each picture's path, and the reason for each other path.
    """
    sides = size if isinstance(size, tuple | list) else (size, size)
    if len(sides) != 2:
        raise ValueError(f"size must be one number or (height, width), not {size!r}.")
    height, width = (checks.whole("size", side) for side in sides)
    shape = height, width, 1 if grey else 3
    root = Path(folder).expanduser()
    paths, passed_over = _listing(root)
    if len(paths) * height * width * shape[2] > MAX_VALUES:
        raise ValueError(
            f"{len(paths):,} files at {height} × {width} would pass the limit of {MAX_VALUES:,} "
            "values. Choose a smaller size, or a folder with fewer files."
        )

    x, files = np.empty((len(paths), *shape), np.float32), list[Path]()
    for path in paths:
        try:
            picture = _picture(path, height, width)
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise many kinds on a damaged file.
            passed_over[path] = _reason(path, error)
        else:
            x[len(files)] = np.atleast_3d(np.asarray(picture.convert("L" if grey else "RGB"))) / 255
            files.append(path)

    summary = _summary(root, passed_over)
    if not files:
        raise ValueError(f"{root} holds no picture that can be read.{summary}")
    if return_files:
        return x[: len(files)], files, passed_over
    if summary:
        warnings.warn(f"Pictures read: {len(files):,}.{summary}", stacklevel=2)
    return x[: len(files)]


def _listing(root: Path) -> tuple[list[Path], dict[Path, str]]:
    """The files worth opening, in order, and the reason for leaving each other path alone."""
    if not root.is_dir():
        raise FileNotFoundError(f"{root} is not a folder. Give the one that holds the pictures.")
    files, passed_over, folders = [], {}, [root]
    for folder in folders:  # The list grows as subfolders are found.
        try:
            for path in folder.iterdir():
                if path.name.startswith(".") or path.name == "__MACOSX":
                    passed_over[path] = _HIDDEN
                elif path.is_file():
                    files.append(path)
                elif path.is_dir() and not path.is_symlink():
                    folders.append(path)
                else:
                    passed_over[path] = "a link to a folder, a broken link or a special file"
                if len(files) + len(passed_over) + len(folders) - 1 > MAX_FILES:
                    raise ValueError(
                        f"{root} holds more than {MAX_FILES:,} files and folders. "
                        "Give a folder that holds only the pictures."
                    )
        except OSError as error:
            passed_over[folder] = _reason(folder, error)
    return sorted(files, key=_place), passed_over


def _place(path: Path) -> tuple:
    """A sort key that is the same on every system: case is ignored, and 2 comes before 10."""
    names = [unicodedata.normalize("NFC", name) for name in path.parts]
    pieces = [re.split("([0-9]+)", name.casefold()) for name in names]
    return [[int(p) if i % 2 else p for i, p in enumerate(name)] for name in pieces], names


def _picture(path: Path, height: int, width: int) -> Image.Image:
    """The first frame of a file as a viewer shows it, in 8-bit sRGB of the size asked for."""
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    # Pillow warns of odd tags, and of sizes that are judged here.
    with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats) as stored:
        if stored.width * stored.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        stored.draft(None, (4 * max(height, width),) * 2)  # A JPEG can decode at a smaller scale.
        stored.load()
        ImageOps.exif_transpose(stored, in_place=True)
        picture = ImageOps.fit(_opaque(_eight_bit(stored)), (width, height))
        if profile := stored.info.get("icc_profile"):
            with contextlib.suppress(ImageCms.PyCMSError):  # Viewers ignore a bad profile too.
                srgb = ImageCms.createProfile("sRGB")
                picture = (
                    ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")
                    or picture
                )
        return picture.convert("RGB")


def _eight_bit(picture: Image.Image) -> Image.Image:
    """Scale deep greys, which Pillow's own conversion would clip to white or black."""
    if not picture.mode.startswith(("I", "F")):
        return picture
    values = np.asarray(picture)
    white = 1 if picture.mode == "F" else 65535
    signed = picture.mode == "I" and picture.format == "TIFF"
    if signed or not 0 <= values.min() <= values.max() <= white:
        raise ValueError("its numbers have no agreed white. Save it with 8 or 16 bits")
    levels = np.rint(values * np.float32(255 / white)).astype(np.uint8)
    if "transparency" in picture.info:
        levels[values == picture.info["transparency"]] = 255
    return Image.fromarray(levels)


def _opaque(picture: Image.Image) -> Image.Image:
    """RGB, with white behind whatever is transparent. CMYK is kept for its colour profile."""
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture if picture.mode in ("RGB", "CMYK") else picture.convert("RGB")


def _reason(path: Path, error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"more than {MAX_PIXELS:,} pixels"
    if not isinstance(error, UnidentifiedImageError):
        return f"unreadable: {getattr(error, 'strerror', None) or error}"
    if path.suffix.lower() in (".heic", ".heif"):
        return "HEIC is not supported: export it as JPEG"
    return "damaged, or not a picture in a supported format"


def _summary(root: Path, passed_over: dict[Path, str]) -> str:
    """A sentence on the first few paths that the user can see, or nothing if there are none."""
    paths = sorted((path for path, why in passed_over.items() if why != _HIDDEN), key=_place)
    named = [f"{path.relative_to(root)} ({passed_over[path]})" for path in paths[:5]]
    more = f"; and {len(paths) - 5:,} more" if len(paths) > 5 else ""
    return f" Passed over: {'; '.join(named)}{more}." if paths else ""
