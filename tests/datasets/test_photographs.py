"""A folder of photographs gives the same pictures however they were saved."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

from vaelib import datasets
from vaelib.datasets import photographs

# Six patches of colour, 32 pixels a side, which no turn or mirror leaves unchanged.
PATCHES = np.uint8(
    [[[200, 40, 40], [40, 160, 60], [50, 60, 210]], [[230, 220, 70], [20, 20, 20], [150, 150, 150]]]
)
PIXELS = PATCHES.repeat(32, axis=0).repeat(32, axis=1)
SCENE = Image.fromarray(PIXELS)


def patches(folder, **options):
    """The middle of each patch of the folder's only picture, from 0 to 255."""
    (picture,) = datasets.read_images(folder, (10, 15), **options)
    return 255 * picture[2::5, 2::5]


def names(paths, folder):
    return [path.relative_to(folder).as_posix() for path in paths]


@pytest.mark.parametrize(
    ("form", "mode"),
    [
        *[(form, "RGB") for form in ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF")],
        *[("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "RGBA"), ("PNG", "P")],
    ],
)
def test_every_format_gives_the_same_colours_whatever_its_name(tmp_path, form, mode):
    picture = SCENE.quantize() if mode == "P" else SCENE.convert(mode)
    picture.save(tmp_path / "holiday.txt", form, quality=95 if form in ("JPEG", "WEBP") else None)
    np.testing.assert_allclose(patches(tmp_path), PATCHES, atol=4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_a_rotation_tag_is_obeyed(tmp_path, tag, suffix):
    # The tag says which sides of the scene the stored first row and first column show.
    rows = PIXELS[::-1] if tag in (3, 4, 7, 8) else PIXELS
    rows = rows[:, ::-1] if tag in (2, 3, 6, 7) else rows
    exif = Image.Exif()
    exif[274] = tag
    stored = Image.fromarray(rows.swapaxes(0, 1) if tag > 4 else rows)
    stored.save(tmp_path / f"a.{suffix}", exif=exif)
    np.testing.assert_allclose(patches(tmp_path), PATCHES, atol=4)


@pytest.mark.parametrize(
    ("suffix", "white", "dtype"),
    [("png", 65535, "<u2"), ("tif", 65535, ">u2"), ("pgm", 65535, "i4"), ("tif", 1, "f4")],
)
def test_deep_greys_are_scaled_and_not_clipped(tmp_path, suffix, white, dtype):
    Image.fromarray((PIXELS[..., 0] / 255 * white).astype(dtype)).save(tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(patches(tmp_path, grey=True), PATCHES[..., :1], atol=1)


@pytest.mark.parametrize(
    ("mode", "colour", "options", "shown"),
    [
        ("RGBA", (0, 0, 0, 0), {}, (255, 255, 255)),
        ("RGBA", (255, 0, 0, 51), {}, (255, 204, 204)),
        ("LA", (0, 51), {}, (204, 204, 204)),
        ("P", (9, 9, 9), {"transparency": 0}, (255, 255, 255)),
        ("RGB", (9, 9, 9), {"transparency": (9, 9, 9)}, (255, 255, 255)),
        ("I;16", 300, {"transparency": 300}, (255, 255, 255)),
        ("1", 1, {}, (255, 255, 255)),
    ],
)
def test_white_shows_through_what_is_transparent(tmp_path, mode, colour, options, shown):
    Image.new(mode, (5, 5), colour).save(tmp_path / "a.png", **options)
    np.testing.assert_allclose(patches(tmp_path)[0, 0], shown, atol=1)


def test_a_colour_profile_is_obeyed_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    for profile, shown in (swapped, PATCHES[..., ::-1]), (b"nonsense", PATCHES):
        SCENE.save(tmp_path / "a.png", icc_profile=profile)
        np.testing.assert_allclose(patches(tmp_path), shown, atol=2)


def test_a_picture_is_cropped_about_its_centre_and_grey_is_its_brightness(tmp_path):
    SCENE.resize((1920, 1280), Image.Resampling.NEAREST).save(tmp_path / "a.jpg")
    x = datasets.read_images(tmp_path, (10, 5), grey=True)
    assert (x.shape, x.dtype) == ((1, 10, 5, 1), np.float32)
    brightness = PATCHES[:, 1] @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(255 * x[0, 2::5, 2, 0], brightness, atol=2)


def test_pictures_come_in_order_and_all_else_is_accounted_for(tmp_path):
    good = ["a/9.png", "a/10.png", "B.png", "img2.png", "IMG10.png", "ü.png"]
    hidden = [".ipynb_checkpoints/B.png", "__MACOSX/B.png"]
    for shade, name in reversed([*enumerate(good + hidden)]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (1 + shade, 7), shade).save(tmp_path / name)
    SCENE.save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:-200])
    Image.new("F", (4, 4), 300).save(tmp_path / "depth.tif")
    SCENE.save(tmp_path / "drawing.eps")
    for name in "empty.png", "notes.txt", "phone.HEIC", ".DS_Store":
        (tmp_path / name).write_bytes(b"" if "empty" in name else b"some other thing")

    x, files, passed_over = datasets.read_images(tmp_path, 2, return_files=True)
    assert names(files, tmp_path) == good
    np.testing.assert_allclose(255 * x[:, 0, 0, 0], range(6), atol=1e-4)
    reasons = {path.name: why for path, why in passed_over.items()}
    assert len(reasons) == 9 and reasons[".ipynb_checkpoints"] == "hidden"
    assert "unreadable" in reasons["cut.jpg"] and "no agreed white" in reasons["depth.tif"]
    assert "JPEG" in reasons["phone.HEIC"] and "supported format" in reasons["drawing.eps"]
    with pytest.warns(UserWarning, match=r"read: 6\. Passed over: cut\.jpg .*; and 1 more\."):
        np.testing.assert_array_equal(datasets.read_images(str(tmp_path), 2), x)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["JPEG", "PNG", "GIF", "BMP", "WEBP"]), st.integers(0, 600), st.binary())
def test_a_damaged_file_never_costs_the_others(tmp_path_factory, form, start, noise):
    folder, saved = tmp_path_factory.mktemp("pictures"), io.BytesIO()
    SCENE.save(saved, form)
    (folder / "a").write_bytes(saved.getvalue()[:start] + noise)
    SCENE.save(folder / "b.png")
    x, files, passed_over = datasets.read_images(folder, (64, 96), return_files=True)
    assert sorted(names([*files, *passed_over], folder)) == ["a", "b.png"]
    np.testing.assert_allclose(255 * x[-1], PIXELS, atol=1e-4)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_picture_is_passed_over_from_its_header(tmp_path, side):
    SCENE.save(tmp_path / "a.bmp")
    saved = (tmp_path / "a.bmp").read_bytes()
    (tmp_path / "a.bmp").write_bytes(saved[:18] + struct.pack("<2i", side, side) + saved[26:])
    with pytest.raises(ValueError, match=r"no picture .* a\.bmp \(more than 120,000,000 pixels"):
        datasets.read_images(tmp_path, 8)


def test_bad_requests_are_refused_with_their_cause(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"holds no picture that can be read\.$"):
        datasets.read_images(tmp_path, 8)
    for name in "a.png", "b.png":
        SCENE.save(tmp_path / name)
    with pytest.raises(FileNotFoundError, match="not a folder"):
        datasets.read_images(tmp_path / "a.png", 8)
    for size, cause in (0, "size must"), ((8, 8, 3), "height, width"), (10**5, "smaller size"):
        with pytest.raises(ValueError, match=cause):
            datasets.read_images(tmp_path, size)
    monkeypatch.setattr(photographs, "MAX_FILES", 1)
    with pytest.raises(ValueError, match="more than 1 files"):
        datasets.read_images(tmp_path, 8)
