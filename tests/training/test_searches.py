import dataclasses

import numpy as np
import pytest

from landsure import InputError
from landsure.training import (
    PAPER_PARAMETERS,
    Search,
    SvrParameters,
    best_of_each_kind,
    generate_errors,
    search_svr,
    svr,
)
from landsure.training.descriptors import extract, parse

NAMES = ["hog:16:1:4", "hog:64:4:8", "lbp:16:1:1", "sift:32:2"]


@pytest.fixture(scope="module")
def faces(helen):
    return helen.take(slice(50)), helen.take(slice(50, 90))


@pytest.fixture(scope="module")
def sets(faces):
    return [generate_errors(part, "nose") for part in faces]


@pytest.fixture
def fits(monkeypatch):
    """Counts the SVRs that are fitted, and interrupts the one numbered `fits.stop`."""
    solve = svr.solve

    def counted(*arguments):
        counted.count += 1
        if counted.count == counted.stop:
            raise KeyboardInterrupt
        return solve(*arguments)

    counted.count, counted.stop = 0, None
    monkeypatch.setattr(svr, "solve", counted)
    return counted


def test_descriptors_are_ranked_on_the_validation_set(sets, capsys):
    trials = Search().descriptors(*sets, "nose", NAMES)
    assert {trial.descriptors for trial in trials[:2]} == {"hog:64:4:8", "sift:32:2"}
    assert [t.tc95 for t in trials] == sorted((t.tc95 for t in trials), reverse=True)
    assert best_of_each_kind(trials)["hog"].descriptors == "hog:64:4:8"
    assert capsys.readouterr() == ("", "")
    assert Search(threads=1, progress=True).descriptors(*sets, "nose", NAMES) == trials
    assert "4/4" in capsys.readouterr().err


def test_shared_gram_matrices_give_each_combinations_own_result(sets):
    trials = Search().combinations(*sets, "nose", NAMES[1:])
    assert len(trials) == 7
    assert set(trials) == set(Search().descriptors(*sets, "nose", [t.descriptors for t in trials]))


def test_more_key_points_make_a_better_joint_model(faces):
    descriptors = dict.fromkeys(["left_eye", "nose", "chin"], "hog:64")
    trials = Search().joint_subsets(*map(generate_errors, faces), descriptors)
    r2 = {trial.points: trial.r2 for trial in trials}
    assert len(r2) == 7
    assert r2[tuple(descriptors)] > r2["chin",]


def test_the_cascade_prefers_an_informative_confidence(faces):
    held = generate_errors(faces[1])
    noise = np.random.default_rng(0).random(len(held))
    trials = Search().cascade_subsets(held, {"chin": noise, "nose": held.confidence()})
    assert (trials[-1].points, len(trials)) == (("chin",), 3)
    assert trials[-1].r2 < 0.05 < 0.9 < trials[0].r2


def test_without_fixed_parameters_each_candidate_searches_its_own(sets, fits):
    (trial,) = Search(None).descriptors(*sets, "nose", ["hog:64"])
    assert fits.count == 5 * len(PAPER_PARAMETERS) + 1
    blocks = extract(parse("hog:64", "nose"), sets[0])
    assert trial.svr == next(iter(search_svr(blocks, sets[0].confidence("nose"), sets[0].groups)))


def test_an_interrupted_search_resumes(sets, fits, tmp_path):
    def run():
        search = Search(checkpoint=tmp_path / "search.json", threads=1)
        return search.descriptors(*sets, "nose", NAMES)

    fits.stop = 4
    with pytest.raises(KeyboardInterrupt):
        run()
    resumed = run()
    assert fits.count == 5
    assert run() == resumed
    assert fits.count == 5
    assert resumed == Search().descriptors(*sets, "nose", NAMES)


def test_a_checkpoint_is_not_reused_for_other_work(sets, fits, tmp_path):
    train, validation = sets
    darker = dataclasses.replace(train, images=[train.images[0] // 2, *train.images[1:]])
    moved = dataclasses.replace(train, points=train.points + 1)
    runs = [(train, {}), (darker, {}), (moved, {}), (train, {"seed": 1})]
    runs += [(train, {"tolerance": 0.05}), (train, {"svr": SvrParameters(C=1)})]
    for samples, options in runs:
        search = Search(checkpoint=tmp_path / "search.json", **options)
        search.descriptors(samples, validation, "nose", NAMES[:1])
    assert fits.count == len(runs)


@pytest.mark.parametrize("text", ['{"my": "notes"}', '{"landsure search": {"a": [{', "[1]"])
def test_another_file_is_never_overwritten(tmp_path, text):
    (tmp_path / "notes.json").write_text(text)
    with pytest.raises(InputError, match="not the checkpoint"):
        Search(checkpoint=tmp_path / "notes.json")
    assert (tmp_path / "notes.json").read_text() == text


def test_one_class_is_refused_before_any_fit(sets, faces, fits):
    with pytest.raises(InputError, match="validation set has one class only: none"):
        Search().descriptors(sets[0], faces[1], "nose")
    assert fits.count == 0
