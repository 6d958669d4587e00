"""Choosing `MAX_DRIFT` for a bundled model: the faces that each limit keeps, and the non-faces.

Faces come from HELEN's training set, at three sizes. Non-faces are Haar's raw windows on the
pictures that come with scikit-image and scikit-learn. No test set is used.

python -m benchmarks.drift
"""

from pathlib import Path

import cv2
import numpy as np
import skimage.data
from sklearn.datasets import load_sample_images

import landsure
from benchmarks.data import DATA
from benchmarks.scans import FOLDER, remembering
from landsure.detectors import Haar, Locator
from landsure.detectors.locator import place_mean_face
from landsure.fallback import Sweep
from landsure.fallback.judge import MAX_DRIFT, drift
from landsure.fallback.stages import ALL_AROUND
from landsure.fallback.views import Photo
from landsure.geometry import DEFAULT_TOLERANCE, face_error, face_size
from landsure.images import to_grey

PICTURES = (
    *("brick.png", "cell.png", "coffee.png", "coins.png", "grass.png", "gravel.png", "ihc.png"),
    *("moon.png", "motorcycle_left.png", "page.png", "rocket.jpg", "text.png"),
)
FACE_SIZES = (100, 48, 30)


def faces(size):
    """Images shrunk to this face size, and the locator's points where they are correct."""
    for face in list(landsure.datasets.load(DATA / "helen" / "trainset"))[::2]:
        zoom = size / face_size(face.key_points)
        grey = to_grey(face.image_path)
        image = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        truth = (face.key_points + 0.5) * zoom - 0.5
        points = Locator().settle(image, truth)
        if face_error(points, truth) <= DEFAULT_TOLERANCE:
            yield image, points


def non_faces():
    pictures = [Path(skimage.data.__file__).parent / name for name in PICTURES]
    with remembering(FOLDER / "boxes.sqlite") as remember:
        (stage,) = remember([Sweep("raw", Haar(scale_factor=1.2, min_neighbors=0))])
        for photo in map(Photo, pictures + load_sample_images().images):
            for view in (photo.whole(angle, step=2) for angle in ALL_AROUND):
                for box in stage.boxes(photo.render(view, grey=True)):
                    start = view.to_photo(place_mean_face(box))
                    yield photo.grey, Locator().settle(photo.grey, start)


def drifts(cases):
    """Each case's drift; infinite if the plain check flags it already."""
    return np.array([drift(*case) if landsure.check(*case) else np.inf for case in cases])


def main():
    true, false = [drifts(faces(size)) for size in FACE_SIZES], drifts(non_faces())
    print(f"limit: faces kept at {FACE_SIZES} px; non-faces passed, of {len(false)}")
    for limit in sorted({MAX_DRIFT, 0.015, 0.02, 0.025, 0.03, 0.035, 0.04, 0.05, 0.07, 1}):
        kept = "  ".join(f"{np.mean(values <= limit):6.1%}" for values in true)
        mark = "  <- MAX_DRIFT" if limit == MAX_DRIFT else ""
        print(f"{limit:5.3f}: {kept}  {np.sum(false <= limit):5}{mark}")


if __name__ == "__main__":
    main()
