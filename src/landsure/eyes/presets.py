"""Coefficients of the built-in detectors, as `python -m benchmarks.eye_presets` prints them."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Preset(NamedTuple):
    """A, B, the boxes' mean height over width, and what they were fitted with."""

    a: float
    b: float
    aspect: float
    settings: Mapping[str, Any]


_DATA = "2,000 FairFace training crops, grey, padded by 48 px, with model-labelled eyes"

PRESETS: Mapping[str, Preset] = {
    "haar": Preset(
        a=0.3863,
        b=0.3778,
        aspect=1.0,
        settings={
            "model": "haarcascade_frontalface_default.xml",
            "parameters": {"scale_factor": 1.1, "min_neighbors": 3, "min_size": 24},
            "data": _DATA,
            "faces": 1710,
        },
    ),
    "dlib_hog": Preset(
        a=0.3121,
        b=0.4035,
        aspect=1.0,
        settings={
            "model": "dlib.get_frontal_face_detector",
            "parameters": {"upsample": 0, "threshold": 0.0},
            "data": _DATA,
            "faces": 1708,
        },
    ),
    "yunet": Preset(
        a=0.3947,
        b=0.4617,
        aspect=1.3217,
        settings={
            "model": "face_detection_yunet_2023mar.onnx",
            "parameters": {"score_threshold": 0.6, "nms_threshold": 0.3},
            "data": _DATA,
            "faces": 1785,
        },
    ),
}
