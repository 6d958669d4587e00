import contextlib

import numpy as np
import pytest
from PIL import Image

from landsure import audit, datasets
from landsure.audit import photos
from landsure.datasets.face import swap_sides
from landsure.errors import InputError
from landsure.images import read_image, to_grey

# What stores an upright picture so that each orientation shows it upright again.
STORING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def read(path):
    return photos.read_photo(str(path), path.stat().st_size)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "RGB", {}),
        ("a.jpg", "RGB", {"progressive": True}),
        ("a.jpg", "RGB", {"keep_rgb": True}),
        ("a.jpg", "RGB", {"exif": Image.Exif()}),
        ("a.jpg", "L", {}),
        ("a.jpg", "CMYK", {}),
        ("a.png", "P", {}),
    ],
)
def test_pixels_are_those_of_a_full_decode(tmp_path, photo, name, mode, options):
    path = tmp_path / name
    photo.convert(mode).save(path, **options)
    difference = to_grey(read(path).pixels).astype(int) - to_grey(path)
    assert np.abs(difference).mean() < 0.3


def test_a_damaged_jpeg_fares_as_in_a_full_decode(tmp_path, photo):
    path, rng = tmp_path / "a.jpg", np.random.default_rng(0)
    photo.resize((40, 24)).save(path)
    original = path.read_bytes()
    header = original.index(b"\xff\xc0") + 24
    shapes = set()
    for _ in range(400):
        data = bytearray(original[: rng.choice([len(original), rng.integers(header, 2000)])])
        data[rng.choice([rng.integers(24), rng.integers(header - 24, header)])] = rng.integers(256)
        path.write_bytes(data)
        try:
            expected = read_image(path).shape[:2]
        except InputError:
            with contextlib.suppress(InputError):  # libjpeg passes over some damaged notes
                assert read(path).pixels.shape == (24, 40)
        else:
            assert read(path).pixels.shape[:2] == expected
            shapes.add(expected)
    assert len(shapes) > 2


def test_the_pixel_limit_holds_for_jpegs(tmp_path, photo):
    path = tmp_path / "a.jpg"
    photo.save(path)
    data = path.read_bytes()
    size = data.index(b"\xff\xc0") + 5
    path.write_bytes(data[:size] + b"\xf0\x00\xf0\x00" + data[size + 4 :])
    with pytest.raises(InputError, match="pixels"):
        read(path)


@pytest.mark.parametrize(
    ("orientation", "name"), [*((n, "a.jpg") for n in STORING), (6, "a.png"), (8, "a.webp")]
)
def test_labels_in_the_stored_frame_are_explained(
    make_dataset, photo, astronaut_points, tmp_path, rows, orientation, name
):
    truth = astronaut_points.round()
    marks = np.zeros(photo.size[::-1], np.uint8)
    marks[truth[:, 1].astype(int), truth[:, 0].astype(int)] = range(1, 8)
    marks = np.asarray(Image.fromarray(marks).transpose(STORING[orientation]))
    stored = np.array([np.argwhere(marks == n)[0, ::-1] for n in range(1, 8)], float)
    if orientation in (2, 4, 5, 7):
        stored = swap_sides(stored)
    dataset = make_dataset([(name, stored), (name, truth)])
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo.transpose(STORING[orientation]).save(dataset.parent / name, exif=exif, quality=90)

    summary = audit.run(dataset, tmp_path / "out", fix=True)
    wrong, right = rows(summary.results)
    assert (wrong["ok"], right["ok"], right["note"]) == ("false", "true", "")
    assert "EXIF" in wrong["note"]
    np.testing.assert_array_equal(datasets.load(summary.fixed_labels)[0].points, truth)


def test_odd_images_do_not_end_an_audit(make_dataset, photo, astronaut_points, tmp_path, rows):
    dataset = make_dataset([(name, astronaut_points) for name in ("float.tif", "a.jpg", "b.jpg")])
    photo.convert("F").save(dataset.parent / "float.tif")  # its values run up to 255
    exif = Image.Exif()
    exif.update({0x0112: 3, 0x010F: "a maker"})
    # Text under the tag of a resolution, which Pillow reads and then cannot write.
    damaged = exif.tobytes().replace(b"\x01\x0f", b"\x01\x1a")
    photo.rotate(180).save(dataset.parent / "a.jpg", exif=damaged)
    results = {row["image"]: row for row in rows(audit.run(dataset, tmp_path / "out").results)}
    assert "float" in results["float.tif"]["reason"]
    assert results["a.jpg"]["ok"] == "true" or "damaged" in results["a.jpg"]["reason"]
    assert results["b.jpg"]["ok"] == "true"
