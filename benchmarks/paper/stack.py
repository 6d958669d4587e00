"""The paper's own stack: OpenCV, scikit-image and scikit-learn, called in their fastest way."""

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.svm import SVR

from benchmarks import references
from landsure import KEY_POINTS, Checker
from landsure.align import chip_geometry
from landsure.model import Apply, Hog, Lbp, Model, Sift, Stage
from landsure.training.descriptors import CHIP
from landsure.training.projection import MAX_COMPONENTS, Projection
from landsure.training.regressor import Regressor


def describe(image, points, steps) -> list[np.ndarray]:
    """The chip of a grey image, and each model step's descriptor on it."""
    side, eyes = chip_geometry()
    given, wanted = points[:2] @ [1, 1j], eyes @ [1, 1j]
    turn = (wanted[1] - wanted[0]) / (given[1] - given[0])
    shift = wanted[0] - turn * given[0]
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    chip = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    centers = dict(zip(KEY_POINTS, points @ matrix[:, :2].T + matrix[:, 2], strict=True))
    return [_describe(chip, centers[step.point], step) for step in steps]


def _describe(chip, center, step) -> np.ndarray:
    match step:
        case Hog():
            return references.hog(chip, center, step.size, step.cells, step.orientations)
        case Lbp():
            return references.lbp(chip, center, step.size, step.cells, step.radius)
        case Sift():
            return references.sift_on_region(chip, center, step.size, step.cells)


class PcaSvr:
    """scikit-learn's PCA for each block of over 1,500 values, and its SVR on the joined blocks."""

    def __init__(self, blocks, targets, **parameters) -> None:
        self.pcas, self.projections = [], []
        for block in blocks:
            pca, mean, variance = None, block.mean(axis=0), block.var(axis=0).sum()
            if block.shape[1] > MAX_COMPONENTS:
                solver = "covariance_eigh" if len(block) > block.shape[1] else "full"
                pca = PCA(min(MAX_COMPONENTS, len(block)), svd_solver=solver).fit(block)
                variance = pca.explained_variance_.sum() * (1 - 1 / len(block))
            self.pcas.append(pca)
            self.projections.append(Projection(mean, pca and pca.components_, variance**-0.5))
        inputs = self.inputs(blocks)
        self.svr = SVR(gamma=1 / inputs.var(axis=0).sum(), **parameters).fit(inputs, targets)

    def inputs(self, blocks) -> np.ndarray:
        parts = zip(blocks, self.pcas, self.projections, strict=True)
        return np.hstack(
            [(pca.transform(b) if pca else b - p.mean) * p.scale for b, pca, p in parts]
        )

    def predict(self, blocks) -> np.ndarray:
        return self.svr.predict(self.inputs(blocks))

    def export(self, steps) -> Checker:
        """The very same SVR as a landsure model, whose value "face" is the prediction."""
        svr = self.svr
        vectors = svr.support_vectors_.astype(np.float32)
        gamma = svr.gamma if svr.kernel == "rbf" else None
        regressor = Regressor(
            self.projections, vectors, svr.dual_coef_[0], svr.intercept_[0], gamma
        )
        layers = regressor.layers("face", [[step.name] for step in steps])
        stage = Stage(CHIP, steps, [*layers, Apply("error", ["face"], "error_of_confidence")])
        return Checker(Model([stage], {"error": "error"}))
