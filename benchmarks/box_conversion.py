"""How often dlib's predictor fails on `wild` from YuNet's boxes, before and after conversion."""

from dataclasses import replace

import numpy as np

from benchmarks import wild
from benchmarks.data import DATA
from benchmarks.eye_data import print_table
from landsure.detectors import DlibPredictor
from landsure.eyes import EyeEstimator, LocatedEyes, convert_boxes
from landsure.geometry import STRICT_TOLERANCE
from landsure.layouts import key_points


def main() -> None:
    own, foreign = wild.detections("dlib"), wild.detections("dlib_foreign_box")
    with np.load(DATA / "wild" / "detections" / "yunet.npz") as file:
        assert file["image"].tolist() == foreign.names
        boxes, yunet_eyes = file["box"], file["points"][:, :2]
    located = LocatedEyes(EyeEstimator.preset("yunet")).predict(foreign.images, boxes)

    def converted(eyes):
        new_boxes = convert_boxes(boxes, "yunet", "dlib_hog", eyes=eyes)
        points = key_points(list(map(DlibPredictor(), foreign.images, new_boxes)))
        return replace(foreign, points=wild.five_points(points))

    results = {
        "dlib's own": own,
        "YuNet's": foreign,
        "Converted from the box alone": converted(None),
        "Converted, on YuNet's eyes": converted(yunet_eyes),
        "Converted, on `LocatedEyes`": converted(located),
    }
    shared, rows = sorted(set(own.names) & set(foreign.names)), []
    for name, found in results.items():
        failed = found.error > STRICT_TOLERANCE
        on_shared = failed[np.isin(found.names, shared)].sum()
        rows.append([name, len(failed), failed.sum(), f"{found.error.mean():.4f}", on_shared])
    header = ["Boxes", "Faces", "Strict failures", "Mean error"]
    print_table([*header, f"Failures on the {len(shared)} faces that both find"], rows)


if __name__ == "__main__":
    main()
