import random
from collections import Counter

import pytest

from landsure.datasets import iter_faces, load
from landsure.errors import InputError

HEADER = "image,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"


@pytest.mark.parametrize(
    ("folder", "counts"),
    [
        ("wild", {"ibug68": 883, "five_point": 1300}),
        ("helen", {"ibug68": 1200}),
        ("helen/annotation", {"helen194": 1200}),
        ("bioid", {"eyes": 507}),
    ],
)
def test_real_folders(data, folder, counts):
    faces = load(data / folder)
    assert Counter(face.layout for face in faces) == counts
    assert all(face.image_path.is_file() for face in faces)


def test_a_folder_gives_each_face_once(put, tmp_path):
    put("a.jpg")
    put("a.pts", "1 1\n2 2\n")
    put("all.csv", f"{HEADER}a.jpg,1,1,2,2\nb.jpg,1,1,2,2\n")
    put("subset.csv", f"{HEADER}b.jpg,1,1,2,2\nb.jpg,5,5,6,6\n")
    put("ages.csv", "image,age\na.jpg,3\n")
    put("readme.txt", "Faces\n1\n2\n")
    found = [(face.image_path.name, face.source.name) for face in load(tmp_path)]
    assert found == [("a.jpg", "a.pts"), ("b.jpg", "all.csv"), ("b.jpg", "subset.csv")]


def test_layout_is_asked_for_when_the_count_is_ambiguous(put):
    path = put("a.pts", "1 1\n" * 5)
    (face,) = load(path)
    assert face.layout is None
    with pytest.raises(InputError, match=r"a\.pts.*dlib5"):
        _ = face.key_points
    assert load(path, layout="dlib5")[0].layout == "dlib5"
    with pytest.raises(InputError, match=r"a\.pts.*68"):
        load(path, layout="ibug68")


def test_a_broken_file_raises_or_goes_to_the_handler(put, tmp_path):
    put("a.pts", "oops")
    put("b.pts", "1 1\n2 2\n")
    image = put("a.png")
    with pytest.raises(InputError, match=r"a\.pts, line 1"):
        load(tmp_path)
    errors = []
    assert len(list(iter_faces(tmp_path, on_error=lambda *args: errors.append(args)))) == 1
    assert [error[:2] for error in errors] == [(tmp_path / "a.pts", image)]


def test_nothing_to_read(put, tmp_path):
    with pytest.raises(InputError, match="no faces"):
        load(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / "missing")
    with pytest.raises(InputError, match="not recognised"):
        load(put("notes.txt", "hello"))


SEEDS = {
    "a.pts": "version: 1\nn_points: 2\n{\n1.5 2\n3 4\n}\n",
    "a.eye": "#LX LY RX RY\n1 2 3 4\n",
    "a.asf": "# c\n2\n0 4 0.25 0.5 0 0 1\n0 4 0.5 1 1 0 1\nhost.jpg\n",
    "helen.txt": "a\n" + "1 , 2\n" * 194,
    "mtfl.txt": "a.jpg 1 2 3 4 5 6 7 8 9 10 1 2 2 3\n" * 3,
    "celeba.txt": "2\nlefteye_x lefteye_y righteye_x righteye_y nose_x nose_y leftmouth_x "
    "leftmouth_y rightmouth_x rightmouth_y\n" + "a.jpg 1 2 3 4 5 6 7 8 9 10\n" * 5,
    "wflw.txt": ("1 " * 206 + "a.jpg\n") * 2,
    "fddb.txt": "a\n2\n3 2 1 5 5 1\n3 2 1 5 5 1\n" * 2,
    "named.csv": f'{HEADER}"a.jpg",1.5,2,3,4\nb/c.jpg,1,2,3,4\n',
    "numbered.csv": "image;layout;x0;y0;x1;y1;x2;y2\na.jpg;;1,5;2;3;4;5;6\n",
    "a.xml": "<?xml version='1.0' encoding='UTF-8'?><dataset><name>n</name><images>"
    "<image file='a.jpg'><box top='1' left='1' width='2' height='2'><label>l</label>"
    "<part name='0' x='1' y='2'/><part name='1' x='1' y='2'/></box></image></images></dataset>",
    "a.json": '{"images":[{"id":1,"file_name":"a.jpg"}],"categories":[{"id":1,"keypoints":'
    '["left_eye","right_eye"]}],"annotations":[{"image_id":1,"category_id":1,'
    '"keypoints":[1,2,2,3,4,2],"bbox":[1,2,3,4]}]}',
}
PIECES = [
    *(bytes([byte]) for byte in b'\0\xff\n\r\t ,;"{}[]<>/\\.-#019'),
    *(text.encode() for text in ("nan", "inf", "1e999", "1e308", "null", "²", "٣", "\u2028", "[]")),
    *(b"9" * 5000, b"a" * 300, b"../", b"\\ud800", b"\\u0000", b"1,234"),
]


def damaged(seed, rng):
    if rng.random() < 0.05:
        return rng.randbytes(rng.randrange(200))
    data = bytearray(seed)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        source = rng.randrange(len(seed))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), b"", seed[source:][:30]])
        data[start : start + rng.choice([0, 1, 1, 2, 8, 60])] = piece
    return bytes(data)


@pytest.mark.parametrize("name", SEEDS)
def test_any_bytes_give_faces_or_our_error(put, name):
    seed, rng = SEEDS[name].encode(), random.Random(name)
    assert load(put(f"set/{name}", seed))
    outcomes = set()
    for _ in range(400):
        path = put(f"set/{name}", damaged(seed, rng))
        try:
            faces = load(rng.choice([path, path.parent]))
        except InputError as error:
            outcomes.add("error")
            assert str(path.parent) in str(error)
        else:
            outcomes.add("faces")
            assert {face.points.shape[1:] for face in faces} == {(2,)}
    assert outcomes == {"faces", "error"}


def test_a_file_that_does_not_fit_the_layout_goes_to_the_handler(put, tmp_path):
    put("a.pts", "1 1\n" * 4)
    put("b.pts", "1 1\n" * 5)
    errors = []
    (face,) = iter_faces(tmp_path, layout="dlib5", on_error=lambda *args: errors.append(args))
    assert (face.layout, [error[0].name for error in errors]) == ("dlib5", ["a.pts"])


def test_an_image_is_the_same_however_its_path_is_spelled(put, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put("a.jpg")
    put("a.pts", "1 1\n2 2\n")
    put("lists/one.csv", f"{HEADER}../a.jpg,1,1,2,2\n../b.jpg,1,1,2,2\n")
    put("lists/two.csv", f"{HEADER}{tmp_path / 'b.jpg'},1,1,2,2\n")
    assert [face.source.name for face in load(".")] == ["a.pts", "one.csv"]
