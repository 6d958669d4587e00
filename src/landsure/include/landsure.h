/* The C interface of landsure, for Python extension modules in C99, C++ or Cython.
 *
 * Compile with landsure.get_include() on the include path. There is nothing to link against:
 * landsure_import() returns a table of functions, which stays valid until the process ends.
 *
 * Coordinates are (x, y) in pixels, 0-based, with integers at pixel centres. Arrays of numbers are
 * contiguous and aligned, and the caller owns them all.
 */
#ifndef LANDSURE_H
#define LANDSURE_H

#include <Python.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A later version only appends functions to the table. No existing type or function changes. */
#define LANDSURE_API_VERSION 1
#define LANDSURE_CAPSULE_NAME "landsure._core._C_API"

#define LANDSURE_KEY_POINTS 7
#define LANDSURE_DEFAULT_TOLERANCE 0.0928
#define LANDSURE_DEFAULT_THRESHOLD (-1.0) /* the model's own */

/* NULL for success. Otherwise a message, valid until the same thread's next call to the table. */
typedef const char* landsure_error;

enum { LANDSURE_UINT8, LANDSURE_UINT16, LANDSURE_FLOAT32, LANDSURE_FLOAT64 }; /* floats in 0..1 */
enum { LANDSURE_GREY = 1, LANDSURE_RGB = 3, LANDSURE_BGR = -3 };
enum { LANDSURE_HOG, LANDSURE_LBP, LANDSURE_SIFT };

/* A view of pixels, which are only read. A fourth channel is skipped by the column stride. */
typedef struct landsure_image {
  const void* data; /* the first channel of pixel (0, 0) */
  int height, width;
  ptrdiff_t row_stride, column_stride, channel_stride; /* in bytes, of any sign */
  int type;                                            /* LANDSURE_UINT8, ... */
  int channels;                                        /* LANDSURE_GREY, _RGB or _BGR */
} landsure_image;

/* The arguments of grid_hog, grid_lbp or grid_sift. */
typedef struct landsure_grid {
  int kind; /* LANDSURE_HOG, _LBP or _SIFT */
  int size, cells;
  int orientations; /* HOG only */
  int neighbors;    /* LBP only */
  double radius;    /* LBP only */
} landsure_grid;

/* The fields of landsure.Report. */
typedef struct landsure_report {
  int ok;
  const char* reason; /* NULL if the face was scored; valid until the process ends */
  double confidence, estimated_error, failure_probability;
  double key_point_confidence[LANDSURE_KEY_POINTS];
  double key_point_error[LANDSURE_KEY_POINTS];
  double refined[2 * LANDSURE_KEY_POINTS];
} landsure_report;

typedef struct landsure_model landsure_model;

typedef struct landsure_api {
  int version;

  /* These two need the GIL, and set a Python exception on failure. They borrow from their first
   * argument: keep a reference to it for as long as you use the result. */

  /* The model of a landsure.Checker, or NULL. */
  const landsure_model* (*model_of)(PyObject* checker);
  /* Fills `image` from a NumPy array whose colours, if any, are RGB or BGR. Returns 0 or -1. */
  int (*image_of)(PyObject* array, int bgr, landsure_image* image);

  /* The rest need no GIL. Each works on the caller's thread, and any number may run at once. */

  /* The 2 x 3 similarity that brings `count` points near their targets, as align_face finds it for
   * two eyes. Pairs with NaN are left out. */
  landsure_error (*fit_similarity)(const double* points, const double* targets, size_t count,
                                   double* transform);

  /* Fills a grey chip of height x width bytes. The 2 x 3 transform maps the image to the chip. */
  landsure_error (*warp)(const landsure_image* image, const double* transform, int height,
                         int width, uint8_t* chip);

  /* The number of values that describe writes for each centre. */
  landsure_error (*descriptor_length)(const landsure_grid* grid, size_t* length);
  landsure_error (*describe)(const landsure_image* image, const landsure_grid* grid,
                             const double* centers, size_t count, float* descriptors);

  /* exp(-|predicted - truth|^2 / (2 sigma^2)) for `count` pairs of points. */
  landsure_error (*gaussian_confidence)(const double* predicted, const double* truth, size_t count,
                                        double sigma, double* confidence);

  /* Checker.check for the seven points of landsure.KEY_POINTS, with NaN for a missing one. A face
   * that cannot be scored is no error: its report has a reason. After an error, it is not ok. */
  landsure_error (*check)(const landsure_model* model, const landsure_image* image,
                          const double* key_points, double tolerance, double threshold,
                          landsure_report* report);
} landsure_api;

/* Imports landsure, with the GIL held. Returns NULL, with an exception set, on failure. */
static inline const landsure_api* landsure_import(void) {
  const landsure_api* api = (const landsure_api*)PyCapsule_Import(LANDSURE_CAPSULE_NAME, 0);
  if (api && api->version < LANDSURE_API_VERSION) {
    PyErr_Format(PyExc_ImportError,
                 "this module needs version %d of landsure's C interface, but the installed "
                 "landsure has version %d: upgrade landsure",
                 LANDSURE_API_VERSION, api->version);
    return NULL;
  }
  return api;
}

#ifdef __cplusplus
}
#endif

#endif
