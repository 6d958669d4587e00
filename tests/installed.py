"""Uses an installed landsure as a user would. `.ci/package` and cibuildwheel run this script.

It needs only landsure's own dependencies, so its photo is a drawing.
"""

import importlib
import importlib.util
import json
import pkgutil
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import landsure
from landsure.cli import COMMANDS
from landsure.extras import require
from landsure.geometry import MEAN_FACE

SOURCE = Path(__file__).parents[1] / "src" / "landsure"
FACE = MEAN_FACE * 120 + (128, 100)


def draw_face() -> Image.Image:
    picture = Image.new("L", (256, 256), 70)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((72, 40, 184, FACE[6, 1]), 180)
    marks = [(FACE[0], 10, 4), (FACE[1], 10, 4), (FACE[2] + (0, 6), 10, 2), (FACE[4], 20, 3)]
    for (x, y), across, down in [*marks, *((eye - (0, 13), 14, 2) for eye in FACE[:2])]:
        pen.ellipse((x - across, y - down, x + across, y + down), 60)
    return picture.filter(ImageFilter.GaussianBlur(1.5))


def command(*words: object, status: tuple[int, ...] = (0,)) -> str:
    program = shutil.which("landsure", path=sysconfig.get_path("scripts"))
    done = subprocess.run([program, *map(str, words)], capture_output=True, text=True)
    assert done.returncode in status and "Traceback" not in done.stderr, done
    return done.stdout


def check_files() -> None:
    package = Path(landsure.__file__).parent
    assert package != SOURCE, "this is the checkout, not an installed copy"
    for file in SOURCE.rglob("*"):
        if file.is_file() and file.suffix not in (".pyc", ".so", ".pyd"):
            assert (package / file.relative_to(SOURCE)).is_file(), f"{file} was not installed"
    assert (Path(landsure.get_include()) / "landsure.h").is_file()
    for module in pkgutil.walk_packages(landsure.__path__, "landsure."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def check_main_job(folder: Path) -> None:
    folder.mkdir()
    photo, points = folder / "face.png", folder / "face.pts"
    draw_face().save(photo)
    good, bad = (landsure.check(photo, FACE + shift) for shift in (0, 22))
    assert good.estimated_error < bad.estimated_error / 2 and not bad.ok, (good, bad)

    np.savetxt(points, FACE + 1)
    words = "check", photo, points, "--json", "--draw", folder / "checked.png"
    printed = json.loads(command(*words, status=(0 if good else 1,)))
    assert abs(printed["estimated_error"] - good.estimated_error) < 1e-3, printed
    assert (folder / "checked.png").is_file()
    command("audit", folder, "--out", folder.parent / "audit", status=(0, 1))
    for name in COMMANDS:
        assert "example" in command(name, "--help")


def check_missing_extras() -> None:
    for name in ("cv2", "dlib", "distributed", "matplotlib"):
        assert importlib.util.find_spec(name) is None, f"{name} is installed"
        try:
            require(name)
        except landsure.MissingExtraError as error:
            assert "pip install" in str(error)
        else:
            raise AssertionError(f"no error for {name}")


if __name__ == "__main__":
    check_files()
    with tempfile.TemporaryDirectory() as temporary:
        check_main_job(Path(temporary) / "faces")
    if "--without-extras" in sys.argv:
        check_missing_extras()
    print(f"{command('--version').strip()} works on Python {sys.version.split()[0]}")
