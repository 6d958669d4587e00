"""The two library calls that InsightFace's `norm_crop` makes, for tests and timing."""

import cv2
from skimage.transform import SimilarityTransform

from landsure.arcface import TEMPLATE


def norm_crop(image, points):
    """The chip and its transform."""
    if hasattr(SimilarityTransform, "from_estimate"):  # from scikit-image 0.26
        fit = SimilarityTransform.from_estimate(points, TEMPLATE)
    else:
        fit = SimilarityTransform()
        fit.estimate(points, TEMPLATE)
    return cv2.warpAffine(image, fit.params[:2], (112, 112), borderValue=0), fit.params[:2]
