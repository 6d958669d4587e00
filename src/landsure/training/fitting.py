"""One training run: the searches, the SVRs, and their assembly into a calibrated model."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from landsure.checker import Checker
from landsure.errors import InputError
from landsure.evaluation.samples import Samples, assign_folds
from landsure.geometry import SIGMA, face_size
from landsure.layouts import KEY_POINTS
from landsure.model import Apply, Calibration, Layer, Model, Stage, compute_values
from landsure.progress import track
from landsure.training.data import TrainingData
from landsure.training.descriptors import CHIP, Block, Grid, extract, parse
from landsure.training.journal import Trial
from landsure.training.regressor import Regressor
from landsure.training.searches import Search, best_of_each_kind
from landsure.training.svr import SvrParameters, Vector, cross_predict

SEARCHES = ("descriptors", "combinations", "subsets", "svr")
FACE = "face"
GROSS_ERROR = 0.3  # face sizes, three times the default tolerance
MAX_GROSS_PASSED = 0.5


@dataclass
class Fitting:
    """The state of a run. `descriptors` changes as the searches in `stages` find better ones."""

    data: TrainingData
    descriptors: dict[str, str]
    svr: SvrParameters
    search: Search
    stages: Sequence[str]
    search_samples: int
    threads: int
    progress: bool
    parameters: dict[str, SvrParameters] = field(default_factory=dict)
    trials: dict[str, list[Trial]] = field(default_factory=dict)

    def run(self, method: str) -> Checker:
        """Train the "individual", "joint" or "cascade" model."""
        for point in self.descriptors:
            self._choose_descriptors(point)
        fit = {"individual": self._individual, "joint": self._joint, "cascade": self._cascade}
        held = self.data.held_out()
        model = fit[method](held)
        about = {
            "method": method,
            "errors": "generated" if self.data.copies else "detections",
            "training_faces": len(self.data.train),
            "training_samples": len(self.data.training()),
            "held_out_faces": len(self.data.held),
            "seed": self.data.seed,
            "descriptors": self.descriptors,
            "svr": {
                name: {"kernel": svr.kernel, "C": float(svr.C), "epsilon": float(svr.epsilon)}
                for name, svr in self.parameters.items()
            },
        }
        return Checker(dataclasses.replace(model, about=about))

    def _individual(self, held: Samples) -> Model:
        model = _assemble(self._first_stage(), KEY_POINTS[:2])
        return _calibrated(model, self._estimate(model, held), held.only(self.descriptors))

    def _joint(self, held: Samples) -> Model:
        train = self.data.training()
        if "subsets" in self.stages:
            trials = self.search.joint_subsets(self._few(train), held, self.descriptors)
            self._keep_best_subset(trials)
        model = _assemble({FACE: self._fit(FACE, self.descriptors, train)}, list(self.descriptors))
        return _calibrated(model, self._estimate(model, held), held)

    def _cascade(self, held: Samples) -> Model:
        stages = self._first_stage()
        values = compute_values(
            [Stage(CHIP), *stages.values()], list(stages), held.images, held.points,
            threads=self.threads,
        )  # fmt: skip
        confidences = dict(zip(stages, values.T, strict=True))
        if "subsets" in self.stages:
            self._keep_best_subset(self.search.cascade_subsets(held, confidences))
        points = tuple(self.descriptors)
        block, targets = np.column_stack([confidences[p] for p in points]), held.confidence()
        svr = self.svr
        if "svr" in self.stages:
            trials = self.search.svr_parameters((points, "confidence"), [block], targets, held)
            self.trials[f"{FACE} svr"], svr = trials, trials[0].svr
        first, folds = {p: stages[p] for p in points}, assign_folds(held.groups, self.data.seed)
        # Beyond the confidences that it has seen, an RBF returns to its mean, which may be ok.
        for tried in dict.fromkeys([svr, dataclasses.replace(svr, kernel="linear")]):
            second = Stage(None, (), Regressor.fit([block], targets, tried).layers(FACE, [points]))
            # The second stage has seen the held-out faces, so it is calibrated by cross-validation.
            unseen = cross_predict(block, targets, folds, tried).clip(1e-6, 1)
            estimates = SIGMA * np.sqrt(-2 * np.log(unseen))
            model = _calibrated(_assemble(first | {FACE: second}, points), estimates, held)
            if (passed := self._gross_errors_passed(model, held)) <= MAX_GROSS_PASSED:
                self.parameters = {p: self.parameters[p] for p in points} | {FACE: tried}
                return model
        raise InputError(
            f"this cascade would pass {passed:.0%} of grossly wrong faces: its second stage learnt "
            f"too little from {len(self.data.held)} held-out faces; use more faces, with more "
            "failures, or the joint or individual method"
        )

    def _gross_errors_passed(self, model: Model, held: Samples) -> float:
        """The share of faces that are ok, of those scored, when all their points move far."""
        turns = np.linspace(0, 2 * np.pi, len(held), endpoint=False)
        steps = np.column_stack([np.cos(turns), np.sin(turns)]) * face_size(held.truth)[:, None]
        moved = held.truth + GROSS_ERROR * steps[:, None]
        report = Checker(model).check_batch(held.images, moved, threads=self.threads)
        return int(report.ok.sum()) / max(1, report.reason.count(None))

    def _first_stage(self) -> dict[str, Stage]:
        return {
            point: self._fit(point, {point: self.descriptors[point]}, self.data.training(point))
            for point in track(self.descriptors, "individual SVRs", self.progress)
        }

    def _fit(self, name: str, descriptors: Mapping[str, str], train: Samples) -> Stage:
        """The descriptors and layers that give the confidence of a key point, or of the face."""
        target = None if name == FACE else name
        steps = [parse(names, point) for point, names in descriptors.items()]
        svr = self.svr
        if "svr" in self.stages:
            few = self._few(train)
            candidate = tuple(descriptors), ",".join(descriptors.values())
            blocks = list(self._blocks(steps, few, False))
            trials = self.search.svr_parameters(candidate, blocks, few.confidence(target), few)
            self.trials[f"{name} svr"], svr = trials, trials[0].svr
        self.parameters[name] = svr
        features = self._blocks(steps, train, self.progress and target is None)
        regressor = Regressor.fit(features, train.confidence(target), svr)
        flat = [step for at_point in steps for step in at_point]
        return Stage(None, flat, regressor.layers(name, [[step.name] for step in flat]))

    def _blocks(self, steps: list[list[Grid]], samples: Samples, progress: bool) -> Iterator[Block]:
        for at_point in track(steps, "descriptors and PCA", progress):
            yield from extract(at_point, samples, self.threads)

    def _choose_descriptors(self, point: str) -> None:
        if not {"descriptors", "combinations"} & set(self.stages):
            return
        sets = self._few(self.data.training(point)), self.data.held_out(point)
        parts = self.descriptors[point].split("+")
        if "descriptors" in self.stages:
            trials = self.trials[f"{point} descriptors"] = self.search.descriptors(*sets, point)
            parts = [trial.descriptors for trial in best_of_each_kind(trials).values()]
        if "combinations" in self.stages:
            trials = self.search.combinations(*sets, point, parts)
            self.trials[f"{point} combinations"] = trials
        self.descriptors[point] = trials[0].descriptors

    def _keep_best_subset(self, trials: list[Trial]) -> None:
        self.trials["subsets"] = trials
        self.descriptors = {point: self.descriptors[point] for point in trials[0].points}

    def _few(self, samples: Samples) -> Samples:
        return samples.at_most(self.search_samples, self.data.seed)

    def _estimate(self, model: Model, held: Samples) -> Vector:
        report = Checker(model).check_batch(held.images, held.points, threads=self.threads)
        return report.estimated_error


def _calibrated(model: Model, estimates: Vector, held: Samples) -> Model:
    return dataclasses.replace(model, calibration=Calibration.fit(estimates, held.error()))


def _assemble(stages: Mapping[str, Stage], needs: Sequence[str]) -> Model:
    """A model from stages that each give a confidence under their key: a key point or the face."""
    errors: list[Layer] = [Apply(f"{n}/error", [n], "error_of_confidence") for n in stages]
    outputs = {"error" if name == FACE else name: f"{name}/error" for name in stages}
    needed = tuple(point for point in KEY_POINTS if point in (*KEY_POINTS[:2], *needs))
    return Model([Stage(CHIP), *stages.values(), Stage(None, (), errors)], outputs, needed)
