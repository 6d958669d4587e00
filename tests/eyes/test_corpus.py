import numpy as np
import pytest

from landsure.errors import InputError
from landsure.eyes import Corpus

HEADER = "image,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"


def annotate(path, *rows):
    path.write_text(HEADER + "\n".join(rows))
    return path


def test_faces_are_grouped_by_image_and_scenes_have_none(tmp_path):
    faces = annotate(tmp_path / "f.csv", "a.jpg,1,1,5,1", "b.jpg,1,1,5,1", "./a.jpg,11,1,15,1")
    (tmp_path / "scenes" / "deep").mkdir(parents=True)
    for name in ("deep/c.JPG", "notes.txt", ".hidden.jpg"):
        (tmp_path / "scenes" / name).touch()
    corpus = Corpus.load(faces, tmp_path / "scenes")
    assert [path.name for path in corpus.paths] == ["a.jpg", "b.jpg", "c.JPG"]
    assert [len(eyes) for eyes in corpus.eyes] == [2, 1, 0]
    assert not corpus.fitting.any()


def test_an_image_with_an_unannotated_eye_takes_no_part(tmp_path):
    rows = "a.jpg,1,1,5,1", "a.jpg,9,1,,", "b.jpg,1,1,5,1", "c.jpg,0,0,0,0"
    corpus = Corpus.load(annotate(tmp_path / "f.csv", *rows))
    assert [path.name for path in corpus.paths] == ["b.jpg"]
    assert [path.name for path in corpus.left_out] == ["a.jpg", "c.jpg"]
    with pytest.raises(InputError, match="no image has both eyes"):
        Corpus.load(annotate(tmp_path / "g.csv", *rows[:2]))


def test_fitting_images_must_be_other_images(tmp_path):
    faces = annotate(tmp_path / "f.csv", "a.jpg,1,1,5,1")
    other = annotate(tmp_path / "g.csv", "b.jpg,1,1,5,1")
    (tmp_path / "a.jpg").write_bytes(b"one")
    (tmp_path / "b.jpg").write_bytes(b"two")
    assert Corpus.load(faces, fit=other).fitting.tolist() == [False, True]
    (tmp_path / "b.jpg").write_bytes(b"one")
    for fit in (faces, other):
        with pytest.raises(InputError, match="both scored and fitted on"):
            Corpus.load(faces, fit=fit)


def test_face_free_folders_are_checked(tmp_path):
    faces = annotate(tmp_path / "f.csv", "a.jpg,1,1,5,1")
    with pytest.raises(InputError, match="found no images"):
        Corpus.load(faces, tmp_path)
    (tmp_path / "a.jpg").touch()
    with pytest.raises(InputError, match="cannot count as face-free"):
        Corpus.load(faces, tmp_path)


def test_the_same_fifth_of_the_faces_is_always_set_aside(corpus):
    fitting = corpus.set_aside().fitting
    assert (fitting[:50].sum(), fitting[50:].sum()) == (10, 0)
    np.testing.assert_array_equal(corpus.set_aside().fitting, fitting)


def test_bioid_has_the_images_left_eye_first(data):
    eyes = np.concatenate(Corpus.load(data / "bioid").eyes)
    assert len(eyes) == 507
    assert (eyes[:, 0, 0] < eyes[:, 1, 0]).all()
