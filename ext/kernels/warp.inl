// Affine resampling to a grey chip, anti-aliased when it shrinks.
//
// Let s be the number of image pixels to one chip pixel. Before it is sampled, the image is
// smoothed to a variance of about (s^2 - 1) / 4, which is none at s = 1:
//   1. only the region under the chip is read, as grey;
//   2. while s >= sqrt(3), the region is halved with the filter [1 3 3 1] / 8, and so is s;
//   3. if s is still above 1.25, it is blurred with [a, 1 - 2a, a], where a = (s^2 - 1) / 8;
//   4. it is sampled bilinearly, in fixed point, with weights of 7 bits down and 8 across.

constexpr int kTile = 256;     // a larger chip is made in tiles, so that planes stay in cache
constexpr int kRowSlack = 64;  // whole vectors may be read and written this far past a row's end
constexpr int kWords = kLanesOf<uint16_t>;

struct Plane {
  uint8_t* data;
  int height, width;
  ptrdiff_t stride;

  uint8_t* row(int y) const { return data + y * stride; }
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
  constexpr int kBand = 4;  // pairs of rows read at once
  const Plane half = make_plane(scratch, (rect.height + 1) / 2, (rect.width + 1) / 2);
  const Plane band = make_plane(band_scratch, 2 * kBand, 2 * half.width + 2);
  uint16_t* carry = carry_scratch.get(half.stride);  // the share of the pair of rows above
  const U16 rising = splat<uint16_t>(0x0301), falling = splat<uint16_t>(0x0103);

  for (int top = -1; top < half.height; top += kBand) {
    const int pairs = std::min(kBand, half.height - top);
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
Plane blur(const Plane& source, double a, Scratch<uint8_t>& scratch) {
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

// Samples the plane at `map(p)` for each pixel p of a tile, clamping to the plane's edges.
void sample(const Plane& plane, const Affine& map, int height, int width, uint8_t* out,
            ptrdiff_t out_stride) {
  // Each pixel is stored with the one below it, as signed bytes, so one load fetches all 4 taps.
  static thread_local Scratch<uint16_t> scratch;
  const auto stride = static_cast<int>(plane.stride);
  uint16_t* columns = scratch.get(plane.height * plane.stride + 1);
  for (int y = 0; y < plane.height; ++y) {
    const uint8_t *upper = plane.row(y), *lower = plane.row(std::min(y + 1, plane.height - 1));
    for (int x = 0; x < plane.width; x += kWords) {
      const U16 pair = load_widened<uint16_t>(upper + x) | load_widened<uint16_t>(lower + x) << 8;
      store(columns + y * stride + x, U16(pair ^ 0x8080));
    }
  }

  // Positions have 16 fractional bits. The limits bind only far outside the plane.
  const auto fixed = [](double v, double limit) {
    return static_cast<int32_t>(std::floor(bounded(v, -limit, limit) * 65536 + 0.5));
  };
  const int32_t dx = fixed(map.xx, 2), dy = fixed(map.yx, 2);
  const int32_t row_dx = fixed(map.xy, 2), row_dy = fixed(map.yy, 2);
  I32 row_x = lane_index() * dx + (fixed(map.x0, 4096) + 128);  // half of a weight's last bit
  I32 row_y = lane_index() * dy + (fixed(map.y0, 4096) + 256);
  const I32 last_x = splat((plane.width - 1) << 16), last_y = splat((plane.height - 1) << 16);

  constexpr int kBlock = 4 * kLanes;
  const int padded = round_up(width, kBlock);
  alignas(64) int32_t index[kTile], taps[kTile], down[kTile], across[kTile];
  alignas(64) uint8_t last_row[kTile];
  for (int row = 0; row < height; ++row, row_x += row_dx, row_y += row_dy, out += out_stride) {
    I32 raw_x = row_x, raw_y = row_y;
    for (int i = 0; i < padded; i += kLanes, raw_x += kLanes * dx, raw_y += kLanes * dy) {
      const I32 x = vmin(vmax(raw_x, I32{}), last_x), y = vmin(vmax(raw_y, I32{}), last_y);
      store(index + i, dot_pairs((y & ~0xffff) | (x >> 16), splat(pack_pair(1, stride))));
      store(down + i, ((y >> 9) & 127) * pack_pair(255, 255) + pack_pair(128, 128));
      store(across + i, ((x >> 8) & 255) * 65535 + 256);
    }
    for (int i = 0; i < padded; ++i) taps[i] = load<int32_t>(columns + index[i]);
    // Whole blocks may spill into the next row, but not into another tile or past the chip.
    const bool direct =
        padded == width || (out_stride == width && (height - row) * width >= padded);
    uint8_t* to = direct ? out : last_row;
    for (int i = 0; i < padded; i += kBlock) {
      I32 values[4];
      for (int j = 0; j < 4; ++j) {
        const int at = i + j * kLanes;
        const I32 sides = dot_bytes(load<I32>(down + at), load<I32>(taps + at));
        values[j] = (dot_pairs(sides, load<I32>(across + at)) + (128 << 15) + (1 << 14)) >> 15;
      }
      store_bytes(to + i, values);
    }
    if (!direct) std::memcpy(out, last_row, width);
  }
}

// The first pixel and the length of [low, high] widened by `margin`, kept near [0, size).
inline std::pair<int, int> covered(double low, double high, double margin, int size) {
  const double outside = std::min(margin, 32.0);  // enough repeated edge for the filters to see it
  const int first = static_cast<int>(std::floor(bounded(low - margin, -outside, size - 1)));
  const int last = static_cast<int>(std::ceil(bounded(high + margin, 0, size - 1 + outside)));
  return {first, std::max(last - first + 1, 1)};
}

void warp_tile(const Image& image, Affine map, int height, int width, uint8_t* out,
               ptrdiff_t out_stride) {
  static thread_local Scratch<uint8_t> scratch[2];
  double s =
      std::sqrt(std::max(map.xx * map.xx + map.yx * map.yx, map.xy * map.xy + map.yy * map.yy));
  int halvings = 0;
  for (; s >= 1.7320508 && halvings < 24; s /= 2) ++halvings;
  const double reduction = 1 << halvings;

  const double w = width - 1, h = height - 1, margin = 3 * reduction;
  const auto [x, columns] =
      covered(map.x0 + std::min(map.xx * w, 0.0) + std::min(map.xy * h, 0.0),
              map.x0 + std::max(map.xx * w, 0.0) + std::max(map.xy * h, 0.0), margin, image.width);
  const auto [y, rows] =
      covered(map.y0 + std::min(map.yx * w, 0.0) + std::min(map.yy * h, 0.0),
              map.y0 + std::max(map.yx * w, 0.0) + std::max(map.yy * h, 0.0), margin, image.height);

  Plane plane;
  if (halvings) {
    plane = halve(image, {x, y, columns, rows}, scratch[0]);
  } else {
    plane = make_plane(scratch[0], rows, columns);
    read_grey(image, {x, y, columns, rows}, plane.data, plane.stride);
  }
  int used = 0;
  for (int i = 1; i < halvings; ++i) {
    plane = halve(plane.image(), {0, 0, plane.width, plane.height}, scratch[used ^= 1]);
  }
  double first_centre = (reduction - 1) / 2;
  if (s > 1.25 && plane.width > 2 && plane.height > 2) {
    plane = blur(plane, std::min((s * s - 1) / 8, 0.25), scratch[used ^ 1]);
    first_centre += reduction;
  }

  map.x0 -= x + first_centre;
  map.y0 -= y + first_centre;
  for (double* entry : {&map.xx, &map.xy, &map.x0, &map.yx, &map.yy, &map.y0}) *entry /= reduction;
  sample(plane, map, height, width, out, out_stride);
}

void warp(const Image& image, const Affine& to_image, int height, int width, uint8_t* out) {
  for (int y = 0; y < height; y += kTile) {
    for (int x = 0; x < width; x += kTile) {
      Affine map = to_image;
      const Point origin = to_image({double(x), double(y)});
      map.x0 = origin.x;
      map.y0 = origin.y;
      warp_tile(image, map, std::min(kTile, height - y), std::min(kTile, width - x),
                out + ptrdiff_t{y} * width + x, width);
    }
  }
}
