"""An audit's time beside Pillow's decoding, and its memory: python -m benchmarks.audit_scale

The data sets repeat the photos of the data folder's `wild` under new names, as hard links: a CSV
over all of them, and a folder of .pts and an imglab XML over those with 68 points. The contestants
are fresh processes that take turns, with the files cached. The ratio is the median over rounds.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import DATA
from landsure import datasets

KINDS = ("csv", "pts", "xml")
PILLOW = """
import glob, sys
from concurrent.futures import ThreadPoolExecutor
from PIL import Image

def decode(paths):
    for path in paths:
        with Image.open(path) as image:
            image.load()

paths = glob.glob(sys.argv[1] + "/*.jpg")
with ThreadPoolExecutor(2) as pool:
    list(pool.map(decode, [paths[0::2], paths[1::2]]))
"""


def build(folder: Path, kind: str, count: int) -> Path:
    """Make the data set if it is not there, and return its path."""
    dataset = folder if kind == "pts" else folder / f"labels.{kind}"
    if folder.exists():
        return dataset
    folder.mkdir(parents=True)
    faces = [f for f in datasets.load(DATA / "wild") if kind == "csv" or f.layout == "ibug68"]
    linked = []

    def place(original: Path, number: int) -> Path:
        path = folder / f"{number:06}{original.suffix}"
        if number < len(faces):
            shutil.copyfile(original, path)
        else:
            path.hardlink_to(path.with_stem(f"{number % len(faces):06}"))
        return path

    for number, face in zip(range(count), itertools.cycle(faces)):
        image = place(face.image_path, number)
        if kind == "csv":
            linked.append(datasets.Face(image, face.key_points, "key7"))
        elif kind == "xml":
            linked.append(datasets.Face(image, face.points, face.layout))
        else:
            place(face.source, number)
    if linked:
        (datasets.write_csv if kind == "csv" else datasets.write_imglab)(dataset, linked)
    return dataset


def measure(*command: object) -> tuple[float, float]:
    """The seconds and peak megabytes of a Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="keep the data sets in this folder")
    args = parser.parse_args()

    print("| Faces | Labels | Audit | Pillow | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for count, kind in itertools.product(args.faces, args.kinds):
            folder = (args.keep or Path(scratch)) / f"{kind}{count}"
            dataset, out = build(folder, kind, count), Path(scratch) / "out"
            rounds = []
            for _ in range(args.rounds):
                ours, memory = measure("-m", "landsure", "audit", dataset, "-o", out, "--quiet")
                if len((out / "results.csv").read_bytes().splitlines()) != count + 1:
                    raise SystemExit("the audit lost or doubled rows")
                shutil.rmtree(out)
                theirs, _ = measure("-c", PILLOW, folder)
                rounds.append((ours, theirs, ours / theirs, memory))
            if rounds:
                ours, theirs, ratio, memory = map(statistics.median, zip(*rounds, strict=True))
                times = f"{ours:.1f} s | {theirs:.1f} s | {ratio:.2f}"
                print(f"| {count:,} | {kind} | {times} | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
