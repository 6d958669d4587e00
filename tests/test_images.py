import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from landsure import InputError, images
from landsure.align import warp
from landsure.images import read_image, to_grey, to_rgb

FORMS = {
    "fortran": lambda a: (np.asfortranarray(a), "rgb"),
    "reversed view": lambda a: (a[..., ::-1].copy()[..., ::-1], "rgb"),
    "bgr": lambda a: (a[..., ::-1].copy(), "bgr"),
    "bgr view": lambda a: (a[..., ::-1], "bgr"),
    "rgba": lambda a: (np.dstack([a, 255 - a[..., 0]]), "rgb"),
    "every other": lambda a: (a.repeat(2, 0).repeat(2, 1)[::2, ::2], "rgb"),
    "flipped twice": lambda a: (a[::-1, ::-1].copy()[::-1, ::-1], "rgb"),
    "uint16": lambda a: (a * np.uint16(257), "rgb"),
    "big-endian": lambda a: ((a * np.uint16(257)).astype(">u2"), "rgb"),
    "float16": lambda a: ((a / 255).astype(np.float16), "rgb"),
    "float32": lambda a: ((a / 255).astype(np.float32), "rgb"),
    "float64 planes": lambda a: ((a / 255).transpose(2, 0, 1).copy().transpose(1, 2, 0), "rgb"),
    "pillow": lambda a: (Image.fromarray(a), "rgb"),
    "pillow knows its order": lambda a: (Image.fromarray(a), "bgr"),
}


@given(st.integers(1, 4), st.integers(1, 110), st.sampled_from(sorted(FORMS)))
def test_every_form_of_a_picture_gives_the_same_pixels(isa, height, width, form):
    rgb = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    grey = to_grey(*FORMS[form](rgb))
    np.testing.assert_array_equal(grey, (rgb @ [77, 150, 29] + 128) // 256)
    assert np.abs(grey - rgb @ [0.299, 0.587, 0.114]).max() < 1
    np.testing.assert_array_equal(to_rgb(*FORMS[form](rgb)), rgb)


@given(st.integers(1, 600), st.integers(1, 150), st.sampled_from([0.3, 1]))
def test_column_major_views_give_the_same_pixels_and_chips(isa, height, width, zoom):
    rgb = np.random.default_rng(width).integers(0, 256, (width, height, 3), np.uint8)
    turn = zoom * np.array([[0.8, 0.6, 5], [-0.6, 0.8, 20]])
    for view in (np.rot90(rgb), rgb[..., 0].T, np.asfortranarray(np.rot90(rgb, -1) / 255)):
        plain = np.ascontiguousarray(view)
        np.testing.assert_array_equal(to_grey(view), to_grey(plain))
        np.testing.assert_array_equal(warp(view, turn, (200, 90)), warp(plain, turn, (200, 90)))


def test_16_bit_values_are_rounded(isa):
    values = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    np.testing.assert_array_equal(to_grey(values), np.round(values / 257))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, orientation, name):
    shown = np.arange(24, dtype=np.uint8).reshape(4, 6)
    stored = [
        shown, shown[:, ::-1], shown[::-1, ::-1], shown[::-1],
        shown.T, np.rot90(shown), shown[::-1, ::-1].T, np.rot90(shown, -1),
    ][orientation - 1]  # fmt: skip
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / name, exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / name), shown)
    with open(tmp_path / name, "rb") as file, Image.open(file) as picture:
        np.testing.assert_array_equal(to_grey(picture), shown)


def test_a_damaged_tag_does_not_hide_the_orientation(tmp_path):
    # Two tags: the orientation, and a resolution that holds text in place of a fraction.
    tags = struct.pack("<HHHIIHHI4sI", 2, 0x0112, 3, 1, 6, 0x011A, 2, 4, b"abc", 0)
    Image.new("L", (16, 8)).save(
        tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + tags, dpi=(72, 72)
    )
    assert read_image(tmp_path / "a.jpg").shape == (16, 8)


@pytest.mark.parametrize(
    ("mode", "name"), [("P", "a.png"), ("LA", "a.png"), ("CMYK", "a.tif"), ("I;16", "a.png")]
)
def test_files_of_other_modes(tmp_path, mode, name):
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16)
    wide = mode == "I;16"
    picture = (
        Image.fromarray(grey * np.uint16(257)) if wide else Image.fromarray(grey).convert(mode)
    )
    picture.save(tmp_path / name)
    np.testing.assert_array_equal(to_grey(tmp_path / name), grey)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((3, 20, 20), np.uint8), "channels go last"),
        (np.zeros((0, 5), np.uint8), "some pixels"),
        (np.zeros(5, np.uint8), "shape"),
        (np.zeros((5, 5), np.int32), "int32"),
        (np.zeros((5, 5), bool), "bool"),
        (np.full((5, 5), 200.0), "divide by 255"),
        (np.full((5, 50, 3), -0.2, np.float32), "0 to 1"),
        (np.full((5, 5), np.nan), "NaN"),
        (None, "imread"),
        ([[1, 2], [3, 4]], "list"),
    ],
)
def test_bad_images_name_their_cause(isa, image, cause):
    with pytest.raises(InputError, match=cause):
        to_grey(image)


def test_bad_files_name_their_cause(tmp_path, astronaut, monkeypatch):
    path = tmp_path / "a.jpg"
    Image.fromarray(astronaut).save(path)
    with monkeypatch.context() as patch:
        patch.setattr(images, "MAX_FILE_PIXELS", 1000)
        with pytest.raises(InputError, match="more than 1,000 pixels"):
            read_image(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"a\.jpg.*truncated"):
        read_image(path)
    path.write_text("words")
    with pytest.raises(InputError, match="not an image"):
        read_image(path)


class SortedColumn:
    """What a pandas column is after `sort_values`: `[label]` is not `[position]`."""

    iloc = None

    def __init__(self, values):
        self.values = values

    def __len__(self):
        return len(self.values)

    def __getitem__(self, label):
        return self.values[-1 - label]

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype)


def first_pixels(batch):
    seen = [None] * images.batch_length(batch)

    def work(arrays, rows, threads):
        seen[rows] = [array[0, 0] for array in arrays]

    images.run_batch(batch, work, 2, on_error=lambda row, error: seen.__setitem__(row, str(error)))
    return seen


@pytest.mark.parametrize("kind", [SortedColumn, np.array])
def test_a_column_of_paths_is_read_by_position(tmp_path, kind):
    paths = [str(tmp_path / f"{shade}.png") for shade in range(3)]
    for shade, path in enumerate(paths):
        Image.new("L", (8, 8), shade).save(path)
    assert first_pixels(kind(paths)) == [0, 1, 2]


@pytest.mark.parametrize("batch", [iter(["a.png"]), {"a": "a.png"}, {"a.png"}])
def test_a_batch_without_rows_is_told_the_remedy(batch):
    with pytest.raises(InputError, match="put them in a list"):
        images.batch_length(batch)


def test_a_closed_pillow_image_does_not_stop_a_batch(tmp_path):
    good = Image.new("L", (8, 8), 7)
    good.save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as closed:
        pass
    problem, pixel = first_pixels([closed, good])
    assert "closed" in problem
    assert pixel == 7
