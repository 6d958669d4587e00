"""Check good and displaced landmarks on a real photo, and recover a turned face: `make demo`."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.data import astronaut  # Eileen Collins, by NASA; public domain

import landsure
from landsure.drawing import draw
from landsure.fallback import default_ladder

# The seven key points, model-labelled: eyes, nose, mouth (left, centre, right) and chin.
GOOD = np.array(
    [[203.4, 101], [246.9, 103.6], [224.5, 127], [201.5, 140], [223, 146], [245, 142], [221, 176]]
)
DISPLACED = GOOD + np.array([13, 9])
OUT = Path("out")


def check_points(photo: np.ndarray) -> None:
    sheet = Image.new("RGB", (1024, 512))
    zoomed = Image.fromarray(photo).crop((96, 0, 352, 256)).resize((512, 512))
    for column, (name, points) in enumerate({"good": GOOD, "displaced": DISPLACED}.items()):
        report = landsure.check(photo, points)
        print(
            f"{name + ' points:':<18}{'ok' if report else 'flagged':<9}"
            f"confidence {report.confidence:.2f}, "
            f"failure probability {report.failure_probability:.3f}"
        )
        shown = (points - [96, 0]) * 2 + 0.5
        sheet.paste(draw(zoomed, [(shown, landsure.check(zoomed, shown))]), (512 * column, 0))
    sheet.save(OUT / "demo.png")
    print(f"wrote {OUT / 'demo.png'}")


def recover_turned(photo: np.ndarray) -> None:
    turned = Image.fromarray(photo).crop((64, 0, 384, 320)).rotate(55, Image.Resampling.BICUBIC)
    turned = turned.resize((512, 512))
    sheet = Image.new("RGB", (1024, 512))
    ladder = default_ladder()
    for column, (name, stages) in enumerate({"first stage": ladder[:1], "ladder": ladder}.items()):
        faces = landsure.detect(turned, ladder=stages, max_faces=1)
        verdict = "failed: no face passed the check"
        if faces and faces[0].report.ok:
            verdict = (
                f"ok at {faces[0].angle:.0f} degrees, confidence {faces[0].report.confidence:.2f}, "
                f"after stages {', '.join(faces[0].attempts)}"
            )
        print(f"turned photo, {name + ':':<13}{verdict}")
        sheet.paste(draw(turned, [(f.key_points, f.report) for f in faces]), (512 * column, 0))
    sheet.save(OUT / "demo_turned.png")
    print(f"wrote {OUT / 'demo_turned.png'}")


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    print(f"landsure {landsure.__version__}, on the {landsure.isa()} kernels")
    check_points(astronaut())
    recover_turned(astronaut())
