"""The grid descriptors as scikit-image and OpenCV compute them, for tests and benchmarks.

Images are 8-bit grey, and each function describes one centre.
"""

import math

import cv2
import numpy as np
from skimage import feature

_SIFT = cv2.SIFT_create()


def corner(center, size):
    """The patch's first column and row."""
    return [math.floor(at + 0.5) - size // 2 for at in center]


def cut(image, center, size, margin=0):
    """The patch with a margin. Outside the image, edge pixels repeat."""
    x, y = (first - margin for first in corner(center, size))
    side = size + 2 * margin
    if min(x, y) >= 0 and y + side <= image.shape[0] and x + side <= image.shape[1]:
        return image[y : y + side, x : x + side]
    steps = np.arange(side)
    return image.take(y + steps, axis=0, mode="clip").take(x + steps, axis=1, mode="clip")


def hog(image, center, size, cells, orientations):
    return feature.hog(cut(image, center, size), orientations, (size // cells,) * 2, (1, 1))


def cell_histograms(codes, cells, bins):
    """The share of each code in each cell of a square patch."""
    cell = np.arange(len(codes)) // (len(codes) // cells)
    slots = (cell[:, None] * cells + cell) * bins + codes.astype(int)
    return np.bincount(slots.ravel(), minlength=cells**2 * bins) * (cells**2 / codes.size)


def lbp(image, center, size, cells, radius, neighbors=8):
    margin = math.ceil(radius)
    patch = cut(image, center, size, margin)
    codes = feature.local_binary_pattern(patch, neighbors, radius, "uniform")
    return cell_histograms(codes[margin:-margin, margin:-margin], cells, neighbors + 2)


def keypoints(center, size, cells):
    x, y = corner(center, size)
    step = size // cells
    middles = [math.floor((i + 0.5) * step + 0.5) for i in range(cells)]
    return [cv2.KeyPoint(x + i, y + j, step, 0) for j in middles for i in middles]


def sift(image, center, size, cells):
    """On the whole image."""
    return _SIFT.compute(image, keypoints(center, size, cells))[1].ravel()


def sift_on_region(image, center, size, cells):
    """The same, faster: OpenCV gets only the region that it reads."""
    reach = size // 2 + math.ceil(3.25 * size / cells) + 7
    x, y = corner(center, 0)
    left, top = max(x - reach, 0), max(y - reach, 0)
    region = image[top : y + reach + 1, left : x + reach + 1]
    return sift(region, (x - left, y - top), size, cells)
