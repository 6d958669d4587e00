import unicodedata

import pytest

from landsure.datasets import load
from landsure.errors import InputError

PTS = "1 2\n3 4\n"
HEADER = "image,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"


@pytest.mark.parametrize(
    ("label", "image"),
    [
        ("a.PTS", "a.JPG"),
        ("a.b.pts", "a.b.png"),
        ("a_2.pts", "a.jpg"),
        ("a.jpg.pts", "a.jpg"),
        ("é.pts", unicodedata.normalize("NFD", "é.jpg")),
        ("labels/a.pts", "images/a.jpg"),
    ],
)
def test_pairing(put, tmp_path, label, image):
    label, image = put(label, PTS), put(image)
    for path in (tmp_path, label.parent, label):
        assert load(path)[0].image_path.samefile(image)


def test_splits_with_the_same_names_stay_apart(put, tmp_path):
    images = [put("images/test/1.jpg"), put("images/train/1.jpg")]
    put("labels/test/1.pts", PTS)
    put("labels/train/1.pts", PTS)
    assert [face.image_path for face in load(tmp_path)] == images
    assert load(tmp_path / "labels/train")[0].image_path == images[1]


def test_a_label_without_its_image_takes_no_namesake(put, tmp_path):
    put("test/1.jpg")
    put("train/2.jpg")
    put("train/1.pts", PTS)
    put("other/1.pts", PTS)
    assert load(tmp_path)[1].image_path == tmp_path / "train/1.jpg"
    assert load(tmp_path / "other")[0].image_path == tmp_path / "other/1.jpg"


def test_two_candidates_are_an_error_until_a_folder_is_named(put, tmp_path):
    label, image = put("labels/a.pts", PTS), put("photos/a.jpg")
    put("masks/a.png")
    with pytest.raises(InputError, match=r"a\.pts: its image could be"):
        load(tmp_path)
    assert load(label, images=image.parent)[0].image_path == image


def test_names_in_a_list_are_matched_as_on_windows(put):
    image = put(unicodedata.normalize("NFD", "Photos/É.JPG"))
    found, lost = load(put("a.csv", f"{HEADER}photos\\é.jpg,1,2,3,4\nlost.jpg,1,2,3,4\n"))
    assert found.image_path.samefile(image)
    assert lost.image_path == image.parent.parent / "lost.jpg"


def test_hidden_files_and_link_loops_are_passed_over(put, tmp_path):
    put("a.pts", PTS)
    put("._a.pts", b"\x00\x05\x16")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert len(load(tmp_path)) == 1


@pytest.mark.parametrize("prefix", ["", "photos/", "C:\\work\\Photos\\", "/old/photos/x/photos/"])
def test_names_may_pass_through_the_named_folder(put, prefix):
    image = put("new/photos/a/1.jpg")
    labels = put("a.csv", f"{HEADER}{prefix}a/1.jpg,1,2,3,4\nother/a/1.jpg,1,2,3,4\n")
    found, namesake = load(labels, images=image.parents[1])
    assert found.image_path == image
    assert not namesake.image_path.exists()
