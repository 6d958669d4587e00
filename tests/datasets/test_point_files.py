import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from landsure.datasets import load, read_pts, write_pts
from landsure.datasets.text import MAX_FACE_FILE_BYTES
from landsure.errors import InputError

PTS = "version: 1\nn_points:  2\n{\n11.5 21.25\n31 41\n}\n"
POINTS = [[10.5, 20.25], [30, 40]]


def test_pts_is_one_based(put, resave):
    assert_array_equal(read_pts(put("a.pts", resave(PTS))), POINTS)


@pytest.mark.parametrize(
    "text",
    [
        "11.5 21.25\n31 41\n",
        "{\n11.5\t21.25\n31\t41\n}",
        "11,5 21,25\n31 41",
        "11,5;21,25\n31;41",
        "11.5,21.25\n31,41",
        "11.5, 21.25\n31 , 41",
        "1.15e1 2.125E+01\n31 41",
    ],
)
def test_pts_without_a_header(put, text):
    assert_array_equal(read_pts(put("a.pts", text)), POINTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PTS.replace("31 41", "31 x"), "line 5: 'x' is not a number"),
        (PTS.replace("31 41", "31 inf"), "line 5: 'inf' is not a finite"),
        (PTS.replace("31 41\n", ""), "line 5: the header says 2 points, and the file has 1"),
        (PTS.replace("}\n", ""), "line 5: .* cut short"),
        (PTS.replace(":  2", ": two"), "line 2: 'two'"),
        ("11,5,21,25\n", "line 1: expected x and y"),
        ("", "no points"),
        (PTS.encode("utf-16"), "line 1: this is not UTF-8"),
    ],
)
def test_bad_pts_names_the_place_and_cause(put, text, message):
    with pytest.raises(InputError, match=f"a.pts.*{message}"):
        read_pts(put("a.pts", text))


def test_oversized_pts_is_refused(put):
    with pytest.raises(InputError, match="limit"):
        read_pts(put("a.pts", b"1 1\n" * (MAX_FACE_FILE_BYTES // 4 + 1)))


def test_write_pts(tmp_path):
    path = tmp_path / "a.pts"
    write_pts(path, [[10.5, 99], [np.nan, np.nan]])
    assert path.read_text() == "version: 1\nn_points: 2\n{\n11.5 100\nnan nan\n}\n"
    assert_array_equal(read_pts(path), [[10.5, 99], [np.nan, np.nan]])
    with pytest.raises(InputError, match="shape"):
        write_pts(path, [1, 2, 3])


def test_eye_gives_the_subjects_left_first(put, resave):
    (face,) = load(put("a.eye", resave("#LX\tLY\tRX\tRY\n223\t103\t154\t102\n")))
    assert face.layout == "eyes"
    assert_array_equal(face.points, [[154, 102], [223, 103]])


def test_asf_is_relative_to_the_image(put, tmp_path, resave):
    text = "# points\n2\n0 4 0.25 0.5 0 0 1\n0 4 0.5 1 1 0 1\n# image\nhost.bmp\n"
    path = put("a.asf", resave(text))
    assert np.isnan(load(path)[0].points).all()
    Image.new("L", (40, 20)).save(tmp_path / "host.png")
    assert_array_equal(load(path)[0].points, [[10, 10], [20, 20]])


def test_helen_names_its_image(put, resave):
    image = put("train_1/100_1.jpg")
    text = "100_1\n" + "".join(f"{n}.5 , {2 * n}\n" for n in range(194))
    (face,) = load(put("annotation/1.txt", resave(text)).parent)
    assert (face.image_path, face.layout) == (image, "helen194")
    assert_array_equal(face.points[193], [193.5, 386])
    with pytest.raises(InputError, match="194 points, not 195"):
        load(put("2.txt", text + "1 , 2\n"))


@pytest.mark.parametrize(
    ("name", "layout", "first"),
    [
        ("no_header.pts", "ibug68", (265.30896, 352.499651)),
        ("helen_original_1.txt", "helen194", (565.86, 758.98)),
        ("BioID_0001.eye", "eyes", (154, 102)),
        ("01-1m.asf", "imm58", (0.35763609 * 640, 0.64077979 * 480)),
    ],
)
def test_real_files(data, name, layout, first):
    (face,) = load(data / "formats" / name)
    assert face.layout == layout
    assert_allclose(face.points[0], first)
    assert face.key_points[0, 0] < face.key_points[1, 0]
