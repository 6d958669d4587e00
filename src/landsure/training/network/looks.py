"""A look: one chip, and a network that says where each point belongs.

Each point has a small network over the cells around it, and one more reads the whole face. They
are trained first, each on its own. Then a fusion network learns from all their hidden layers. That
is more accurate than one wide network, and has fewer weights.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from landsure.geometry import MEAN_FACE
from landsure.layouts import KEY_POINTS, LAYOUTS
from landsure.model import Alignment, Cells, Descriptor, Move, Shape, Stage, compute_values
from landsure.progress import track
from landsure.training.network.fitting import Matrix, Perceptron, prefetched
from landsure.training.network.scenes import Points, Scenes

CellGrid = tuple[int, int, int]  # count, step, width
BATCH = 24576
_RATE, _DECAY = 3e-3, 0.2
_ENOUGH_PIXELS = 160

# A look's outputs: displacements, then each point's log error, whether it is hidden, and whether
# the face is lost.
_DISPLACEMENT, _LOG_ERROR, _HIDDEN, _LOST = 0, 14, 21, 28
_OUTPUTS = 29


@dataclass(frozen=True)
class Look:
    name: str
    face_size: int
    chip_size: int
    point_grid: CellGrid
    face_grid: CellGrid
    point_units: int
    face_units: int
    fusion_units: Sequence[int]
    typical_move: float  # in face sizes, as is the next
    longest_move: float

    @property
    def points(self) -> str:
        """The value that holds the moved points."""
        return f"{self.name}.points"

    @property
    def shape(self) -> str:
        """The value that holds the shape that the look started from."""
        return f"{self.name}.shape"

    @property
    def doubts(self) -> str:
        """The value that holds all outputs but the displacements."""
        return f"{self.name}.out[{_LOG_ERROR}:{_OUTPUTS}]"

    def alignment(self, points: str = "points") -> Alignment:
        template = (MEAN_FACE - [0, 0.3]) * self.face_size + self.chip_size / 2
        fit = tuple(LAYOUTS["five_point"].groups)
        sizes = self.chip_size, self.face_size
        return Alignment(f"{self.name}.chip", template, *sizes, fit, points, _ENOUGH_PIXELS)

    def parts(self) -> list[Cells]:
        """The cells of each key point, and then of the face."""
        points = [Cells(f"{self.name}.{point}", point, *self.point_grid) for point in KEY_POINTS]
        return [*points, Cells(f"{self.name}.face", None, *self.face_grid)]

    def targets(
        self, chip: Matrix, starts: Points, scenes: Scenes, rows: NDArray[np.intp]
    ) -> Matrix:
        """What the look should answer, given its alignment's value. Each has a spread near 1."""
        anchors, from_chip = chip[:, :14].reshape(-1, 7, 2), chip[:, 14:].reshape(-1, 2, 3)
        offsets = scenes.truth[rows] - starts[:, :2].mean(axis=1, keepdims=True)
        in_chip = np.linalg.solve(from_chip[..., :2], offsets.swapaxes(1, 2) - from_chip[..., 2:])
        moves = (in_chip.swapaxes(1, 2) - anchors) / self.face_size
        lengths, is_face = np.linalg.norm(moves, axis=2), scenes.is_face[rows, None]
        moves *= (is_face * self.longest_move / np.maximum(lengths, self.longest_move))[..., None]
        errors = np.where(is_face, lengths.clip(0, 0.4), 0.4)
        return np.hstack(
            [
                moves.reshape(-1, 14) / self.typical_move,
                0.8 * np.log((errors + 0.015) / 0.05),
                1.5 * scenes.hidden[rows],
                4 * (errors.mean(axis=1, keepdims=True) > 0.3),
            ],
            dtype=np.float32,
        )


def train_look(
    look: Look,
    scenes: Scenes,
    starts_for: Callable[[NDArray[np.intp]], Points],
    rounds: tuple[int, int],
    rng: Generator,
    threads: int,
    progress: bool,
) -> Stage:
    """Train on `starts_for(rows)` of the scenes, for so many rounds of the parts and the fusion."""
    alignment, parts, shape = look.alignment(), look.parts(), Shape(look.shape)
    descriptors: list[Descriptor] = [*parts, shape]
    inputs = [[part.name, shape.name] for part in parts]
    seed = int(rng.integers(2**31))

    def batches(stage: Stage, names: list[str], count: int) -> Iterable[tuple[Matrix, Matrix]]:
        def make() -> tuple[Matrix, Matrix]:
            size = min(BATCH, 4 * len(scenes.images))
            rows = rng.permutation(max(size, len(scenes.images)))[:size] % len(scenes.images)
            starts, images = starts_for(rows), [scenes.images[row] for row in rows]
            values = compute_values([stage], [alignment.name, *names], images, starts, threads=1)
            return values[:, 20:], look.targets(values[:, :20], starts, scenes, rows)

        label = f"{look.name} look, {'fusion' if stage.layers else 'parts'}"
        return track(prefetched(make, count, threads), label, progress, count)

    units = [look.point_units] * 7 + [look.face_units]
    networks = [Perceptron([count], _RATE, _DECAY, seed + k) for k, count in enumerate(units)]
    lengths = [8 * part.count**2 + 14 for part in parts]
    names = [name for pair in inputs for name in pair]
    for step, (x, y) in enumerate(batches(Stage(alignment, descriptors), names, rounds[0])):
        blocks = np.split(x, np.cumsum(lengths)[:-1], axis=1)
        for k, (network, block) in enumerate(zip(networks, blocks, strict=True)):
            own = [2 * k, 2 * k + 1, _LOG_ERROR + k, _HIDDEN + k] if k < 7 else slice(None)
            network.learn(block, y[:, own], step / rounds[0], robust=2 if k < 7 else 14)

    hidden = [f"{part.name}.hidden" for part in parts]
    layers = [
        layer
        for network, name, pair in zip(networks, hidden, inputs, strict=True)
        for layer in network.layers(name, pair)
    ]
    fusion = Perceptron(look.fusion_units, 0.8 * _RATE, _DECAY, seed + len(parts))
    names = [*hidden, shape.name]
    for step, (x, y) in enumerate(batches(Stage(alignment, descriptors, layers), names, rounds[1])):
        fusion.learn(x, y, step / rounds[1], robust=14)

    scale = np.where(np.arange(_OUTPUTS) < _LOG_ERROR, look.typical_move, 1.0)
    layers += fusion.layers(f"{look.name}.out", names, output_scale=scale)
    layers.append(Move(look.points, f"{look.name}.out[{_DISPLACEMENT}:{_LOG_ERROR}]"))
    return Stage(alignment, descriptors, layers)
