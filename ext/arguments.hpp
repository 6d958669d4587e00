// Checks on the kernels' arguments, which the Python and C interfaces share.
#pragma once

#include "alignment.hpp"
#include "grid.hpp"

namespace landsure {

// The map from a chip to its image, given the 2 x 3 transform from the image to the chip.
inline Affine to_image(const double* m) {
  const Affine inverse = Affine{m[0], m[1], m[2], m[3], m[4], m[5]}.inverse();
  require(inverse.finite(), "the transform must be finite and invertible");
  return inverse;
}

// fit_similarity, written as a 2 x 3 transform that can be inverted.
inline void fit_transform(const double* points, const double* targets, size_t count, Scale scale,
                          double* transform) {
  const Affine fit = fit_similarity(points, targets, count, scale);
  require(fit.finite() && fit.inverse().finite(),
          "the points to align on must be finite and apart: check the eyes' coordinates");
  require(!std::all_of(points, points + 2 * count, [](double v) { return v >= 0 && v < 1; }),
          "the points to align on run from 0 to 1: multiply them by the image's width and height");
  std::memcpy(transform, &fit, sizeof fit);
}

inline Grid make_grid(int kind, int size, int cells, int orientations, double radius,
                      int neighbors) {
  require(kind >= Grid::kHog && kind <= Grid::kSift, "there is no such descriptor");
  const Grid grid{Grid::Kind(kind), size, cells, orientations, radius, neighbors};
  grid.validate();
  return grid;
}

inline const Point* finite_centers(const double* coordinates, size_t count) {
  require(std::all_of(coordinates, coordinates + 2 * count,
                      [](double value) { return std::isfinite(value); }),
          "centers must be finite: leave out the points that are missing");
  return reinterpret_cast<const Point*>(coordinates);
}

template <class T>
void validate_sigmas(const T* s, size_t count) {
  int valid = 1;
  for (size_t i = 0; i < count; ++i) {
    valid &= s[i] >= std::numeric_limits<T>::min();
    valid &= s[i] <= std::numeric_limits<T>::max();
  }
  require(valid, "sigma must be finite and above 0, in the points' own unit");
}

}  // namespace landsure
