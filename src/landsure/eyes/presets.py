"""Coefficients of the built-in detectors, as `python -m benchmarks.eye_presets` prints them."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Preset(NamedTuple):
    """A, B, the boxes' mean height over width, and what they were fitted with."""

    a: float
    b: float
    aspect: float
    settings: Mapping[str, Any]


_DATA = "2,000 grey FairFace training crops, padded by 48 px and rescaled; model-labelled eyes"

PRESETS: Mapping[str, Preset] = {
    "haar": Preset(
        a=0.3850,
        b=0.3785,
        aspect=1.0,
        settings={
            "model": "haarcascade_frontalface_default.xml",
            "parameters": {"scale_factor": 1.1, "min_neighbors": 3, "min_size": 24},
            "data": _DATA,
            "faces": 1710,
        },
    ),
    "dlib_hog": Preset(
        a=0.3038,
        b=0.4178,
        aspect=1.0003,
        settings={
            "model": "dlib.get_frontal_face_detector",
            "parameters": {"upsample": 0, "threshold": 0.0},
            "data": _DATA,
            "faces": 1720,
        },
    ),
    "yunet": Preset(
        a=0.3921,
        b=0.4649,
        aspect=1.3169,
        settings={
            "model": "face_detection_yunet_2023mar.onnx",
            "parameters": {"score_threshold": 0.6, "nms_threshold": 0.3},
            "data": _DATA,
            "faces": 1826,
        },
    ),
}
