"""Each native step against its formula."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsure import ModelError, align_face
from landsure.geometry import point_errors
from landsure.model import (
    Alignment,
    Apply,
    Blend,
    Cells,
    Dense,
    Distance,
    Model,
    Move,
    Rbf,
    Shape,
    Stage,
    compute_values,
    quantise,
)

IMAGE = np.random.default_rng(0).integers(0, 256, (90, 90), np.uint8)
POINTS = np.array([[30, 30], [56, 33], [43, 44], [31, 56], [42, 58], [53, 58], [41, 75.0]])


def value(name, layers, descriptors=(), alignment=None, points=POINTS):
    stage = Stage(alignment or Alignment.on_eyes("chip", 32, 4), descriptors, layers)
    return compute_values([stage], [name], [IMAGE], [points])[0]


def constant(name, values):
    return Dense(name, ["points[0]"], np.zeros((len(values), 1)), np.asarray(values))


@given(st.integers(1, 40), st.integers(1, 600), st.sampled_from(["float", "int16", "int8"]))
def test_dense_and_rbf(isa, rows, columns, dtype):
    rng = np.random.default_rng(rows)
    x, weights, bias = (rng.normal(size=s) for s in (columns, (rows, columns), rows))
    stored, scale = (weights, None) if dtype == "float" else quantise(weights, dtype)
    exact = stored if scale is None else stored * scale[:, None].astype(float)
    layers = [
        constant("x", x),
        Dense("dense", ["x"], stored, bias, scale),
        Rbf("rbf", ["x"], stored, 1 / columns, scale),
    ]
    assert np.abs(exact - weights).max() <= np.abs(weights).max() / 253
    np.testing.assert_allclose(value("dense", layers), exact @ x + bias, atol=3e-4 * columns**0.5)
    kernel = np.exp(-((x - exact) ** 2).sum(axis=1) / columns)
    np.testing.assert_allclose(value("rbf", layers), kernel, rtol=3e-4)


@given(st.integers(1, 220), st.integers(1, 60), st.sampled_from([0, 0.2, 1]))
def test_int8_sums_are_exact_with_any_share_of_zeros(isa, rows, columns, density):
    rng = np.random.default_rng(rows)
    weights = rng.choice([-128, -127, -1, 0, 1, 77, 127], (rows, columns)).astype(np.int8)
    x = rng.integers(-32000, 32001, columns) * (rng.random(columns) < density)
    x[-1] = 32000 * bool(density)  # the largest input is its own unit, so nothing is rounded
    layers = [constant("x", x), Dense("y", ["x"], weights, np.zeros(rows), np.ones(rows))]
    np.testing.assert_array_equal(value("y", layers), (weights @ x).astype(np.float32))


def test_integer_sums_do_not_overflow(isa):
    weights, scale = quantise(np.ones((1, 5000)), "int8")
    layers = [constant("x", np.ones(5000)), Dense("y", ["x"], weights, np.zeros(1), scale)]
    assert value("y", layers)[0] == pytest.approx(5000, rel=1e-3)


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        ("relu", [-1, 0, 2], [0, 0, 2]),
        ("exp", [-200, -3, 0, 5], [0, np.exp(-3), 1, np.exp(5)]),
        ("sqrt", [0, 9], [0, 3]),
        ("error_of_confidence", [2, np.exp(-0.5), -1], [0, 0.1, 0.1 * (2 * np.log(1e6)) ** 0.5]),
    ],
)
def test_functions(isa, function, x, expected):
    result = value("y", [constant("x", x), Apply("y", ["x"], function)])
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@given(st.integers(0, 9), st.integers(1, 7), st.integers(1, 9), st.integers(1, 12))
def test_cells(isa, border, count, step, width):
    chip = align_face(IMAGE, *POINTS[:2], 31, border).image.astype(float)
    gx, gy = np.zeros((2, *chip.shape))
    gx[1:-1, 1:-1] = chip[1:-1, 2:] - chip[1:-1, :-2]
    gy[1:-1, 1:-1] = chip[2:, 1:-1] - chip[:-2, 1:-1]
    shares = []
    for _ in range(4):  # an axis and the diagonal after it; then turn by a quarter
        shares += [5 * (gx - np.abs(gy)).clip(0), 7 * np.minimum(gx, gy).clip(0)]
        gx, gy = gy, -gx
    padded = np.pad(np.dstack(shares), [(64, 64), (64, 64), (0, 0)])
    starts = 64 + len(chip) // 2 - ((count - 1) * step + width) // 2 + step * np.arange(count)
    sums = np.ravel(
        [padded[y : y + width, x : x + width].sum((0, 1)) for y in starts for x in starts]
    )
    expected = np.sqrt(sums / (sums.mean() + 0.25 * width**2))

    cells, alignment = (
        Cells("cells", None, count, step, width),
        Alignment.on_eyes("chip", 31, border),
    )
    np.testing.assert_allclose(value("cells", [], [cells], alignment), expected, rtol=1e-4)


def test_steps_on_points():
    points, origin = POINTS.copy(), POINTS[:2].mean(axis=0)
    points[6] = np.nan
    layers = [
        constant("none", np.zeros(14)),
        constant("right", [0.1, 0] * 7),
        Move("anchors", "none"),
        Move("moved", "right"),
        Distance("distance", "points", "moved"),
        constant("weights", [-1, 0, 0.25, 0.5, 1, 2, 0]),
        Blend("blend", "points", "moved", "weights"),
        Apply("present", ["points[10:14]"], "is_present"),
    ]
    anchors, moved, blend = (
        value(name, layers, points=points).reshape(7, 2) + origin
        for name in ("anchors", "moved", "blend")
    )
    assert np.abs(anchors - points)[:6].max() < 1.5  # half a chip pixel
    np.testing.assert_allclose(moved - anchors, [0.25 * (points[1] - points[0])] * 7, atol=1e-4)
    errors = point_errors(points, moved)
    expected = [*errors[:6], 0, errors[:6].mean()]
    np.testing.assert_allclose(value("distance", layers, points=points), expected, rtol=1e-4)
    weights = np.array([0, 0, 0.25, 0.5, 1, 1])[:, None]
    np.testing.assert_allclose(
        blend[:6], moved[:6] * weights + points[:6] * (1 - weights), atol=1e-4
    )
    np.testing.assert_array_equal(blend[6], moved[6])
    assert value("present", layers, points=points).tolist() == [1, 1, 0, 0]
    assert np.abs(value("shape", [], [Shape("shape")], points=points)[12:]).max() <= 0.5 / 32


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (Apply("y", ["nothing"], "relu"), "no earlier step"),
        (Apply("y", ["points[14]"], "relu"), "outside its 14"),
        (Apply("y", ["points"], "tanh"), "not one of"),
        (Apply("points", ["points"], "relu"), "taken"),
        (Dense("y", ["points"], np.ones((1, 13)), np.ones(1)), "do not match"),
        (Dense("y", ["points"], np.full((1, 14), np.nan), np.ones(1)), "finite"),
        (Move("y", "points"), "alignment"),
    ],
)
def test_an_inconsistent_model_names_the_step(layer, cause):
    with pytest.raises(ModelError, match=f"step '{layer.name}'.*{cause}"):
        Model([Stage(None, (), [layer])], {"error": "y[0]"}).compile()
