# A user's extension: it calls every function of the C interface, without the GIL where allowed.

import numpy as np

from landsure cimport capi

cdef const capi.landsure_api* api = capi.landsure_import()

VERSION = api.version
HEADER_VERSION = capi.LANDSURE_API_VERSION
DEFAULT_TOLERANCE = capi.LANDSURE_DEFAULT_TOLERANCE
KINDS = {"hog": capi.LANDSURE_HOG, "lbp": capi.LANDSURE_LBP, "sift": capi.LANDSURE_SIFT}


cdef int succeed(capi.landsure_error error) except -1:
    if error != NULL:
        raise RuntimeError(error.decode())
    return 0


def align(array, const double[:, ::1] points, const double[:, ::1] targets, int side, bint bgr=0):
    cdef capi.landsure_image image
    cdef capi.landsure_error error
    cdef double[:, ::1] transform = np.empty((2, 3))
    cdef unsigned char[:, ::1] chip = np.empty((max(side, 1), max(side, 1)), np.uint8)
    api.image_of(array, bgr, &image)
    with nogil:
        error = api.fit_similarity(&points[0, 0], &targets[0, 0], points.shape[0], &transform[0, 0])
        if error == NULL:
            error = api.warp(&image, &transform[0, 0], side, side, &chip[0, 0])
    succeed(error)
    return np.asarray(chip), np.asarray(transform)


def describe(const unsigned char[:, :] grey, const double[:, ::1] centers, capi.landsure_grid grid,
             int type=capi.LANDSURE_UINT8, int channels=capi.LANDSURE_GREY, rows=None):
    """This one fills in the image itself, as a program without NumPy arrays would."""
    cdef capi.landsure_error error
    cdef size_t length
    cdef capi.landsure_image image = capi.landsure_image(
        &grey[0, 0], grey.shape[0] if rows is None else rows, grey.shape[1],
        grey.strides[0], grey.strides[1], 0, type, channels,
    )
    succeed(api.descriptor_length(&grid, &length))
    cdef float[:, ::1] out = np.empty((centers.shape[0], length), np.float32)
    with nogil:
        error = api.describe(&image, &grid, &centers[0, 0], centers.shape[0], &out[0, 0])
    succeed(error)
    return np.asarray(out)


def confidence(const double[:, ::1] predicted, const double[:, ::1] truth, double sigma):
    cdef capi.landsure_error error
    cdef double[::1] out = np.empty(predicted.shape[0])
    with nogil:
        error = api.gaussian_confidence(
            &predicted[0, 0], &truth[0, 0], predicted.shape[0], sigma, &out[0]
        )
    succeed(error)
    return np.asarray(out)


def check(checker, array, const double[:, ::1] points,
          double tolerance=capi.LANDSURE_DEFAULT_TOLERANCE,
          double threshold=capi.LANDSURE_DEFAULT_THRESHOLD):
    """Returns the error and the report. None stands for a NULL pointer to the points."""
    cdef const capi.landsure_model* model = api.model_of(checker)
    cdef const double* first = NULL if points is None else &points[0, 0]
    cdef capi.landsure_image image
    cdef capi.landsure_report report
    cdef capi.landsure_error error
    api.image_of(array, False, &image)
    report.ok = True
    with nogil:
        error = api.check(model, &image, first, tolerance, threshold, &report)
    return None if error == NULL else error.decode(), {
        "ok": report.ok,
        "confidence": report.confidence,
        "estimated_error": report.estimated_error,
        "failure_probability": report.failure_probability,
        "reason": None if report.reason == NULL else report.reason.decode(),
        "key_point_confidence": report.key_point_confidence,
        "key_point_error": report.key_point_error,
        "refined": np.reshape(report.refined, (7, 2)).tolist(),
    }
