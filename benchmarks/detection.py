"""`detect` with its defaults: on LFW turned by any angle, on `no_faces`, and on large photos.

python -m benchmarks.detection turned | no-faces | large
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import DATA
from benchmarks.scans import FOLDER, remembering, turn
from landsure import datasets
from landsure.fallback import default_ladder, detect
from landsure.geometry import DEFAULT_TOLERANCE, face_error
from landsure.images import read_image, to_grey
from landsure.progress import track


def _right(faces, truth):
    return [f.report.ok and face_error(f.key_points, truth) <= DEFAULT_TOLERANCE for f in faces]


def turned(ladder, count):
    faces = datasets.load(DATA / "wild" / "lfw.csv")
    rng = np.random.default_rng(0)
    rows, angles = rng.permutation(len(faces))[:count], rng.uniform(-180, 180, len(faces))
    found, first, others, stages = 0, 0, 0, Counter()
    for row in track(rows.tolist(), "turned", True):
        image, truth = turn(to_grey(faces[row].image_path), faces[row].key_points, angles[row])
        results = detect(image, ladder=ladder)
        right = _right(results, truth)
        found, first = found + any(right), first + any(right[:1])
        others += sum(face.report.ok for face in results) - sum(right)
        stages.update(face.stage for face, good in zip(results, right, strict=True) if good)
    print(f"{len(rows)} photos: found, correct and ok in {found / len(rows):.1%}")
    print(f"listed first in {first / len(rows):.1%}; other ok faces (LFW has bystanders): {others}")
    print(f"found by: {dict(stages)}")


def no_faces(ladder, count):
    paths = np.random.default_rng(0).permutation(sorted((DATA / "no_faces").glob("*.jpg")))[:count]
    results = [detect(path, ladder=ladder) for path in track(paths, "no faces", True)]
    wrong = [p.name for p, faces in zip(paths, results, strict=True) if faces and faces[0].report]
    print(
        f"{len(paths)} scenes: an ok face in {len(wrong)} ({len(wrong) / len(paths):.1%}) {wrong}"
    )
    print(
        f"an empty list in {sum(not faces for faces in results)}; the rest have a flagged attempt"
    )


def _mosaic(images, side, columns):
    tiles = [cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA) for image in images]
    return np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])


def _large_photos():
    """Names, images and their faces' true key points."""
    face = datasets.load(DATA / "full_size")[0]
    photo = read_image(face.image_path)
    for megapixels in (0.3, 24):
        zoom = np.sqrt(megapixels * 1e6 / (photo.shape[0] * photo.shape[1]))
        resized = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        yield f"{megapixels} MP portrait", resized, [face.key_points * zoom]

    scenes = [to_grey(path) for path in sorted((DATA / "no_faces").glob("*.jpg"))[:96]]
    yield "24 MP mosaic of scenes", _mosaic(scenes, 500, 12), []

    people = list(datasets.load(DATA / "wild" / "lfw.csv"))[::13][:96]
    group = _mosaic([read_image(person.image_path) for person in people], 100, 12)
    truth = [p.key_points * 0.4 + (i % 12 * 100, i // 12 * 100) for i, p in enumerate(people)]
    yield "1 MP group, faces of 40 px", group, truth
    yield "the same, turned by 130 degrees", *turn(group, np.array(truth), 130)


def large():
    detect(np.zeros((50, 50), np.uint8))  # loads the models
    for name, image, truth in _large_photos():
        start = time.perf_counter()
        faces = detect(image)
        seconds = time.perf_counter() - start
        found = sum(any(_right(faces, points)) for points in truth)
        ok = sum(face.report.ok for face in faces)
        print(f"{name}: {seconds:.2f} s, {found} of {len(truth)} found, {ok} ok", flush=True)
        if len(truth) == 1:
            start = time.perf_counter()
            detect(image, max_faces=1)
            print(f"  with max_faces=1: {time.perf_counter() - start:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["turned", "no-faces", "large"])
    parser.add_argument("--count", type=int, help="use a seeded subset of this size")
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where Haar's boxes are kept")
    args = parser.parse_args()
    if args.part == "large":
        return large()
    cv2.setNumThreads(1)
    with remembering(args.folder / "boxes.sqlite") as remember:
        (turned if args.part == "turned" else no_faces)(remember(default_ladder()), args.count)


if __name__ == "__main__":
    main()
