"""Good manners in a host program. Whatever touches a whole process runs in one of its own."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import landsure
from landsure import Checker, InputError, features
from landsure.images import as_array, run_batch

SET_UP = """
import numpy as np
import landsure
from landsure.geometry import MEAN_FACE

image = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
face = MEAN_FACE * 80 + (100, 70)
batch = [image] * 50, [face] * 50
"""


def run(folder, *parts):
    """Runs a script, which must end well and print nothing. The timeout only catches a hang."""
    script = folder / "host.py"
    script.write_text("".join(map(textwrap.dedent, parts)))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), done.stderr


def test_importing_loads_nothing_heavy(tmp_path):
    script = """
        import sys, numpy
        before = set(sys.modules)
        import landsure
        added = {name.partition(".")[0] for name in set(sys.modules) - before}
        assert added - sys.stdlib_module_names == {"landsure"}, added
        assert not added & {"logging", "multiprocessing", "concurrent", "zipfile"}, added
    """
    run(tmp_path, script)


def test_nothing_is_printed_and_no_setting_changes(tmp_path):
    pytest.importorskip("cv2")
    before = """
        import logging, os, random, signal, sys, threading, warnings
        import cv2, numpy as np, threadpoolctl
        import scipy.optimize, sklearn.svm  # importing these adds warning filters of their own
        from PIL import Image, ImageFile

        log_level = getattr(cv2, "getLogLevel", None) or cv2.utils.logging.getLogLevel

        def settings():
            root = logging.getLogger()
            return {
                "numpy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist()),
                "denormals": np.float32(1e-38) / 64 > 0,
                "blas": {p["filepath"]: p["num_threads"] for p in threadpoolctl.threadpool_info()},
                "opencv": (cv2.getNumThreads(), cv2.useOptimized(), log_level()),
                "pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
                "logging": (root.level, root.handlers[:], logging.root.manager.disable),
                "warnings": warnings.filters[:],
                "process": (dict(os.environ), os.getcwd(), sys.path[:], random.getstate()),
                "signals": [signal.getsignal(s) for s in (signal.SIGINT, signal.SIGTERM)],
                "threads": threading.active_count(),
            }

        cv2.setNumThreads(3)
        threadpoolctl.threadpool_limits(2)
        before = settings()
    """
    use = """
        path = os.path.join(os.path.dirname(__file__), "photo.png")
        Image.fromarray(image).save(path)
        checker = landsure.Checker.default()
        checker.check(path, face * np.inf)
        checker.check_batch([path, path + ".missing", image], [face] * 3)
        faces = face + np.random.default_rng(0).normal(0, 4, (50, 7, 2))
        checker.calibrate(batch[0], faces, batch[1]).save(path + ".npz")
        landsure.align_face(image, *face[:2])
        landsure.features.grid_sift(*batch)
        landsure.compat.hog(image, channel_axis=-1)
        landsure.gaussian_confidence(face * 1e200, face, 1e-200)
        landsure.detect(image)
        landsure.audit, landsure.datasets, landsure.eyes, landsure.training
        changed = [name for name, value in settings().items() if value != before[name]]
        assert not changed, changed
    """
    run(tmp_path, before, SET_UP, use)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes_after_threads_have_run(tmp_path, method):
    script = f"""
        import multiprocessing

        if __name__ == "__main__":
            checker = landsure.Checker.default()
            expected = checker.check_batch(*batch, threads=2).refined
            with multiprocessing.get_context("{method}").Pool(1) as pool:
                found = pool.apply_async(checker.check_batch, batch).get(200)
                alone = pool.apply_async(landsure.check, (image, face)).get(200)
            assert (found.refined == expected).all() and (alone.refined == expected[0]).all()
    """
    run(tmp_path, SET_UP, script)


def test_joblib_with_its_memory_maps(tmp_path):
    script = """
        from joblib import Parallel, delayed

        checker = landsure.Checker.default()
        found = Parallel(2, max_nbytes=100)(delayed(checker.check)(image, face) for _ in range(4))
        assert all((r.refined == checker.check(image, face).refined).all() for r in found)
    """
    run(tmp_path, SET_UP, script)


def test_dask_workers(tmp_path):
    pytest.importorskip("distributed")
    script = """
        from distributed import Client

        if __name__ == "__main__":
            checker = landsure.Checker.default()
            options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
            with Client(n_workers=1, threads_per_worker=2, **options) as client:
                shared = client.scatter(checker)
                futures = client.map(landsure.Checker.check, [shared] * 2, [image] * 2, [face] * 2)
                found = client.gather(futures)
            assert all((r.refined == checker.check(image, face).refined).all() for r in found)
    """
    run(tmp_path, SET_UP, script)


def test_exit_while_daemon_threads_are_inside_calls(tmp_path):
    script = """
        import threading

        class SlowToGo:  # gives the threads time to ask for the GIL during finalisation
            def __del__(self, sleep=__import__("time").sleep):
                sleep(0.3)

        def repeat(started, call, *arguments):
            while True:
                call(*arguments)
                started.set()

        checker, landsure.last = landsure.Checker.default(), SlowToGo()
        for task in [
            (checker.check, image, face),
            (checker.check_batch, *batch),
            (landsure.images.to_grey, image),
        ]:
            started = threading.Event()
            threading.Thread(target=repeat, args=(started, *task), daemon=True).start()
            started.wait()
    """
    run(tmp_path, SET_UP, script)


class Tensor:
    """Another library's CPU tensor, which offers its memory only through DLPack."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


@pytest.mark.parametrize("kind", ["read-only", "memory-mapped", "dlpack"])
def test_arrays_are_used_in_place(tmp_path, astronaut, astronaut_points, kind):
    plain = np.tile(astronaut, (4, 4, 1))
    np.save(tmp_path / "image.npy", plain)
    image = {
        "read-only": lambda: np.frombuffer(plain.tobytes(), np.uint8).reshape(plain.shape),
        "memory-mapped": lambda: np.load(tmp_path / "image.npy", mmap_mode="r"),
        "dlpack": lambda: Tensor(plain),
    }[kind]()

    def use(image):
        return (
            landsure.check(image, astronaut_points).to_dict(),
            Checker.default().check_batch([image] * 2, [astronaut_points] * 2).refined,
            landsure.align_face(image, *astronaut_points[:2]).image,
            features.grid_hog(image, astronaut_points),
        )

    expected = use(plain)
    tracemalloc.start()
    try:
        found, peak = use(image), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_equal(found, expected)
    assert peak < plain.nbytes / 10


def test_a_dlpack_tensor_of_many_images_is_a_batch(astronaut, astronaut_points):
    stack, faces = np.stack([astronaut, astronaut[::-1]]), [astronaut_points] * 2
    check = partial(Checker.default().check_batch, points=faces)
    assert_array_equal(check(Tensor(stack)).refined, check(stack).refined)
    with pytest.raises(InputError, match="one image a face"):
        check(Tensor(stack[0]))


def test_a_tensor_on_another_device_is_refused():
    class OnDevice:
        def __dlpack__(self, **_):
            raise BufferError("it is on a GPU")

    with pytest.raises(InputError, match="on the CPU"):
        as_array(OnDevice())


def test_ctrl_c_stops_one_native_loop(astronaut, astronaut_points):
    """Faces that were never reached stay as they were, however slow the machine is."""
    count, scorer = 100_000, Checker.default().model.compile()
    images, faces = [astronaut] * count, np.tile(astronaut_points, (count, 1, 1))
    verdicts = np.full((count, landsure._core.VERDICT_LENGTH), -1.0)

    def interrupt_once_started():
        while verdicts[0, 0] < 0:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt_once_started, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            scorer.check(images, False, faces, 0.04, None, verdicts, 2)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert 0 < np.count_nonzero(verdicts[:, 0] >= 0) < count / 2


def test_ctrl_c_stops_the_threads_that_decode(astronaut):
    """Thousands of faces in one picture are one task, which must not run to its end."""
    done = []

    def work(arrays, rows, threads):
        if rows.start == 50:
            os.kill(os.getpid(), signal.SIGINT)
        done.append(threading.Event().wait(0.002))

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_batch([Tensor(astronaut.copy())] * 4000, work, 2)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(done) < 2000
