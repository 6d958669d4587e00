from dataclasses import replace

import numpy as np
import pytest

from landsure.errors import InputError
from landsure.eyes import PRESETS, Detections, EyeEstimator, compare, pair_boxes


def detections(name, shapes, **others):
    return Detections(name, shapes, [np.ones(len(rows)) for rows in shapes], **others)


@pytest.mark.parametrize(("a", "b"), [(0.25, 0.5), (0.43, 0.36), (0.5, 0.25), (0.15, 0.62)])
def test_boxes_of_any_style_are_paired_with_their_faces(corpus, boxes_for, a, b):
    boxes = boxes_for(corpus.eyes, a, b)
    boxes[0] = np.vstack([boxes[0] + 900, boxes[0]])
    boxes[1] = boxes[1] + 0.8 * np.ptp(corpus.eyes[1][0, :, 0]) * np.array([1, 0, 1, 0])
    images, paired, eyes = pair_boxes(corpus.eyes, boxes)
    assert images.tolist() == [0, *range(2, 50)]
    fitted = EyeEstimator().fit(paired, eyes)
    assert (fitted.a_, fitted.b_) == pytest.approx((a, b))


def test_scored_images_have_no_say_in_the_coefficients(corpus, boxes_for):
    aside = corpus.set_aside().fitting
    styles = zip(
        aside, boxes_for(corpus.eyes, 0.3, 0.4), boxes_for(corpus.eyes, 0.45, 0.4), strict=True
    )
    boxes = [one if fitting else other for fitting, one, other in styles]
    divided, (boxed, direct) = compare(
        corpus, [detections("box", boxes), detections("eyes", corpus.eyes)]
    )
    np.testing.assert_array_equal(divided.fitting, aside)
    assert boxed.estimator.a_ == pytest.approx(0.3)
    assert boxed.summary()["median_error"] == pytest.approx(0.15 / 0.4)
    assert (boxed.summary()["frr"], direct.summary()["frr"]) == (1, 0)
    assert boxed.evaluation.faces == direct.evaluation.faces == 40


def test_presets_serve_only_when_nobody_is_fitted(corpus, boxes_for):
    boxes = boxes_for(corpus.eyes, *PRESETS["haar"][:2])
    built_in, foreign = detections("haar", boxes, preset="haar"), detections("mine", boxes)

    def sources(runs, **options):
        results = compare(corpus, runs, **options)[1]
        assert all(result.summary()["within_0.1"] == 1 for result in results)
        return [result.coefficients_from for result in results], results[0].evaluation.faces

    given = {"mine": EyeEstimator.preset("haar")}
    assert sources([built_in]) == (["preset"], 50)
    assert sources([built_in, foreign]) == (["fitted", "fitted"], 40)
    assert sources([built_in, foreign], coefficients=given) == (["preset", "given"], 50)


def test_the_summary_by_hand(corpus):
    shapes = [*corpus.eyes[:45], *[np.empty((0, 2, 2))] * 13, corpus.eyes[0], corpus.eyes[0]]
    scores = [np.full(len(rows), 2.0 if number < 20 else 1.0) for number, rows in enumerate(shapes)]
    row = compare(corpus, [Detections("eyes", shapes, scores)])[1][0].summary()
    keys = "frr", "far", "false_per_image", "frr_at_far_0.01", "median_error", "within_0.1"
    assert [row[key] for key in keys] == pytest.approx([0.1, 0.2, 2 / 60, 0.6, 0, 0.9])


def test_mistakes_are_explained(corpus, boxes_for):
    run = detections("mine", boxes_for(corpus.eyes, 0.4, 0.4))
    with pytest.raises(InputError, match="two detectors are named 'mine'"):
        compare(corpus, [run, run])
    with pytest.raises(InputError, match="given for 'mien'"):
        compare(corpus, [run], coefficients={"mien": EyeEstimator.preset("haar")})
    with pytest.raises(InputError, match=r"found 0 faces in the 10 images.*in pixels"):
        compare(corpus, [replace(run, shapes=[boxes / 640 for boxes in run.shapes])])
    with pytest.raises(InputError, match="each of 60 images"):
        compare(corpus, [replace(run, shapes=run.shapes[:5])])
    with pytest.raises(InputError, match="method must be one of"):
        compare(corpus, [run], method="guess")


def test_pairing_takes_empty_lists_for_images_with_nothing(corpus, boxes_for):
    truth = corpus.eyes[:2]
    images, _, eyes = pair_boxes([[], *truth], [(), [], boxes_for(truth, 0.4, 0.4)[1].tolist()])
    assert (images.tolist(), eyes.tolist()) == ([2], truth[1].tolist())
