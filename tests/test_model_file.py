import dataclasses
import io
import json
import pickle
import struct
import tracemalloc
import typing
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from landsure import Checker, ModelError
from landsure import model as m
from landsure.model.steps import FUNCTIONS, Step
from tests.every_step import PATH, SCORES, scene, scores


@pytest.fixture
def parts():
    """The fixture's header and arrays, to spoil."""
    with np.load(PATH) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def write(path, header, arrays, save=np.savez):
    text = header if isinstance(header, str) else json.dumps(header)
    save(path, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    return path


def step_named(header, name):
    stages = header["stages"]
    steps = (step for s in stages for step in [s["alignment"], *s["descriptors"], *s["layers"]])
    return next(step for step in steps if step and step["name"] == name)


def refused(path, message):
    with pytest.raises(ModelError, match=message) as caught:
        Checker.load(path)
    assert str(path) in str(caught.value)


def loads_and_runs(path):
    """A spoilt file must be refused, or give well-formed reports."""
    try:
        checker = Checker.load(path)
    except ModelError:
        return False
    image, faces = scene()
    tolerance = checker.model.calibration.tolerances[0]
    for report in checker.check_batch([image] * 3, faces, tolerance=tolerance):
        assert 0 <= report.failure_probability <= 1
        assert np.isfinite(report.estimated_error) or (report.reason and not report.ok)
    return True


def test_the_fixture_uses_every_step_function_and_weight_type():
    steps = [step for stage in m.load_model(PATH).stages for step in stage.steps()]
    assert set(map(type, steps)) == set(typing.get_args(Step))
    assert {s.function for s in steps if isinstance(s, m.Apply)} == set(FUNCTIONS)
    dtypes = {s.weights.dtype.name for s in steps if isinstance(s, m.Dense)}
    assert dtypes >= {"int8", "int16", "float32"}


def test_a_file_of_format_1_keeps_its_scores(isa):
    for found, kept in zip(scores(Checker.load(PATH)), json.loads(SCORES.read_text()), strict=True):
        assert (found.pop("ok"), found.pop("reason")) == (kept["ok"], None)
        assert_allclose(found.pop("refined"), kept["refined"], atol=0.1)
        for field, value in found.items():
            assert_allclose(value, kept[field], rtol=0.02, err_msg=field)


@pytest.mark.parametrize("bundled", [False, True])
def test_round_trips_change_nothing(tmp_path, bundled):
    checker = Checker.default() if bundled else Checker.load(PATH)
    checker.save(tmp_path / "no suffix é")
    assert [p.name for p in tmp_path.iterdir()] == ["no suffix é"]
    for copy in (Checker.load(tmp_path / "no suffix é"), pickle.loads(pickle.dumps(checker))):
        assert_equal(scores(copy), scores(checker))
        assert copy.model.about == checker.model.about
        assert copy.threshold(0.05) == checker.threshold(0.05)


def test_a_file_that_numpy_saved_again_loads(parts, path):
    header, arrays = parts
    arrays = {name: np.asfortranarray(array) for name, array in arrays.items()}
    write(path, header, arrays, np.savez_compressed)
    assert_equal(scores(Checker.load(path)), scores(Checker.load(PATH)))


@pytest.mark.parametrize("value", [object(), {1}])
def test_a_failed_save_keeps_the_old_file(path, value):
    path.write_bytes(b"old")
    with pytest.raises(ModelError, match="JSON"):
        Checker(dataclasses.replace(m.load_model(PATH), about={"x": value})).save(path)
    assert [p.read_bytes() for p in path.parent.iterdir()] == [b"old"]


def test_numpy_numbers_in_the_notes_are_saved(path):
    about = {"faces": np.int64(3), "scores": {"tc95": np.float32(0.5)}}
    Checker(dataclasses.replace(m.load_model(PATH), about=about)).save(path)
    assert Checker.load(path).model.about == {"faces": 3, "scores": {"tc95": 0.5}}


def test_a_newer_format_asks_for_an_upgrade(path):
    refused(write(path, {"format": m.FORMAT + 1}, {}), "newer.*upgrade landsure")


def test_other_files_are_refused(path):
    for content in (b"", b"version https://git-lfs.github.com/spec/v1", pickle.dumps(1)):
        path.write_bytes(content)
        refused(path, "not a landsure model")
    np.savez(path, weights=np.zeros(3))
    refused(path, "not a landsure model")
    for header in ("{", "[]", '{"format": 0}', '{"format": 1}', "[" * 100_000):
        refused(write(path, header, {}), "not a landsure model")


def test_pickled_arrays_are_never_loaded(parts, path):
    class Trap:
        def __reduce__(self):
            return open, (str(path.with_name("sprung")), "w")

    header, arrays = parts
    refused(write(path, header, {**arrays, "array0": np.array([Trap()])}), "array of numbers")
    assert not path.with_name("sprung").exists()


@pytest.mark.parametrize(
    ("name", "field", "value", "message"),
    [
        ("chip", "size", 513, "8 to 512"),
        ("chip", "size", 2**40, "wrong type or size"),
        ("chip", "face_size", 0, "out of range"),
        ("chip", "fit", ["nose"], "both eyes"),
        ("again", "points", "moved[0:13]", "wrong length"),
        ("hog", "cells", 0, "cells"),
        ("hog", "orientations", 7, "do not match"),
        ("hog", "point", "ear", "not one of"),
        ("lbp", "radius", float("nan"), "radius"),
        ("cells", "count", 33, "1 to 32"),
        ("cells", "name", "hog", "taken"),
        ("kernel", "gamma", -1, "gamma"),
        ("hidden", "inputs", ["errors"], "no earlier step"),
        ("hidden", "inputs", [], "inputs"),
        ("error", "inputs", ["errors[8]"], "outside"),
        ("error", "function", "eval", "not one of"),
        ("error", "type", "Path", "not a landsure model"),
        ("b", "weights", {"array": "array0"}, "not a landsure model"),
    ],
)
def test_an_inconsistent_step_is_refused(parts, path, name, field, value, message):
    step_named(parts[0], name)[field] = value
    refused(write(path, *parts), message)


def test_every_array_must_have_its_shape_and_be_finite(parts, path):
    header, arrays = parts
    for name, array in arrays.items():
        spoilt = [array[1:], array[..., 1:], array[:0], array.flat[0], array + np.nan]
        signalling = np.full(array.shape, 0x7FF0000000000001).view(np.float64)
        for wrong in [*spoilt, signalling]:
            refused(write(path, header, {**arrays, name: wrong}), "damaged")


def test_cut_and_flipped_bytes_are_refused_or_harmless(path):
    content, expected = PATH.read_bytes(), scores(Checker.load(PATH))
    rng = np.random.default_rng(0)
    for length in rng.integers(len(content), size=30):
        path.write_bytes(content[:length])
        refused(path, "damaged")
    for at in rng.integers(len(content), size=200):
        flipped = bytearray(content)
        flipped[at] ^= 1 << rng.integers(8)
        path.write_bytes(flipped)
        if loads_and_runs(path):  # as when it hit a time stamp
            assert_equal(scores(Checker.load(path)), expected)


def places(value):
    """Every (container, key) in a header."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_random_headers_are_refused_or_run(parts, path):
    header, arrays = parts
    numbers = [-(2**31), -1, 0, 1, 2, 8, 31, 64, 512, 2**31 - 1, 2**64, 1e-300, 1e300, float("nan")]
    others = [
        None,
        True,
        "",
        "points",
        "hog[0:14]",
        "sift[0:7]",
        "head[" + "9" * 5000 + "]",
        [],
        {},
    ]
    rng, slots, loaded = np.random.default_rng(0), list(places(header)), 0
    numeric = [(c, key) for c, key in slots if isinstance(c[key], int | float)]
    for case in range(400):
        where, values = (numeric, numbers) if case % 2 else (slots, numbers + others * 2)
        container, key = where[rng.integers(len(where))]
        kept, container[key] = container[key], values[rng.integers(len(values))]
        loaded += loads_and_runs(write(path, header, arrays))
        container[key] = kept
    assert 20 < loaded < 200


def test_extreme_weights_give_a_score_or_a_reason(parts, path, isa):
    header, arrays = parts
    floats = [name for name, array in arrays.items() if array.dtype.kind == "f"]
    changes = [{name: np.sign(arrays[name]) * v} for name in floats for v in (3e38, -4e3, 1e-44)]
    assert sum(loads_and_runs(write(path, header, arrays | change)) for change in changes) > 30


def refused_in_little_memory(path, message):
    tracemalloc.start()
    try:
        refused(path, message)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_a_small_file_cannot_unpack_to_a_huge_one(parts, path):
    header, arrays = parts
    write(path, header, {**arrays, "bomb": np.zeros(2**24, np.int8)}, np.savez_compressed)
    refused_in_little_memory(path, "unpack to far more")

    # Nor can it by understating the size.
    understated = struct.pack("<I", 2**24 + 128), struct.pack("<I", 1000)
    path.write_bytes(path.read_bytes().replace(*understated))
    refused_in_little_memory(path, "CRC")


def test_a_stated_shape_is_not_believed(parts, path):
    claim = io.BytesIO()
    shape = {"descr": "<f4", "fortran_order": False, "shape": (2**20, 2**20)}
    np.lib.format.write_array_header_1_0(claim, shape)
    with zipfile.ZipFile(write(path, *parts), "a") as archive:
        archive.writestr("claim.npy", claim.getvalue())
    refused_in_little_memory(path, "not a whole array")


def test_other_compressions_are_refused(parts, path):
    with zipfile.ZipFile(write(path, *parts), "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("more.npy", b"0")
    refused(path, "compressed in a way")


@pytest.mark.parametrize(
    ("make", "count", "message"),
    [
        (lambda name: m.Shape(name), 2048, "2,048 steps"),
        (lambda name: m.Alignment.on_eyes(name), 64, "64 alignments"),
        (lambda name: m.Hog(name, None, 64, 64, 360), 3, "4,194,304 values"),
        (lambda name: m.Lbp(name, None, 1024, 1, 3, 128), 2000, "too much work"),
        (lambda name: m.Sift(name, None, 1024, 1), 2000, "too much work"),
    ],
)
def test_a_small_header_cannot_ask_for_endless_work(path, make, count, message):
    stage = m.Stage(m.Alignment.on_eyes(), [make(f"step{i}") for i in range(count)])
    m.save_model(m.Model([stage], {"error": "step0[0]"}), path)
    refused(path, message)
