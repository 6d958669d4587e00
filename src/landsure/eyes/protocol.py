"""Score detections against annotated eyes, as Degtyarev and Seredin do.

A detection's error is its worse eye's distance from the truth, over the true eye distance. It is
correct when that error is at most alpha. A face takes one detection and a detection one face.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, maximum_bipartite_matching
from scipy.spatial import KDTree

from landsure.boxes import as_rows
from landsure.errors import InputError
from landsure.eyes.shapes import Floats, Indices, as_eyes, as_true_eyes, eye_distance

ALPHA = 0.25
"""The paper's tolerance, in true eye distances."""

MAX_ALPHA = 1.0
"""Past one eye distance a detection is no longer of that face."""


@dataclass(frozen=True)
class Rates:
    """Error rates at each score threshold, from the strictest to the loosest.

    A detection counts when its score is at least the threshold. The first threshold is infinite
    and keeps nothing; the last keeps every detection.

    Attributes:
        threshold: The lowest score kept.
        frr: False rejection rate: faces without a correct detection, over all faces.
        far: False acceptance rate: face-free images with any detection, over all face-free
            images. NaN if there are none.
        false_per_image: Detections that match no face, on any image, over all images.
    """

    threshold: Floats
    frr: Floats
    far: Floats
    false_per_image: Floats


def eye_error(found: ArrayLike, truth: ArrayLike) -> Floats:
    """Return the (n,) worse-eye errors of (n, 2, 2) eyes, in true eye distances.

    Detectors disagree on whose left is meant, so the two eyes may come in either order.
    """
    found, truth = as_eyes(found), as_true_eyes(truth)
    if len(found) != len(truth):
        raise InputError(f"got {len(found)} pairs of found eyes for {len(truth)} true pairs")
    straight = np.linalg.norm(found - truth, axis=2).max(axis=1)
    crossed = np.linalg.norm(found[:, ::-1] - truth, axis=2).max(axis=1)
    errors: Floats = np.minimum(straight, crossed) / eye_distance(truth)
    return errors


class Evaluation:
    """One detector's eyes beside the true ones, over a set of images.

    Time and memory grow with the number of faces and detections, however they are spread over
    the images.

    Args:
        truth: For each image, its (faces, 2, 2) true eyes; empty for a face-free image.
        found: For each image, the (detections, 2, 2) eyes that the detector gave.
        scores: For each image, the (detections,) scores, higher for surer. Without them all
            detections rank alike.

    Faces and detections are numbered in the order given, running on from image to image.
    """

    def __init__(
        self,
        truth: Sequence[ArrayLike],
        found: Sequence[ArrayLike],
        scores: Sequence[ArrayLike] | None = None,
    ) -> None:
        true_eyes, faces_in = stack_images(truth, (2, 2), "truth")
        found_eyes, detections_in = stack_images(found, (2, 2), "found")
        if len(truth) != len(found):
            raise InputError(
                f"truth covers {len(truth)} images and found covers {len(found)}; "
                "give an empty list for an image with nothing in it"
            )
        if len(true_eyes) == 0:
            raise InputError("truth holds no face, so there is nothing to score")
        self._scores = np.zeros(len(found_eyes))
        if scores is not None:
            self._scores, scores_in = stack_images(scores, (), "scores")
            if not np.array_equal(scores_in, detections_in):
                raise InputError("scores must hold one number for each detection of each image")

        self.faces, self.detections = len(true_eyes), len(found_eyes)
        self._face_free = faces_in == 0
        self._image = np.repeat(np.arange(len(found)), detections_in)
        face_image = np.repeat(np.arange(len(truth)), faces_in)
        self._face, self._detection = _nearby(
            as_true_eyes(true_eyes), face_image, found_eyes, self._image
        )
        self._error = eye_error(found_eyes[self._detection], true_eyes[self._face])

    def match(self, alpha: float = ALPHA) -> tuple[Indices, Indices]:
        """Return the numbers of the matched faces, and of their detections.

        As many faces as possible are matched; among such matchings, the total error is least.
        """
        pairs = self._choose(alpha, self._error)
        return self._face[pairs], self._detection[pairs]

    def errors(self) -> Floats:
        """Return each face's error, or infinity if no detection is within one eye distance."""
        pairs = self._choose(MAX_ALPHA, self._error)
        errors = np.full(self.faces, np.inf)
        errors[self._face[pairs]] = self._error[pairs]
        return errors

    def localisation(self, alphas: ArrayLike) -> Floats:
        """Return the share of all faces that have a correct detection, at each alpha."""
        matched = []
        for alpha in np.atleast_1d(np.asarray(alphas, dtype=np.float64)):
            pairs = self._within(alpha)
            edges = (np.ones(len(pairs), bool), (self._face[pairs], self._detection[pairs]))
            graph = csr_matrix(edges, shape=(self.faces, self.detections + 1))
            matched.append((maximum_bipartite_matching(graph, perm_type="column") >= 0).sum())
        return np.array(matched, dtype=np.float64) / self.faces

    def rates(self, alpha: float = ALPHA) -> Rates:
        """Return the error rates at every distinct score."""
        negated, rank = np.unique(-self._scores, return_inverse=True)
        levels = len(negated)

        def kept(ranks: Indices) -> Floats:
            return np.cumsum(np.bincount(ranks + 1, minlength=levels + 1), dtype=np.float64)

        # The matching that favours high scores stays a largest one at every threshold, because
        # the sets of detections that can be matched together form a matroid.
        correct = self._detection[self._choose(alpha, rank[self._detection] / max(levels, 1))]
        best = np.full(len(self._face_free), levels, dtype=np.intp)
        np.minimum.at(best, self._image, rank)
        accepted = kept(best[self._face_free & (best < levels)])
        return Rates(
            threshold=np.concatenate([[np.inf], -negated]),
            frr=1 - kept(rank[correct]) / self.faces,
            far=accepted / (self._face_free.sum() or np.nan),
            false_per_image=(kept(rank) - kept(rank[correct])) / len(self._face_free),
        )

    def _within(self, alpha: float) -> Indices:
        return np.flatnonzero(self._error <= check_alpha(alpha))

    def _choose(self, alpha: float, cost: Floats) -> Indices:
        pairs = self._within(alpha)
        return pairs[_assign(self._face[pairs], self._detection[pairs], cost[pairs])]


def check_alpha(alpha: float) -> float:
    """Return `alpha` if it is a usable tolerance."""
    if not 0 <= alpha <= MAX_ALPHA:
        raise InputError(
            f"alpha is a share of the eye distance, from 0 to {MAX_ALPHA:g} (usually {ALPHA}); "
            f"got {alpha}"
        )
    return alpha


def stack_images(
    per_image: Sequence[ArrayLike], shape: tuple[int, ...], name: str
) -> tuple[Floats, Indices]:
    """Stack every image's rows, and count them."""
    parts = [
        as_rows(rows, shape, f"{name}[{image}]", "one row for each face of that image")
        for image, rows in enumerate(per_image)
    ]
    counts = np.array([len(part) for part in parts], dtype=np.intp)
    return np.concatenate([np.empty((0, *shape)), *parts]), counts


def _nearby(
    truth: Floats, face_image: Indices, found: Floats, found_image: Indices
) -> tuple[Indices, Indices]:
    """Return face and detection numbers that include every pair within `MAX_ALPHA`.

    The eyes' midpoint is never further off than the worse eye. A third coordinate keeps the
    images apart.
    """
    reach = eye_distance(truth) * (MAX_ALPHA + 1e-6)
    gap = 2 * reach.max()
    tree = KDTree(np.column_stack([found.mean(axis=1), found_image * gap]))
    near = tree.query_ball_point(np.column_stack([truth.mean(axis=1), face_image * gap]), reach)
    faces = np.repeat(np.arange(len(truth)), [len(detections) for detections in near])
    return faces, np.fromiter(chain.from_iterable(near), dtype=np.intp)


def _assign(faces: Indices, detections: Indices, cost: Floats) -> Indices:
    """Return, in order, the pairs that form the cheapest largest matching. Costs are in 0..1."""
    if len(faces) == 0:
        return np.empty(0, dtype=np.intp)
    first_detection = faces.max() + 1
    nodes = first_detection + detections.max() + 1
    edges = (np.ones(len(faces), bool), (faces, detections + first_detection))
    group = connected_components(csr_matrix(edges, shape=(nodes, nodes)), directed=False)[1][faces]
    order = np.lexsort((cost, group))
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    ends = np.append(starts[1:], len(order))

    # Nearly always a group holds one face, which takes its cheapest detection.
    alone = np.minimum.reduceat(faces[order], starts) == np.maximum.reduceat(faces[order], starts)
    chosen = [order[starts[alone]]]
    for start, end in zip(starts[~alone], ends[~alone], strict=True):
        pairs = order[start:end]
        rows = np.unique(faces[pairs], return_inverse=True)[1]
        columns = np.unique(detections[pairs], return_inverse=True)[1]
        table = np.full((rows.max() + 1, columns.max() + 1), -1)
        table[rows, columns] = pairs
        unmatched = len(table) + 1  # dearer than any real pairs together
        picked = table[linear_sum_assignment(np.where(table < 0, unmatched, cost[table]))]
        chosen.append(picked[picked >= 0])
    return np.sort(np.concatenate(chosen))
