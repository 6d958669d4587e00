"""COCO keypoints: face data sets, COCO's own persons, and COCO-WholeBody."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from landsure.datasets.face import (
    OTHER_SIDE,
    Face,
    Points,
    key_point_index,
    layout_of_named,
    missing_points,
)
from landsure.datasets.locate import NamedImages
from landsure.datasets.text import MAX_LIST_FILE_BYTES, fault, read_text
from landsure.layouts import LAYOUTS

_Json = dict[str, Any]


def read_coco(path: Path, images: NamedImages) -> Iterator[Face]:
    """A face for each annotation with keypoints; a point of visibility 0 is NaN.

    COCO-WholeBody gives its 68 face points. A skeleton of named points gives those that are key
    points, if both eyes are labelled. Any other gives all its points in order.
    """
    try:
        document = json.loads(read_text(path, MAX_LIST_FILE_BYTES), object_hook=_compact)
    except json.JSONDecodeError as error:
        raise fault(path, error.lineno, f"not valid JSON: {error.msg}") from None
    except RecursionError:
        raise fault(path, None, "the JSON nests too deeply to be COCO's") from None
    except (OverflowError, TypeError, ValueError) as error:
        raise fault(path, None, f"cannot be read as COCO keypoints: {error}") from None
    place = "the file"
    try:
        names = {image["id"]: image["file_name"] for image in document["images"]}
        skeletons = {
            category["id"]: _named_points(category.get("keypoints", ()))
            for category in document.get("categories", ())
        }
        for number, annotation in enumerate(document["annotations"], 1):
            place = f"annotation {number}"
            labels = _labels(annotation, skeletons.get(annotation.get("category_id"), {}))
            if labels is None:
                continue
            if annotation["image_id"] not in names:
                raise ValueError(f"images has no entry with the id {annotation['image_id']!r}")
            points, layout, box = labels
            face = Face(images.find(names[annotation["image_id"]]), points, layout, source=path)
            face.attributes = {"id": str(annotation.get("id", number))}
            if box:
                x, y, width, height = map(float, box)
                face.box = x, y, x + width, y + height
            yield face
    except KeyError as error:
        raise fault(path, None, f"{place} lacks COCO's field {error}") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise fault(path, None, f"{place} is not in COCO's form: {error}") from None


def _compact(item: _Json) -> _Json:
    """Shrink each annotation as it is parsed: a list of floats takes four times an array's room."""
    if "image_id" in item:
        for key in ("segmentation", "foot_kpts", "lefthand_kpts", "righthand_kpts"):
            item.pop(key, None)
        for key in ("keypoints", "face_kpts"):
            if key in item:
                item[key] = _points(item[key], item.get("id"))
    return item


def _points(values: object, key: object) -> Points:
    array = np.array(values, dtype=np.float64)
    if not array.ndim or array.shape[-1] % 3 or np.isinf(array).any():
        raise ValueError(f"the keypoints of annotation id {key!r} are not triples of x, y, v")
    triples = array.reshape(-1, 3)
    return np.where(triples[:, 2:] > 0, triples[:, :2], np.nan)


def _named_points(names: list[str]) -> dict[int, int]:
    """For a skeleton with named eyes, the position in it of each key point that it has.

    COCO's left is the subject's, and so the image's right.
    """
    indices = map(key_point_index, map(str, names))
    found = {OTHER_SIDE[index]: place for place, index in enumerate(indices) if index is not None}
    return found if 0 in found and 1 in found else {}


def _labels(annotation: _Json, skeleton: dict[int, int]) -> tuple[Points, str | None, Any] | None:
    """An annotation's points, their layout if known, and the face's box; None if it is no face."""
    if "face_kpts" in annotation:
        valid = annotation.get("face_valid", True) and not np.isnan(annotation["face_kpts"]).all()
        return (annotation["face_kpts"], None, annotation.get("face_box")) if valid else None
    given = annotation.get("keypoints")
    if given is None or np.isnan(given).all():
        return None
    if not skeleton:
        return given, None, annotation.get("bbox")
    if np.isnan(given[[skeleton[0], skeleton[1]]]).any():
        return None
    layout, places = layout_of_named(list(skeleton))
    points = missing_points(LAYOUTS[layout].count)
    points[places] = given[list(skeleton.values())]
    # Where the skeleton has other points, the box is a whole body's.
    return points, layout, annotation.get("bbox") if len(skeleton) == len(given) else None
