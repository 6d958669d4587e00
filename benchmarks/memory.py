"""`python -m benchmarks.memory`: resident memory over a million checks with the bundled model.

Half are single calls and half are batches on two threads. It needs Linux, for /proc.
"""

import argparse
import contextlib
import os
from pathlib import Path

import numpy as np
from skimage.data import astronaut

from landsure import Checker, InputError
from landsure.geometry import MEAN_FACE

BATCH = 100


def resident_kilobytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=1_000_000)
    rounds = parser.parse_args().checks // (2 * BATCH)
    checker, image, rng = Checker.default(), astronaut(), np.random.default_rng(0)
    scored = 0
    for done in range(1, rounds + 1):
        faces = MEAN_FACE * rng.uniform(60, 140, (BATCH, 1, 1)) + rng.normal(0, 2, (BATCH, 7, 2))
        faces += (225, 102)
        scored += sum(checker.check(image, face).reason is None for face in faces)
        scored += checker.check_batch([image] * BATCH, faces).reason.count(None)
        checker.check(image, faces[0] * np.nan)  # refusals and errors must not leak either
        with contextlib.suppress(InputError):
            checker.check(image[..., :2], faces[0])
        if done % max(rounds // 10, 1) == 0:
            print(f"{scored:>9,} faces scored: {resident_kilobytes():,} kB", flush=True)


if __name__ == "__main__":
    main()
