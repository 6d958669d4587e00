// Affine resampling to a grey chip, anti-aliased when it shrinks.
//
// Let s be the number of image pixels to one chip pixel. Before it is sampled, the image is
// smoothed to a variance of about (s^2 - 1) / 4, which is none at s = 1:
//   1. only the region under the chip is read, as grey;
//   2. while s >= sqrt(3), the region is halved with the filter [1 3 3 1] / 8, and so is s;
//   3. if s is still above 1.25, it is blurred with [a, 1 - 2a, a], where a = (s^2 - 1) / 8;
//   4. it is sampled bilinearly, in fixed point, with weights of 8 bits down and 14 across.

constexpr int kTile = 256;     // a larger chip is made in tiles, so that planes stay in cache
constexpr int kRowSlack = 64;  // whole vectors may be read and written this far past a row's end
constexpr int kWords = kLanesOf<uint16_t>;

struct Plane {
  uint8_t* data;
  int height, width;
  ptrdiff_t stride;

  uint8_t* row(int y) const { return data + y * stride; }
  Plane part(Rect rect) const { return {row(rect.y) + rect.x, rect.height, rect.width, stride}; }
  Image image() const { return Image::grey(data, height, width, stride); }
};

inline Plane make_plane(Scratch<uint8_t>& scratch, int height, int width) {
  const ptrdiff_t stride = round_up(width, 32);
  return {scratch.get(height * stride + kRowSlack), height, width, stride};
}

// The rectangle at half size. Pixel i of the result is centred on 2 i + 0.5 of the rectangle.
Plane halve(const Image& image, Rect rect, Scratch<uint8_t>& scratch) {
  static thread_local Scratch<uint8_t> band_scratch;
  static thread_local Scratch<uint16_t> carry_scratch;
  const Plane half = make_plane(scratch, (rect.height + 1) / 2, (rect.width + 1) / 2);
  // The pairs of rows that are read at once.
  const int band_pairs = image.column_major() ? std::min(half.height + 1, 128) : 4;
  const Plane band = make_plane(band_scratch, 2 * band_pairs, 2 * half.width + 2);
  uint16_t* carry = carry_scratch.get(half.stride);  // the share of the pair of rows above
  const U16 rising = splat<uint16_t>(0x0301), falling = splat<uint16_t>(0x0103);

  for (int top = -1; top < half.height; top += band_pairs) {
    const int pairs = std::min(band_pairs, half.height - top);
    read_grey(image, {rect.x - 1, rect.y + 2 * top + 1, band.width, 2 * pairs}, band.data,
              band.stride);
    for (int pair = 0; pair < pairs; ++pair) {
      const uint8_t *upper = band.row(2 * pair), *lower = band.row(2 * pair + 1);
      uint8_t* out = half.row(std::max(top + pair, 0));  // row -1 only starts the carry
      for (int x = 0; x < half.width; x += kWords) {
        const U16 a = dot_bytes(load<U16>(upper + 2 * x), rising) +
                      dot_bytes(load<U16>(upper + 2 * x + 2), falling);
        const U16 b = dot_bytes(load<U16>(lower + 2 * x), rising) +
                      dot_bytes(load<U16>(lower + 2 * x + 2), falling);
        store_bytes(out + x, U16(U16(load<U16>(carry + x) + a * 3 + b + 32) >> 6));
        store(carry + x, U16(a + b * 3));
      }
    }
  }
  return half;
}

// [a, 1 - 2a, a] both ways. Pixel i of the result is centred on i + 1 of the source.
Plane blur(const Plane source, double a, Scratch<uint8_t>& scratch) {
  const Plane result = make_plane(scratch, source.height - 2, source.width - 2);
  const auto side = static_cast<uint16_t>(a * 256 + 0.5);
  const auto centre = static_cast<uint16_t>(256 - 2 * side);
  for (int x = 0; x < result.width; x += kWords) {
    U16 above{}, here{};
    for (int y = 0; y < source.height; ++y) {
      const uint8_t* p = source.row(y) + x;
      const U16 sides = load_widened<uint16_t>(p) + load_widened<uint16_t>(p + 2);
      const U16 below = U16(sides * side + load_widened<uint16_t>(p + 1) * centre + 128) >> 8;
      const U16 smooth = U16((above + below) * side + here * centre + 128) >> 8;
      if (y >= 2) store_bytes(result.row(y - 2) + x, smooth);
      above = here;
      here = below;
    }
  }
  return result;
}

// One coordinate along a row of the chip, with 16 fractional bits.
struct Line {
  I32 position;
  int32_t step, limit;

  template <bool Clamp>
  I32 next() {
    const I32 now = position;
    position += step;
    return Clamp ? vmin(vmax(now, I32{}), splat(limit)) : now;
  }
};

// One row of samples. `columns` holds each pixel with the one below it, as signed bytes, so that
// one load fetches all four taps. `count` is a multiple of 4 vectors.
template <bool Clamp>
inline void sample_row(const uint16_t* columns, int stride, Line xs, Line ys, int count,
                       uint8_t* out) {
  alignas(64) uint32_t index[kTile];
  Line x = xs, y = ys;
  for (int i = 0; i < count; i += kLanes) {
    const I32 whole = (y.next<Clamp>() & ~0xffff) | x.next<Clamp>() >> 16;
    store(index + i, dot_pairs(whole, splat(pack_pair(1, stride))));
  }
  for (int i = 0; i < count; i += 4 * kLanes) {
    I32 values[4];
    for (int j = 0; j < 4; ++j) {
      const uint32_t* at = index + i + j * kLanes;
      const I32 taps = gather_lanes([=](int lane) { return columns + at[lane]; });
      // (1 - fraction, fraction), summing to 255 down and 16448 across: 2^22 in all.
      const I32 down = pick_bytes<0x01010101>(ys.next<Clamp>()) ^ 0x00ff00ff;
      const I32 across = scale_pairs(pick_bytes<0x01000100>(xs.next<Clamp>()) ^ 0xffff, 16449);
      values[j] = (dot_pairs(dot_bytes(down, taps), across) + (128 << 22) + (1 << 21)) >> 22;
    }
    store_bytes(out + i, values);
  }
}

// Samples the plane at `map(p)` for each pixel p of a tile, clamping to the plane's edges.
void sample(const Plane plane, const Affine& map, int height, int width, uint8_t* out,
            ptrdiff_t out_stride) {
  static thread_local Scratch<uint16_t> scratch;
  const int stride = round_up(plane.width, kWords);
  uint16_t* columns = scratch.get(size_t(plane.height) * stride + 1);
  for (int y = 0; y < plane.height; ++y) {
    const uint8_t *upper = plane.row(y), *lower = plane.row(std::min(y + 1, plane.height - 1));
    for (int x = 0; x < plane.width; x += kWords) {
      const U16 pair = load_widened<uint16_t>(upper + x) | load_widened<uint16_t>(lower + x) << 8;
      store(columns + y * stride + x, U16(pair ^ 0x8080));
    }
  }

  // The limits bind only far outside the plane, and keep every position inside an int32.
  const auto fixed = [](double v, double limit) {
    return static_cast<int32_t>(std::floor(bounded(v, -limit, limit) * 65536 + 0.5));
  };
  const int32_t dx = fixed(map.xx, 2), dy = fixed(map.yx, 2);
  const int32_t row_dx = fixed(map.xy, 2), row_dy = fixed(map.yy, 2);
  const int32_t last_x = (plane.width - 1) << 16, last_y = (plane.height - 1) << 16;
  int32_t x = fixed(map.x0, 4096), y = fixed(map.y0, 4096);

  const int padded = round_up(width, 4 * kLanes);
  const auto inside = [padded](int32_t first, int32_t step, int32_t limit) {
    const int32_t last = first + step * (padded - 1);
    return std::min(first, last) >= 0 && std::max(first, last) <= limit;
  };
  const I32 lanes_x = lane_index() * dx, lanes_y = lane_index() * dy;
  alignas(64) uint8_t spare_row[kTile];
  for (int row = 0; row < height; ++row, x += row_dx, y += row_dy, out += out_stride) {
    // Whole vectors may spill into the next row, but not into another tile or past the chip.
    const bool direct =
        padded == width || (out_stride == width && (height - row) * width >= padded);
    const Line xs{lanes_x + x, kLanes * dx, last_x}, ys{lanes_y + y, kLanes * dy, last_y};
    if (inside(x, dx, last_x) && inside(y, dy, last_y)) {
      sample_row<false>(columns, stride, xs, ys, padded, direct ? out : spare_row);
    } else {
      sample_row<true>(columns, stride, xs, ys, padded, direct ? out : spare_row);
    }
    if (!direct) std::memcpy(out, spare_row, width);
  }
}

// The first pixel and the length of [low, high] widened by `margin`, kept near [0, size).
inline std::pair<int, int> covered(double low, double high, double margin, int size) {
  const double outside = std::min(margin, 32.0);  // enough repeated edge for the filters to see it
  const int first = static_cast<int>(std::floor(bounded(low - margin, -outside, size - 1)));
  const int last = static_cast<int>(std::ceil(bounded(high + margin, 0, size - 1 + outside)));
  return {first, std::max(last - first + 1, 1)};
}

// The halvings of one region. Pixel i of level n is centred on 2^n i + (2^n - 1) / 2 of the region.
class Pyramid {
 public:
  static constexpr int kMaxLevel = 24;

  void forget() {
    depth_ = 0;
    read_ = {};
  }

  // A plane that shows `rect` at `level`, and where in the image its first pixel is centred.
  std::pair<Plane, Point> cover(const Image& image, Rect rect, int level) {
    if (level == 0) return {grey(image, rect), {double(rect.x), double(rect.y)}};
    if (!depth_ || !region_.contains(rect)) {
      // A small region is kept in grey, since a model's later looks will ask for parts of it.
      if (!image.plain() && int64_t{rect.width} * rect.height <= kKeptPixels) {
        const Plane whole = grey(image, {rect.x - 1, rect.y - 1, rect.width + 3, rect.height + 3});
        levels_[1] = halve(whole.image(), {1, 1, rect.width, rect.height}, scratch_[1]);
      } else {
        levels_[1] = halve(image, rect, scratch_[1]);
      }
      region_ = rect;
      depth_ = 1;
    }
    for (; depth_ < level; ++depth_) {
      const Plane& last = levels_[depth_];
      levels_[depth_ + 1] =
          halve(last.image(), {0, 0, last.width, last.height}, scratch_[depth_ + 1]);
    }
    const int left = (rect.x - region_.x) >> level, top = (rect.y - region_.y) >> level;
    const int right = (rect.x - region_.x + rect.width - 1) >> level;
    const int bottom = (rect.y - region_.y + rect.height - 1) >> level;
    const double size = 1 << level, centre = (size - 1) / 2;
    return {levels_[level].part({left, top, right - left + 1, bottom - top + 1}),
            {region_.x + left * size + centre, region_.y + top * size + centre}};
  }

 private:
  static constexpr int kKeptPixels = 1 << 18;

  Plane grey(const Image& image, Rect rect) {
    if (!read_.contains(rect)) {
      read_ = {};  // a bad pixel may throw
      levels_[0] = make_plane(scratch_[0], rect.height, rect.width);
      read_grey(image, rect, levels_[0].data, levels_[0].stride);
      read_ = rect;
    }
    return levels_[0].part({rect.x - read_.x, rect.y - read_.y, rect.width, rect.height});
  }

  Rect read_{}, region_{};  // what level 0 shows, and what the others do
  int depth_ = 0;
  Plane levels_[kMaxLevel + 1]{};
  Scratch<uint8_t> scratch_[kMaxLevel + 1];
};

void warp_tile(const Image& image, Pyramid& pyramid, Affine map, int height, int width,
               uint8_t* out, ptrdiff_t out_stride) {
  static thread_local Scratch<uint8_t> scratch;
  double s =
      std::sqrt(std::max(map.xx * map.xx + map.yx * map.yx, map.xy * map.xy + map.yy * map.yy));
  int level = 0;
  for (; s >= 1.7320508 && level < Pyramid::kMaxLevel; s /= 2) ++level;
  const double reduction = 1 << level;

  const double w = width - 1, h = height - 1, margin = 3 * reduction;
  const auto [x, columns] =
      covered(map.x0 + std::min(map.xx * w, 0.0) + std::min(map.xy * h, 0.0),
              map.x0 + std::max(map.xx * w, 0.0) + std::max(map.xy * h, 0.0), margin, image.width);
  const auto [y, rows] =
      covered(map.y0 + std::min(map.yx * w, 0.0) + std::min(map.yy * h, 0.0),
              map.y0 + std::max(map.yx * w, 0.0) + std::max(map.yy * h, 0.0), margin, image.height);
  auto [plane, first] = pyramid.cover(image, {x, y, columns, rows}, level);
  if (s > 1.25 && plane.width > 2 && plane.height > 2) {
    plane = blur(plane, std::min((s * s - 1) / 8, 0.25), scratch);
    first = {first.x + reduction, first.y + reduction};
  }

  map.x0 -= first.x;
  map.y0 -= first.y;
  for (double* entry : {&map.xx, &map.xy, &map.x0, &map.yx, &map.yy, &map.y0}) *entry /= reduction;
  sample(plane, map, height, width, out, out_stride);
}

void warp_chip(const Image& image, bool again, const Affine& to_image, int height, int width,
               uint8_t* out) {
  static thread_local Pyramid pyramid;
  if (!again) pyramid.forget();
  for (int y = 0; y < height; y += kTile) {
    for (int x = 0; x < width; x += kTile) {
      Affine map = to_image;
      const Point origin = to_image({double(x), double(y)});
      map.x0 = origin.x;
      map.y0 = origin.y;
      warp_tile(image, pyramid, map, std::min(kTile, height - y), std::min(kTile, width - x),
                out + ptrdiff_t{y} * width + x, width);
    }
  }
}

void warp(const Image& image, const Affine& to_image, int height, int width, uint8_t* out) {
  warp_chip(image, false, to_image, height, width, out);
}

void warp_again(const Image& image, const Affine& to_image, int height, int width, uint8_t* out) {
  warp_chip(image, true, to_image, height, width, out);
}
