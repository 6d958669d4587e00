import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from landsure.datasets import load
from landsure.errors import InputError


def document(*annotations, names=()):
    return json.dumps(
        {
            "images": [{"id": 4, "file_name": "a.jpg"}],
            "annotations": [{"image_id": 4, "category_id": 1, **item} for item in annotations],
            "categories": [{"id": 1, "keypoints": list(names)}],
        },
        indent=1,
    )


def triples(count):
    return [value for n in range(count) for value in (n, 2 * n, 2)]


def test_face_points(put, resave):
    image = put("val2017/a.jpg")
    points = [0, 0, 0, *triples(68)[3:]]
    text = document({"keypoints": points, "bbox": [1, 2, 3, 4]}, {"keypoints": [0] * 204})
    (face,) = load(put("annotations/faces_val2017.json", resave(text)))
    assert (face.image_path, face.layout, face.box) == (image, "ibug68", (1, 2, 4, 6))
    assert_array_equal(face.points[[0, 67]], [[np.nan, np.nan], [67, 134]])


def test_a_persons_left_is_the_images_right(put):
    names = ["nose", "left_eye", "right_eye", "left_ear"]
    facing = {"keypoints": [20, 20, 2, 30, 10, 2, 10, 10, 1, 40, 10, 2], "bbox": [0, 0, 99, 99]}
    away = {"keypoints": [0] * 9 + [40, 10, 2]}
    (face,) = load(put("a.json", document(facing, away, names=names)))
    assert_array_equal(face.key_points[:3], [[10, 10], [30, 10], [20, 20]])
    assert face.box is None


def test_whole_body(put):
    person = {"keypoints": triples(17), "face_kpts": triples(68), "face_box": [1, 1, 2, 2]}
    text = document({**person, "face_valid": True}, {**person, "face_valid": False})
    (face,) = load(put("a.json", text).parent)
    assert (face.layout, face.box) == ("ibug68", (1, 1, 3, 3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"images": [,', "line 2: not valid JSON"),
        ("[" * 200_000, "nests too deeply|not valid JSON"),
        ("{}", "lacks COCO's field 'images'"),
        ("[]", "not in COCO's form"),
        (document({"keypoints": [1, 2]}), "not triples"),
        (document({"keypoints": triples(2), "image_id": 5}), "annotation 1 .* id 5"),
    ],
    ids=range(6),
)
def test_bad_files(put, text, message):
    with pytest.raises(InputError, match=message):
        load(put("a.json", text))
