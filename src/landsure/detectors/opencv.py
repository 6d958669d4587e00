"""OpenCV's face detectors: the Haar cascade and YuNet."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from landsure.detectors.loading import model_file, per_thread
from landsure.errors import InputError, MissingExtraError, ModelError
from landsure.extras import require
from landsure.images import ImageLike, to_grey, to_rgb, whole_number

_YUNET_REMEDY = "name a face_detection_yunet .onnx file from OpenCV's model zoo"


@dataclass(frozen=True)
class Haar:
    """The Viola-Jones cascade, for faces within about 15 degrees of upright.

    Attributes:
        scale_factor: the ratio between successive window sizes.
        min_neighbors: a box needs more than this many overlapping windows.
        min_size, max_size: the range of box widths, in pixels.
        cascade: a cascade's XML file, or the bare name of one that comes with OpenCV.
    """

    scale_factor: float = 1.1
    min_neighbors: int = 3
    min_size: int = 24
    max_size: int | None = None
    cascade: str | os.PathLike[str] = "haarcascade_frontalface_default.xml"

    grey: ClassVar[bool] = True
    box_style: ClassVar[str] = "haar"

    def __post_init__(self) -> None:
        if not self.scale_factor > 1:
            raise InputError(f"scale_factor must exceed 1; got {self.scale_factor}")
        for name in ("min_neighbors", "min_size", "max_size"):
            whole_number(getattr(self, name) or 0, name, 0, 1_000_000)
        per_thread(_load_cascade, self.cascade)

    def __call__(self, image: ImageLike) -> NDArray[np.float64]:
        """Return (n, 5) rows of x0, y0, x1, y1 and the last stage's sum, highest first."""
        rectangles, _, scores = per_thread(_load_cascade, self.cascade).detectMultiScale3(
            to_grey(image),
            scaleFactor=self.scale_factor,
            minNeighbors=self.min_neighbors,
            minSize=(self.min_size,) * 2,
            maxSize=(self.max_size or 0,) * 2,
            outputRejectLevels=True,
        )
        boxes = _corners(np.reshape(rectangles, (-1, 4)), np.ravel(scores))
        # OpenCV's order depends on its threads; position breaks ties so that ours does not.
        return boxes[np.lexsort((boxes[:, 0], boxes[:, 1], -boxes[:, 4]))]


@dataclass(frozen=True)
class YuNet:
    """OpenCV's small network, which gives boxes and five points.

    Attributes:
        model: its .onnx file.
        score_threshold: the lowest score, from 0 to 1, that gives a box.
        nms_threshold: the overlap above which the weaker of two boxes is dropped.
    """

    model: str | os.PathLike[str]
    score_threshold: float = 0.6
    nms_threshold: float = 0.3

    box_style: ClassVar[str] = "yunet"

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", model_file(self.model, _YUNET_REMEDY))
        per_thread(_load_yunet, self.model)

    def __call__(self, image: ImageLike) -> NDArray[np.float64]:
        """Return (n, 5) rows of x0, y0, x1, y1 and score, highest first."""
        return self.boxes_and_points(image)[0]

    def boxes_and_points(self, image: ImageLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the (n, 5) boxes and their (n, 5, 2) points in the `five_point` layout."""
        bgr = np.ascontiguousarray(to_rgb(image)[..., ::-1])
        network = per_thread(_load_yunet, self.model)
        network.setScoreThreshold(self.score_threshold)
        network.setNMSThreshold(self.nms_threshold)
        network.setInputSize(bgr.shape[1::-1])
        _, found = network.detect(bgr)
        rows = np.empty((0, 15)) if found is None else found.astype(np.float64)
        rows = rows[np.isfinite(rows).all(axis=1) & (rows[:, 2:4] > 0).all(axis=1)]
        rows = rows[np.argsort(-rows[:, 14], kind="stable")]
        return _corners(rows[:, :4], rows[:, 14]), rows[:, 4:14].reshape(-1, 5, 2)


def _corners(rectangles: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.float64]:
    """Turn OpenCV's x, y, width, height into scored boxes."""
    first = rectangles[:, :2].astype(np.float64)
    return np.column_stack([first, first + rectangles[:, 2:], scores])


def _load_cascade(path: str | os.PathLike[str]) -> Any:
    cv2 = require("cv2")
    folder = getattr(getattr(cv2, "data", None), "haarcascades", "")
    has_files = os.path.isfile(os.path.join(folder, Haar.cascade))
    if not hasattr(cv2, "CascadeClassifier") or not (has_files or os.path.isfile(path)):
        raise MissingExtraError(
            f"this OpenCV ({cv2.__version__}) has no Haar cascades; uninstall its wheel, then run: "
            "pip install opencv-contrib-python-headless"
        )
    remedy = "name a cascade's XML file, or leave `cascade` out"
    file = model_file(path if os.path.isfile(path) else os.path.join(folder, path), remedy)
    cascade = cv2.CascadeClassifier()
    try:
        loaded = cascade.load(file)
    except cv2.error:
        loaded = False
    if not loaded:
        raise ModelError(f"{file} is not a Haar cascade; {remedy}")
    return cascade


def _load_yunet(path: str) -> Any:
    cv2 = require("cv2")
    try:
        return cv2.FaceDetectorYN.create(path, "", (320, 320))
    except cv2.error as error:
        raise ModelError(f"OpenCV cannot load {path}; {_YUNET_REMEDY}") from error
