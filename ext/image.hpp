// A view of pixels that someone else owns, and maps between pictures.
//
// Coordinates are (x, y), 0-based, with integers at pixel centres.
#pragma once

#include "common.hpp"

namespace landsure {

enum class PixelType { kUint8, kUint16, kFloat32, kFloat64 };

// No side of an image is longer, which keeps all coordinate arithmetic inside an int.
constexpr int kMaxImageSide = 1 << 24;

struct Image {
  const uint8_t* data;  // the first channel of pixel (0, 0); need not be aligned
  int height, width;    // 1 to kMaxImageSide
  ptrdiff_t row_stride, column_stride, channel_stride = 0;  // in bytes, of any sign
  PixelType type = PixelType::kUint8;
  bool colour = false;  // the first three channels are read; otherwise only the first
  bool bgr = false;

  static Image grey(const uint8_t* data, int height, int width, ptrdiff_t row_stride) {
    return {data, height, width, row_stride, 1};
  }

  // Whether rows are runs of grey bytes, which need no conversion.
  bool plain() const { return type == PixelType::kUint8 && !colour && column_stride == 1; }

  // Whether a column's pixels lie closer together than a row's, as after np.rot90.
  bool column_major() const { return std::abs(row_stride) < std::abs(column_stride); }

  Image transposed() const {
    Image view = *this;
    std::swap(view.height, view.width);
    std::swap(view.row_stride, view.column_stride);
    return view;
  }

  // Every k-th row and column, from the first.
  Image thinned(int k) const {
    Image view = *this;
    view.height = (height + k - 1) / k;
    view.width = (width + k - 1) / k;
    if (view.height > 1) view.row_stride *= k;
    if (view.width > 1) view.column_stride *= k;
    return view;
  }
};

struct Rect {
  int x, y, width, height;

  bool contains(Rect other) const {
    return other.x >= x && other.x + other.width <= x + width && other.y >= y &&
           other.y + other.height <= y + height;
  }
};

struct Point {
  double x, y;
};

// x' = xx * x + xy * y + x0, and likewise y'.
struct Affine {
  double xx, xy, x0, yx, yy, y0;

  Point operator()(Point p) const { return {xx * p.x + xy * p.y + x0, yx * p.x + yy * p.y + y0}; }

  Affine inverse() const {
    const double det = xx * yy - xy * yx;
    const double a = yy / det, b = -xy / det, c = -yx / det, d = xx / det;
    return {a, b, -(a * x0 + b * y0), c, d, -(c * x0 + d * y0)};
  }

  bool finite() const { return std::isfinite(xx + xy + x0 + yx + yy + y0); }
};

}  // namespace landsure
