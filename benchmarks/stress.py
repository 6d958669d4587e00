"""Hard inputs for the model card: non-faces, changed photos and covered points.

They are made with OpenCV, apart from the training code, so that they share none of its habits.
"""

import cv2
import numpy as np

from benchmarks import wild
from benchmarks.data import DATA
from landsure.geometry import face_size, transform_points
from landsure.images import read_image


def _laid_on(images, rng):
    """A real face's shape on each image: 40 px or larger, within 20 degrees of upright."""
    shapes = [points for _, points in wild.faces().values() if np.isfinite(points).all()]
    laid = []
    for image in images:
        shape, room = shapes[rng.integers(len(shapes))], np.array(image.shape[1::-1])
        size = np.exp(rng.uniform(np.log(40), np.log(0.7 * room.min())))
        roll = np.degrees(np.arctan2(*(shape[1] - shape[0])[::-1])) + rng.uniform(-20, 20)
        turn = cv2.getRotationMatrix2D((0, 0), roll, size / float(face_size(shape)))
        centre = rng.uniform(0.6 * size, room - 0.6 * size)
        laid.append(transform_points(turn, shape - shape.mean(axis=0)) + centre)
    return images, np.array(laid)


def _turned(image, points, degrees):
    """The picture turned about the face, and the map that does it."""
    turn = cv2.getRotationMatrix2D(tuple(np.nanmean(points, axis=0)), degrees, 1)
    return cv2.warpAffine(image, turn, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE), turn


def non_faces(rng):
    """Sets of images, each with (n, 7, 2) points that are not on an upright face."""
    scenes = [read_image(path) for path in sorted((DATA / "no_faces").iterdir())]
    blank = [np.full((200, 200), level, np.uint8) for level in range(256)]
    noise = [rng.normal(128, s, (200, 200)).clip(0, 255).astype(np.uint8) for s in range(1, 201)]
    noise += [cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 5)) for image in noise]
    faces = [face for face in wild.faces().values() if np.isfinite(face[1]).all()]
    truth = np.array([points for _, points in faces])
    return {
        "scenes": _laid_on(scenes * 10, rng),
        "blank": _laid_on(blank, rng),
        "noise": _laid_on(noise, rng),
        "face turned by 90 degrees": (
            [_turned(*f, rng.choice([-90, 90]))[0] for f in faces],
            truth,
        ),
        "face turned by 180 degrees": ([_turned(*face, 180)[0] for face in faces], truth),
    }


def _roll(image, points, rng):
    turned, turn = _turned(image, points, rng.uniform(-180, 180))
    return turned, transform_points(turn, points)


def _resized(size):
    def change(image, points, rng):
        factor = size / float(face_size(points))
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        resized = cv2.resize(image, None, fx=factor, fy=factor, interpolation=method)
        return resized, (points + 0.5) * factor - 0.5

    return change


def _blur(image, points, rng):
    return cv2.GaussianBlur(image, (0, 0), 0.025 * float(face_size(points))), points


def _jpeg(image, points, rng):
    packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 20])[1]
    return cv2.imdecode(packed, cv2.IMREAD_UNCHANGED), points


def _low_light(image, points, rng):
    return (0.15 * image + rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8), points


def _tight_crop(image, points, rng):
    margin = 0.12 * face_size(points)
    x0, y0 = (np.nanmin(points[:6], axis=0) - margin).clip(0).astype(int)
    x1, y1 = (np.nanmax(points[:6], axis=0) + margin).astype(int)
    return image[y0 : y1 + 1, x0 : x1 + 1], points - [x0, y0]


CHANGES = {
    "any roll": _roll,
    "40 px": _resized(40),
    "400 px": _resized(400),
    "1,600 px": _resized(1600),
    "blur of 2.5% of the face": _blur,
    "JPEG quality 20": _jpeg,
    "15% of the light, with noise": _low_light,
    "cropped 12% beyond eyes and mouth": _tight_crop,
}


def cover(image, points, k, rng):
    """Hide point k under a disc, a quarter of the face wide, of background or of one colour."""
    radius = 0.125 * face_size(points)
    ys, xs = np.indices(image.shape[:2])
    x, y = points[k] + rng.uniform(-0.3, 0.3, 2) * radius
    disc = np.hypot(xs - x, ys - y) < radius
    corner = np.roll(image, (int(y - 1.5 * radius), int(x - 1.5 * radius)), axis=(0, 1))
    covered = image.copy()
    covered[disc] = corner[disc] if rng.random() < 0.6 else rng.integers(0, 256, image.shape[2:])
    return covered
