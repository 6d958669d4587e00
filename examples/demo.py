"""Check good and displaced landmarks on a real photo, and draw both: `make demo`."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.data import astronaut  # Eileen Collins, by NASA; public domain

import landsure
from landsure.drawing import draw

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


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    print(f"landsure {landsure.__version__}, on the {landsure.isa()} kernels")
    check_points(astronaut())
