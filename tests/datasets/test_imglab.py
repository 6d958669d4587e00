import numpy as np
import pytest
from numpy.testing import assert_array_equal

from landsure.datasets import Face, load, write_imglab
from landsure.errors import InputError


def document(*boxes, file="a.jpg"):
    body = "".join(
        "<box top='2' left='1' width='10' height='20'>\n"
        + "".join(f"<part name='{name}' x='{x}' y='0'/>\n" for name, x in parts)
        + "</box>\n"
        for parts in boxes
    )
    images = f"<images><image file='{file}'>\n{body}</image></images>"
    return f"<?xml version='1.0'?>\n<dataset>{images}</dataset>\n"


def test_real_file_with_only_the_eyes(data):
    face = load(data / "formats/imglab_head.xml")[0]
    assert (face.layout, face.box) == ("ibug68", (70, 224, 364, 518))
    assert_array_equal(face.points[36], [156, 331])
    assert_array_equal(np.isnan(face.key_points[:, 0]), [0, 0, 1, 1, 1, 1, 1])


@pytest.mark.parametrize("first", [0, 1])
def test_parts_sort_as_numbers(put, resave, first):
    parts = sorted((str(n + first), n) for n in range(68))
    image = put("d/é.jpg")
    one, two, bare = load(put("a.XML", resave(document(parts, parts[:1], [], file="d\\é.jpg"))))
    assert one.image_path == two.image_path == image
    assert_array_equal(one.points[:, 0], range(68))
    assert_array_equal(np.isnan(two.points[:, 0]), np.arange(68) > 0)
    assert (bare.points.shape, bare.box) == ((0, 2), (1, 2, 10, 21))


def test_named_parts(put):
    (face,) = load(put("a.xml", document([("right_eye", 9), ("Left Eye", 3)])))
    assert face.layout == "eyes"
    assert_array_equal(face.points[:, 0], [3, 9])


def test_ignored_boxes_are_left_out(put):
    text = document([(0, 1)], [(0, 2)]).replace("<box", "<box ignore='1'", 1)
    assert [face.points[0, 0] for face in load(put("a.xml", text))] == [2]


def test_declared_encoding(put):
    text = document([], file="é.jpg").replace("?>", " encoding='ISO-8859-1'?>")
    assert load(put("a.xml", text.encode("latin-1")))[0].image_path.name == "é.jpg"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (document([(0, 1), ("00", 2)]), "line 5: the box has two parts"),
        (document([("ear", 1)]), "line 4: part 'ear'"),
        (document([(10**8, 1)]), "line 4: part '100000000'"),
        (document([(0, "x")]), "line 4: 'x' is not a number"),
        ("\n" + document([(0, 1)], [(0, 1), (1, "x")]), "line 9: 'x' is not a number"),
        (document([(0, 1)], [(0, 1), ("ear", 1)]), "line 8: part 'ear'"),
        (document([(0, 1), (1, 2)]).replace(" x='2'", ""), "line 5: <part> has no attribute 'x'"),
        ("<dataset>" + "<part>" * 100, "line 1: elements nest deeper"),
        (document([]).replace(" top='2'", ""), "line 3: <box> has no attribute 'top'"),
        ("\n\n" + document([])[:-5], "line 7: not valid XML"),
        ("<dataset>" + "<a>" * 100, "line 1: elements nest deeper"),
        ("<!DOCTYPE d [<!ENTITY a 'b'>]><dataset/>", "line 1: entity"),
        ("<annotation/>", "line 1: imglab's XML starts with"),
        ("<?xml version='1.0' encoding='none'?><dataset/>", "line 1: .*UTF-8"),
    ],
    ids=range(14),
)
def test_bad_files(put, text, message):
    with pytest.raises(InputError, match=f"a.xml, {message}"):
        load(put("a.xml", text))


def test_round_trip_keeps_an_ambiguous_layout(put, tmp_path):
    image = put('images/<é & "a">.jpg')
    points = np.arange(10).reshape(5, 2) + 0.6
    points[4] = np.nan
    path = put("labels/a.xml")
    write_imglab(path, [Face(image, points, "dlib5", {"label": "<a>"})] * 2)
    faces = load(path)
    assert path.read_text("utf-8").count("<image ") == 1
    assert [face.layout for face in faces] == ["dlib5"] * 2
    assert faces[0].image_path.resolve() == image.resolve()
    assert faces[0].attributes == {"label": "<a>"}
    assert_array_equal(faces[0].points, np.round(points))


def test_dlib_reads_what_we_write(tmp_path):
    dlib = pytest.importorskip("dlib")
    points = np.arange(136).reshape(68, 2) + 0.25
    write_imglab(tmp_path / "a.xml", [Face(tmp_path / "a.jpg", points, "ibug68", box=(1, 2, 3, 4))])
    dataset = dlib.image_dataset_metadata.load_image_dataset_metadata(str(tmp_path / "a.xml"))
    box = dataset.images[0].boxes[0]
    assert box.rect == dlib.rectangle(1, 2, 3, 4)
    assert [part.x for _, part in sorted(box.parts.items())] == list(range(0, 136, 2))
