import numpy as np
import pytest
from numpy.testing import assert_array_equal

from landsure.datasets import Face, load, write_csv
from landsure.errors import InputError
from landsure.layouts import LAYOUTS

EYES = "left_eye_x,left_eye_y,right_eye_x,right_eye_y"


def test_real_table(data):
    faces = load(data / "wild/lfw.csv")
    assert len(faces) == 1300
    assert faces[0].image_path == data / "wild/lfw/Aaron_Sorkin_0001.jpg"
    assert (faces[0].layout, faces[0].attributes) == ("five_point", {"gender": "male"})
    assert_array_equal(faces[0].key_points[5], [142.25, 154.75])


def test_columns_are_found_by_name(put):
    text = "Chin Y,Right eye y,right_eye_x,File name,left_eye_y,left_eye_x,chin_x\n6,4,3,a,2,1,5\n"
    (face,) = load(put("a.csv", text))
    assert face.layout == "key7"
    assert_array_equal(face.points[[0, 1, 6]], [[1, 2], [3, 4], [5, 6]])
    assert np.isnan(face.points[2:6]).all()


@pytest.mark.parametrize("pattern", ["{axis}{n}", "{axis}_{n}", "part_{n}_{axis}"])
@pytest.mark.parametrize("first", [0, 1])
def test_numbered_columns_sort_as_numbers(put, pattern, first):
    cells = {pattern.format(axis=axis, n=n + first): n for n in range(68) for axis in "xy"}
    names = sorted(cells)
    text = f"image,{','.join(names)}\na.jpg,{','.join(str(cells[name]) for name in names)}\n"
    (face,) = load(put("a.csv", text))
    assert face.layout == "ibug68"
    assert_array_equal(face.points[:, 1], range(68))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"image,{EYES},nose_x\na,1,2,3,4,5\n", "nose_x but no y"),
        (f"image,{EYES},lefteye_x\na,1,2,3,4,5\n", "mean the same"),
        (f"image,{EYES}\na,1,2,3,4\nTotal,1,2,3,4\n", "line 3: 'Total'"),
        (f"image,{EYES}\n,px,px,px,px\n", "line 2: '' in column image"),
        ("image,x0,y0,x1,y1,x3,y3\na,1,2,3,4,5,6\n", "without a gap"),
        ("image,layout,x0,y0,x1,y1,x2,y2\na,ibug68,1,2,3,4,5,6\n", "line 2: 'ibug68'"),
        ("image,x0,y0,x1,y1\na,1,2,3,4\n", "no header"),
        (f"image,{EYES}\n", "no faces"),
    ],
)
def test_bad_tables(put, text, message):
    with pytest.raises(InputError, match=message):
        load(put("a.csv", text))


@pytest.mark.parametrize("layout", ["key7", "five_point", "eyes", "dlib5", "aflw21", "ibug68"])
def test_round_trip(put, tmp_path, layout):
    points = np.arange(2.0 * LAYOUTS[layout].count).reshape(-1, 2) / 8
    points[-1] = np.nan
    image = put('=é, "a".jpg')
    write_csv(tmp_path / "a.csv", [Face(image, points, layout, {"note": "=1", "age": "-1"})])
    (face,) = load(tmp_path / "a.csv")
    assert (face.image_path, face.layout) == (image, layout)
    assert face.attributes == {"note": "'=1", "age": "-1"}
    assert_array_equal(face.points, points)
    assert '"./=é' in (tmp_path / "a.csv").read_text("utf-8")


def test_mixed_layouts_leave_the_old_file(put):
    path = put("a.csv", "old")
    faces = [Face(path, np.ones((2, 2)), "eyes"), Face(path, np.ones((7, 2)), "key7")]
    with pytest.raises(InputError, match="another layout"):
        write_csv(path, faces)
    assert path.read_text() == "old"
