// Fitting a rotation, a scale and a shift to pairs of points.
#pragma once

#include "image.hpp"

namespace landsure {

enum class Scale { kEqualSpread, kLeastSquares };

// The map that takes `points` near `targets`, both (count, 2). A pair with NaN in it is left out.
//
// The rotation is the least-squares one. By default the scale makes both sets equally spread, since
// the least-squares scale shrinks a face for having an unusual shape. Two pairs are met exactly.
// The result is not finite if the points coincide.
template <class T>
Affine fit_similarity(const T* points, const T* targets, size_t count,
                      Scale scale = Scale::kEqualSpread) {
  const auto each_pair = [&](auto use) {
    for (size_t i = 0; i < 2 * count; i += 2) {
      const Point p{points[i], points[i + 1]}, t{targets[i], targets[i + 1]};
      if (!std::isnan(p.x + p.y + t.x + t.y)) use(p, t);
    }
  };
  double pairs = 0;
  Point from{0, 0}, to{0, 0};
  each_pair([&](Point p, Point t) {
    from = {from.x + p.x, from.y + p.y};
    to = {to.x + t.x, to.y + t.y};
    ++pairs;
  });
  from = {from.x / pairs, from.y / pairs};
  to = {to.x / pairs, to.y / pairs};

  double dot = 0, cross = 0, from_spread = 0, to_spread = 0;
  each_pair([&](Point p, Point t) {
    const double px = p.x - from.x, py = p.y - from.y, tx = t.x - to.x, ty = t.y - to.y;
    dot += px * tx + py * ty;
    cross += px * ty - py * tx;
    from_spread += px * px + py * py;
    to_spread += tx * tx + ty * ty;
  });
  const double factor = scale == Scale::kLeastSquares
                            ? 1 / from_spread
                            : std::sqrt(to_spread / from_spread / (dot * dot + cross * cross));
  const double a = dot * factor, b = cross * factor;
  return {a, -b, to.x - a * from.x + b * from.y, b, a, to.y - b * from.x - a * from.y};
}

}  // namespace landsure
