import importlib.util
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import landsure
from landsure import Checker, InputError, features
from landsure.align import chip_geometry
from landsure.geometry import DEFAULT_TOLERANCE

MANUAL = Path(__file__).parents[2] / "docs" / "embedding.md"
GRID = {"kind": 0, "size": 24, "cells": 3, "orientations": 9, "neighbors": 6, "radius": 1.5}


def build(folder, name, files):
    """Compiles and imports a module, unoptimised because that is quicker."""
    pytest.importorskip("Cython")
    for file, text in files.items():
        (folder / file).write_text(text)
    flags = "-O0" if f"{name}.pyx" in files else "-std=c99 -Wall -Wextra -Werror"
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    env = {**os.environ, "CFLAGS": flags}
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    (library,) = folder.glob(f"{name}.*.*")
    spec = importlib.util.spec_from_file_location(name, library)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def manual_file(name):
    """The code block of the manual whose first line is a comment with this file name."""
    return re.search(rf"```\w+\n((?:#|//) {name}\n.*?)```", MANUAL.read_text(), re.DOTALL)[1]


def setup_for(source):
    script = manual_file("setup.py").replace("faces.pyx", source)
    return script.replace('"faces"', repr(Path(source).stem))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """client.pyx, followed by the manual's Cython example."""
    source = Path(__file__).with_name("client.pyx").read_text()
    example = re.sub(r"\ncdef const capi.landsure_api\* api = .*", "", manual_file("faces.pyx"))
    files = {"client.pyx": source + example, "setup.py": setup_for("client.pyx")}
    return build(tmp_path_factory.mktemp("client"), "client", files)


def test_the_header_matches_the_library(client):
    assert client.VERSION == client.HEADER_VERSION == 1
    assert client.DEFAULT_TOLERANCE == DEFAULT_TOLERANCE


@pytest.mark.parametrize("order", ["rgb", "bgr"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 255), 1 / 255])
def test_the_chip_equals_pythons(client, astronaut, astronaut_points, order, scale):
    image = (astronaut * np.array([scale]))[10:, ::-1]
    eyes, (side, targets) = astronaut_points[:2], chip_geometry()
    chip, transform = client.align(image, eyes, targets, side, order == "bgr")
    expected = landsure.align_face(image, *eyes, channel_order=order)
    assert_array_equal(chip, expected.image)
    assert_array_equal(transform, expected.transform)


@pytest.mark.parametrize(("kind", "options"), [("hog", [9]), ("lbp", [1.5, 6]), ("sift", [])])
def test_descriptors_equal_pythons(client, astronaut, astronaut_points, kind, options):
    green = astronaut[..., 1]
    found = client.describe(green, astronaut_points, {**GRID, "kind": client.KINDS[kind]})
    expected = getattr(features, f"grid_{kind}")(green, astronaut_points, 24, 3, *options)
    assert_array_equal(found, expected)


def test_the_confidence_equals_pythons(client):
    predicted, truth = np.random.default_rng(0).normal(size=(2, 99, 2))
    expected = landsure.gaussian_confidence(predicted, truth, 1.5)
    assert_array_equal(client.confidence(predicted, truth, 1.5), expected)


@pytest.mark.parametrize("options", [{}, {"tolerance": 0.04}, {"threshold": 0.0}])
def test_reports_equal_pythons_on_many_threads(client, astronaut, astronaut_points, options):
    checker = Checker.default()
    faces = astronaut_points + np.random.default_rng(0).normal(0, 3, (40, 7, 2))
    faces[1, 6], faces[2, 0] = np.nan, -50
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda f: client.check(checker, astronaut, f, **options), faces))
    expected = [(None, checker.check(astronaut, face, **options).to_dict()) for face in faces]
    assert_equal(found, expected)
    assert "outside" in found[2][1]["reason"]


def test_a_failed_check_is_never_ok(client, astronaut, astronaut_points):
    for arguments, message in [
        ((astronaut, None), "NULL"),
        ((astronaut, astronaut_points, 0.5), "tolerance"),
        ((astronaut, astronaut_points, 0.04, np.nan), "threshold"),
        ((astronaut * 1.0, astronaut_points), "from 0 to 1"),
    ]:
        error, report = client.check(Checker.default(), *arguments)
        assert message in error
        assert not report["ok"] and report["reason"] and report["failure_probability"] == 1


def test_bad_arguments_give_messages(client, astronaut, astronaut_points):
    grey, points = astronaut[..., 0], astronaut_points
    for call, message in [
        (lambda: client.align(grey, points * 0, points, 8), "apart"),
        (lambda: client.align(grey, points, points, -1), "side of a chip"),
        (lambda: client.describe(grey, points, {**GRID, "cells": 5}), "divide"),
        (lambda: client.describe(grey, points, {**GRID, "kind": 7}), "no such descriptor"),
        (lambda: client.describe(grey, points * np.inf, GRID), "finite"),
        (lambda: client.describe(grey, points, GRID, type=4), "type"),
        (lambda: client.describe(grey, points, GRID, channels=0), "channels"),
        (lambda: client.describe(grey, points, GRID, rows=0), "side of an image"),
        (lambda: client.confidence(points, points, 0), "sigma"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()


def test_wrong_objects_raise(client, astronaut, astronaut_points):
    for checker, image, message in [
        ("model.npz", astronaut, "Checker"),
        (Checker.default(), [[0]], "NumPy array"),
        (Checker.default(), astronaut.astype(int), "dtype"),
    ]:
        with pytest.raises(InputError, match=message):
            client.check(checker, image, astronaut_points)


def test_the_manuals_cython_example(client, astronaut, astronaut_points):
    faces = np.array([astronaut_points, astronaut_points + 30, astronaut_points])
    expected = Checker.default().check_batch([astronaut] * 3, faces).ok.sum()
    assert client.count_ok(Checker.default(), astronaut, faces) == expected == 2


def test_the_manuals_c_example(tmp_path):
    files = {"plain.c": manual_file("plain.c"), "setup.py": setup_for("plain.c")}
    assert build(tmp_path, "plain", files).confidence(3, 4) == pytest.approx(np.exp(-25 / 200))


def test_a_module_built_for_a_newer_version_is_refused(tmp_path):
    header = (Path(landsure.get_include()) / "landsure.h").read_text()
    newer = header.replace("API_VERSION 1", "API_VERSION 2")
    files = {"plain.c": newer + manual_file("plain.c"), "setup.py": setup_for("plain.c")}
    with pytest.raises(ImportError, match=r"needs version 2.*upgrade landsure"):
        build(tmp_path, "plain", files)
