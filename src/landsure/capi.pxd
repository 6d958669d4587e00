# The C interface for Cython: `from landsure cimport capi`. include/landsure.h documents it.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t


cdef extern from "landsure.h":
    enum:
        LANDSURE_API_VERSION
        LANDSURE_KEY_POINTS
        LANDSURE_UINT8, LANDSURE_UINT16, LANDSURE_FLOAT32, LANDSURE_FLOAT64
        LANDSURE_GREY, LANDSURE_RGB, LANDSURE_BGR
        LANDSURE_HOG, LANDSURE_LBP, LANDSURE_SIFT

    const double LANDSURE_DEFAULT_TOLERANCE
    const double LANDSURE_DEFAULT_THRESHOLD

    ctypedef const char* landsure_error

    ctypedef struct landsure_image:
        const void* data
        int height, width
        ptrdiff_t row_stride, column_stride, channel_stride
        int type
        int channels

    ctypedef struct landsure_grid:
        int kind
        int size, cells
        int orientations
        int neighbors
        double radius

    ctypedef struct landsure_report:
        bint ok
        const char* reason
        double confidence, estimated_error, failure_probability
        double key_point_confidence[7]
        double key_point_error[7]
        double refined[14]

    ctypedef struct landsure_model:
        pass

    ctypedef struct landsure_api:
        int version

        const landsure_model* (*model_of)(object checker) except NULL
        int (*image_of)(object array, bint bgr, landsure_image* image) except -1

        landsure_error (*fit_similarity)(
            const double* points, const double* targets, size_t count, double* transform
        ) noexcept nogil
        landsure_error (*warp)(
            const landsure_image* image, const double* transform, int height, int width,
            uint8_t* chip
        ) noexcept nogil
        landsure_error (*descriptor_length)(
            const landsure_grid* grid, size_t* length
        ) noexcept nogil
        landsure_error (*describe)(
            const landsure_image* image, const landsure_grid* grid, const double* centers,
            size_t count, float* descriptors
        ) noexcept nogil
        landsure_error (*gaussian_confidence)(
            const double* predicted, const double* truth, size_t count, double sigma,
            double* confidence
        ) noexcept nogil
        landsure_error (*check)(
            const landsure_model* model, const landsure_image* image, const double* key_points,
            double tolerance, double threshold, landsure_report* report
        ) noexcept nogil

    const landsure_api* landsure_import() except NULL
