import pytest

from landsure import InputError
from landsure.model import Hog, Lbp, Sift
from landsure.training import PAPER_DESCRIPTORS
from landsure.training.descriptors import length_of, parse


def test_names_give_steps():
    assert parse("HOG:64:8:4 + lbp:16+sift+sift", "nose") == [
        Hog("nose/hog:64:8:4", "nose", 64, 8, 4),
        Lbp("nose/lbp:16", "nose", 16, 4, 3),
        Sift("nose/sift", "nose", 32, 4),
    ]


def test_the_papers_grid():
    lengths = [length_of(*parse(name, "chin")) for name in PAPER_DESCRIPTORS]
    assert (len(set(PAPER_DESCRIPTORS)), min(lengths), max(lengths)) == (32 + 64 + 16, 4, 8192)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "no descriptor"),
        ("surf", "no descriptor"),
        ("sift:32:4:8", "no descriptor"),
        ("hog:-1", "no descriptor"),
        ("hog:30:4", "divide"),
        ("hog:99999999999999", "cannot compute"),
        ("sift:64:32", "fewer cells"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(InputError, match=message):
        parse(name, "nose")
