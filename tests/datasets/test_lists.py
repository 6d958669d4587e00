import pytest
from numpy.testing import assert_allclose, assert_array_equal

from landsure.datasets import load
from landsure.errors import InputError

MTFL = "net\\a b.jpg 1 2 3 4 5 6 7 8 9 10 2 1 2 3\n"
CELEBA = (
    "202599\nlefteye_x lefteye_y righteye_x righteye_y nose_x nose_y "
    "leftmouth_x leftmouth_y rightmouth_x rightmouth_y\n000001.jpg 1  2  3 4 5 6 7 8 9 10\n"
)
COORDINATES = " ".join(map(str, range(196)))
WFLW = f"{COORDINATES} 10 20 30 40 0 1 0 0 0 1 0--Parade/a.jpg\n"
FDDB = "2002/img_1\n2\n30 20 1.5707963268 100 200  1\n30 20 0 100 200  1\n"


def test_mtfl(put, resave):
    image = put("net/a b.jpg")
    (face,) = load(put("training.TXT", resave(MTFL)))
    assert face.image_path == image
    assert_array_equal(face.points, [[0, 5], [1, 6], [2, 7], [3, 8], [4, 9]])
    assert face.attributes == {
        "gender": "female",
        "smile": "yes",
        "glasses": "no",
        "pose": "frontal",
    }


def test_real_mtfl_agrees_with_the_table_made_from_it(data):
    face = load(data / "formats/mtfl_training_head.txt")[4]
    other = load(data / "wild/lfw.csv")[0]
    assert face.image_path.name == other.image_path.name
    assert_array_equal(face.points, other.points)


def test_celeba_tells_aligned_images_from_their_originals(put, resave):
    aligned, original = put("Img/img_align_celeba/000001.jpg"), put("Img/img_celeba/000001.jpg")
    assert load(put("Anno/list_landmarks_celeba.txt", CELEBA))[0].image_path == original
    (face,) = load(put("Anno/list_landmarks_align_celeba.txt", resave(CELEBA)))
    assert (face.image_path, face.layout) == (aligned, "five_point")
    assert_array_equal(face.points.ravel(), range(1, 11))


def test_wflw(put, resave):
    image = put("WFLW_images/0--Parade/a.jpg")
    text = resave(f"{WFLW}{COORDINATES} 0--Parade/a.jpg\n")
    face, short = load(put("WFLW_annotations/list_98pt_rect_attr_train_test/train.txt", text))
    assert (face.image_path, face.layout, face.box) == (image, "wflw98", (10, 20, 30, 40))
    assert (face.attributes["expression"], face.attributes["pose"]) == ("1", "0")
    assert_array_equal(face.points.ravel(), range(196))
    assert_array_equal(short.points, face.points)


def test_fddb(put, resave):
    image = put("originalPics/2002/img_1.jpg")
    upright, lying = load(put("FDDB-folds/FDDB-fold-01-ellipseList.txt", resave(FDDB)))
    assert upright.image_path == lying.image_path == image
    assert upright.points.shape == (0, 2)
    assert_allclose([upright.box, lying.box], [(80, 170, 120, 230), (70, 180, 130, 220)])


def test_real_fddb(data):
    faces = load(data / "formats/fddb_ellipses_head.txt")
    assert faces[0].ellipse == (123.5833, 85.5495, 1.265839, 269.6934, 161.7812)
    assert [face.image_path.name for face in faces[1:4]] == ["img_265.jpg"] * 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (MTFL + "b.jpg 1 2 3\n", 2),
        (MTFL + MTFL.replace(" 3\n", " 3 4\n"), 2),
        (CELEBA + "b.jpg 1 2 3 4 5 6 7 8 9 x\n", 4),
        (WFLW + WFLW[2:], 2),
        (FDDB.replace("\n2\n", "\n3\n"), 4),
        (FDDB + "2002/img_2\n", 5),
    ],
    ids=range(6),
)
def test_bad_line_is_named(put, text, line):
    with pytest.raises(InputError, match=f"list.txt, line {line}: "):
        load(put("list.txt", text))
