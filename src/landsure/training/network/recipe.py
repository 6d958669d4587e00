"""The bundled model's recipe: three looks, each aligned on the last one's answer, and a judge."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from landsure.align import warp
from landsure.checker import Checker
from landsure.datasets import Face
from landsure.errors import InputError
from landsure.geometry import face_error, face_size, transform_points
from landsure.images import read_image, whole_number
from landsure.model import Calibration, Model, Stage, compute_values
from landsure.progress import track
from landsure.training.network.judge import OUTPUTS, train_judge
from landsure.training.network.looks import Look, train_look
from landsure.training.network.mistakes import drop_points, jitter, make_mistakes
from landsure.training.network.scenes import Points, Scenes, make_scenes
from landsure.training.network.textures import Grey, placing

LOOKS = (
    Look("wide", 48, 80, (5, 4, 6), (10, 7, 9), 80, 192, (288, 160), 0.05, 0.4),
    Look("middle", 64, 80, (6, 4, 6), (8, 9, 12), 96, 128, (256, 128), 0.022, 0.15),
    Look("close", 96, 112, (6, 4, 6), (8, 12, 16), 96, 96, (256, 128), 0.016, 0.08),
)

SCENES = 240_000  # at effort 1, as are the next two
JUDGE_SCENES = 40_000
ROUNDS = (70, 130)
HELD_OUT = 0.1  # the share of faces for the judge, and again for calibration if none are given
MIN_FACES = 50
_PHOTO_FACE_SIZE = 128


def train_network(
    faces: Sequence[Face],
    validation: Sequence[Face] | None = None,
    *,
    seed: int = 0,
    effort: float = 1.0,
    threads: int = 2,
    progress: bool = False,
) -> Checker:
    """Train a model like the bundled one on faces that have all seven key points.

    Probabilities and thresholds are set on `validation`, by default a tenth of `faces`. Time and
    memory grow with `effort`. The same seed gives the same model on one machine.
    """
    if not 0 < effort <= 10:
        raise InputError(f"effort must be above 0 and at most 10, not {effort}")
    whole_number(threads, "threads", 1, 1024)
    rng = np.random.default_rng(whole_number(seed, "seed", 0, 2**63))
    usable = _with_all_points(faces, "training")
    usable = [usable[i] for i in rng.permutation(len(usable))]
    share = max(int(HELD_OUT * len(usable)), 10)
    for_judge, for_looks = usable[:share], usable[share:]
    if validation is None:
        for_calibration, for_looks = for_looks[:share], for_looks[share:]
    else:
        for_calibration = _with_all_points(validation, "validation")
    photos = [_read_photos(part, progress) for part in (for_looks, for_judge, for_calibration)]

    looks_rng, judge_rng, calibration_rng = rng.spawn(3)
    with threadpool_limits(1):  # the second thread makes samples, and results stay repeatable
        stages = _train_looks(*photos[0], effort, looks_rng, threads, progress)
        scenes = make_scenes(*photos[1], max(int(JUDGE_SCENES * effort), 200), judge_rng, progress)
        trials = _trials(stages, scenes, 6, 0.2, judge_rng, threads)
        stages.append(train_judge(LOOKS, stages, *trials, judge_rng, threads, progress))
        about = {"method": "network", "faces": len(usable), "seed": seed, "effort": effort}
        model = Model(stages, OUTPUTS, about=about)
        calibration = _calibrate(model, *photos[2], calibration_rng, threads)
    return Checker(dataclasses.replace(model, calibration=calibration))


def _with_all_points(faces: Sequence[Face], role: str) -> list[Face]:
    usable = [f for f in faces if np.isfinite(f.key_points).all() and face_size(f.key_points) >= 8]
    if len(usable) < MIN_FACES:
        raise InputError(
            f"the network needs at least {MIN_FACES} {role} faces with all seven key points, in "
            f"pixels; {len(usable)} of these {len(faces)} have them"
        )
    return usable


def _read_photos(faces: Sequence[Face], progress: bool) -> tuple[list[Grey], Points]:
    """Grey photos with their points. All but small, tight crops are cut out upright."""
    photos, points = [], []
    for face in track(faces, "reading", progress):
        image, key_points = read_image(face.image_path), face.key_points
        size, shape = float(face_size(key_points)), (image.shape[0], image.shape[1])
        eye_line, matrix = complex(*(key_points[1] - key_points[0])), np.eye(2, 3)
        if max(shape) > min(1.6 * size, 200) or abs(np.angle(eye_line)) > 0.5:
            side = int(1.5 * _PHOTO_FACE_SIZE)
            factor = _PHOTO_FACE_SIZE / size * np.exp(-1j * np.angle(eye_line))
            centre = complex(*key_points.mean(axis=0))
            matrix, shape = placing(centre, complex(side, side) / 2, factor), (side, side)
        photos.append(warp(image, matrix, shape))
        points.append(transform_points(matrix, key_points))
    return photos, np.array(points)


def _found(stages: Sequence[Stage], images: list[Grey], starts: Points, threads: int) -> Points:
    """Where the last of these looks puts the points."""
    values = compute_values(stages, [stages[-1].layers[-1].name], images, starts, threads=threads)
    return np.asarray(values.reshape(-1, 7, 2) + starts[:, :2].mean(axis=1, keepdims=True))


def _train_looks(
    photos: list[Grey], points: Points, effort: float, rng: Generator, threads: int, progress: bool
) -> list[Stage]:
    """Each look learns from where the one before leaves the points."""
    scenes = make_scenes(photos, points, max(int(SCENES * effort), 200), rng, progress)
    rounds = max(int(ROUNDS[0] * effort), 1), max(int(ROUNDS[1] * effort), 1)
    stages: list[Stage] = []
    answers = make_mistakes(np.tile(scenes.truth, (2, 1, 1)), rng)  # two for each scene

    def starts_for(rows: NDArray[np.intp]) -> Points:
        mistaken = make_mistakes(scenes.truth[rows], rng)
        if not stages:
            return drop_points(mistaken, rng)
        # Earlier looks do worse on unseen faces than on these, so their answers are spoilt a bit.
        found = answers[rows + len(scenes.images) * rng.integers(2, size=len(rows))]
        share = (rng.random(len(rows)) < 0.6) * rng.uniform(0, 0.7 / len(stages), len(rows))
        return jitter(found + share[:, None, None] * (mistaken - scenes.truth[rows]), 0.008, rng)

    for i, look in enumerate(LOOKS):
        stage = train_look(look, scenes, starts_for, rounds, rng, threads, progress)
        if look is not LOOKS[-1]:
            starts = answers if i else drop_points(answers, rng)
            answers = _found([stage], scenes.images * 2, starts, threads)
        alignment = look.alignment(LOOKS[i - 1].points if i else "points")
        stages.append(dataclasses.replace(stage, alignment=alignment))
    return stages


def _trials(
    looks: Sequence[Stage],
    scenes: Scenes,
    copies: int,
    own_share: float,
    rng: Generator,
    threads: int,
) -> tuple[Scenes, Points]:
    """Copies of the scenes, each with points to judge, and with truth as an annotator might give.

    A share of the points are the looks' own answers, as a locator that iterates them ends up with.
    The looks agree with those even where they are wrong, so the judge must learn other signs.
    That is hardest where there is no face, so most points there are such answers.
    """
    rows = np.tile(np.arange(len(scenes.images)), copies)
    images, truth = [scenes.images[row] for row in rows], scenes.truth[rows]
    given = make_mistakes(truth, rng)
    own = np.flatnonzero(rng.random(len(rows)) < np.where(scenes.is_face[rows], own_share, 0.8))
    given[own] += (given[own] - truth[own]) * rng.uniform(0, 1, (len(own), 1, 1))
    for _ in range(6):
        given[own] = _found(looks, [images[row] for row in own], given[own], threads)
        own = own[rng.random(len(own)) < 0.85]
    given = drop_points(given, rng)
    # Two careful labels of one face differ too, and more so where the looks find it hard.
    hardness = np.fmin(face_error(_found(looks, images, given, threads), truth), 0.06)
    annotated = jitter(truth, 0.008 + 0.6 * hardness, rng)
    return Scenes(images, annotated, scenes.hidden[rows], scenes.is_face[rows]), given


def _calibrate(
    model: Model, photos: list[Grey], points: Points, rng: Generator, threads: int
) -> Calibration:
    """Fit on the plain photos and on scenes: half generated mistakes, half the looks' answers."""
    made = make_scenes(photos, points, len(photos), rng)
    scenes = Scenes(
        photos + made.images,
        np.concatenate([points, made.truth]),
        np.concatenate([np.zeros_like(made.hidden), made.hidden]),
        np.concatenate([np.ones_like(made.is_face), made.is_face]),
    )
    trials, given = _trials(model.stages[:-1], scenes, 6, 0.5, rng, threads)
    estimated = Checker(model).check_batch(trials.images, given, threads=threads).estimated_error
    return Calibration.fit(estimated, np.where(trials.is_face, face_error(given, trials.truth), 1))
