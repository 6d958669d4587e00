// Upright SIFT descriptors on a grid of keypoints, as OpenCV computes them.
//
// 1. The image is blurred from an assumed sigma of 0.5 to 1.6, mirrored at its borders.
// 2. A pixel's gradient (right - left, above - below) is shared between the two nearest of eight
//    directions, linearly in the angle. The image's outer pixels, and all beyond, have none.
// 3. A keypoint of size s has 4 x 4 bins, 1.5 s apart. Along either axis, a pixel that lies u bin
//    widths from the keypoint adds to bin b with the weight
//      max(0, 1 - |u + 1.5 - b|) * exp(-u^2 / 8).
// 4. The 128 sums, by row, column and direction, are clipped at 0.2 of their norm, scaled to a norm
//    of 512, rounded, and limited to 255.
//
// Steps 1 and 2 run once for all keypoints of a patch. The weights of step 3 are separable, so it
// sums down the columns once for each row of keypoints, and then across. The one approximation is
// the pair of cubics in step 2, which are within 0.0011 of the gradient's length.

namespace sift {

constexpr int kBins = 4, kOrientations = 8;
constexpr int kBlurReach = 6, kMargin = kBlurReach + 1;  // the gradient reads one pixel further
constexpr int kBlurRows = 4;                             // rows that are blurred at a time
constexpr int kTileWidth = 192;                          // columns that are in memory at a time

// exp(-i^2 / (2 * (1.6^2 - 0.5^2))), scaled so that all 13 taps sum to 1.
constexpr float kBlur[kBlurReach + 1] = {0.2624883f,    0.21140089f,   0.11043263f,   0.0374181f,
                                         0.0082235586f, 0.0011722806f, 0.00010839197f};

inline F32 blur_taps(const F32* centre) {
  F32 sums[2] = {kBlur[0] * centre[0], kBlur[1] * (centre[-1] + centre[1])};
  for (int i = 2; i <= kBlurReach; ++i) sums[i % 2] += kBlur[i] * (centre[-i] + centre[i]);
  return sums[0] + sums[1];
}

// Blurs in place. The result has `rows` rows and is moved up and left by kBlurReach.
inline void blur(float* pixels, int rows, ptrdiff_t stride) {
  constexpr int kTaps = 2 * kBlurReach + 1;
  for (int y = 0; y < rows; y += kBlurRows) {
    for (float* p = pixels + y * stride; p < pixels + (y + 1) * stride; p += kLanes) {
      F32 column[kTaps + kBlurRows - 1];
      for (int i = 0; i < kTaps + kBlurRows - 1; ++i) column[i] = load<F32>(p + i * stride);
      for (int i = 0; i < kBlurRows; ++i) store(p + i * stride, blur_taps(column + kBlurReach + i));
    }
  }
  // Across, the rows run on as one. A vector's last taps are the next one's first.
  constexpr int kKept = kTaps - kLanes;
  F32 row[kTaps];
  for (int i = 0; i < kKept; ++i) row[i] = load<F32>(pixels + i);
  for (float* p = pixels; p < pixels + rows * stride; p += kLanes) {
    for (int i = kKept; i < kTaps; ++i) row[i] = load<F32>(p + i);
    store(p, blur_taps(row + kBlurReach));
    for (int i = 0; i < kKept; ++i) row[i] = row[i + kLanes];
  }
}

// Where `at` falls in an image of `size` >= 2 pixels that is mirrored about its outer pixels.
inline int mirrored(int at, int size) {
  at = std::abs(at) % (2 * size - 2);
  return at < size ? at : 2 * size - 2 - at;
}

// read_grey, but mirrored. The rectangle must hold the source of each pixel outside the image.
inline void read_mirrored(const Image& image, Rect rect, uint8_t* out, int stride) {
  read_grey(image, rect, out, stride);
  for (int x = 0; x < rect.width; ++x) {
    if (rect.x + x >= 0 && rect.x + x < image.width) continue;
    const int source = mirrored(rect.x + x, image.width) - rect.x;
    for (int y = 0; y < rect.height; ++y) out[y * stride + x] = out[y * stride + source];
  }
  for (int y = 0; y < rect.height; ++y) {
    if (rect.y + y >= 0 && rect.y + y < image.height) continue;
    const int source = mirrored(rect.y + y, image.height) - rect.y;
    std::memcpy(out + y * stride, out + source * stride, rect.width);
  }
}

// Writes a vector for each direction, counter-clockwise from the right. With t = low / high, the
// diagonal gets high * sqrt(1 + t^2) * atan(t) / 45 degrees, and the axis the rest of the length.
inline void share_gradient(F32 gx, F32 gy, float* out) {
  const F32 across = vabs(gx), along = vabs(gy);
  const F32 high = vmax(across, along), low = vmin(across, along);
  const F32 t = low / (high + 1e-30f), bend = low - low * t;
  const F32 axis = high - low + bend * (0.17646263f * t - 0.25906433f);
  const F32 diagonal = 1.41421356f * low - bend * (0.04810575f * t + 0.16112839f);

  const F32 level = across > along ? axis : F32{}, upright = axis - level;
  const F32 rising = gy > 0 ? diagonal : F32{}, falling = diagonal - rising;
  const auto split = [out](F32 share, F32 side, int positive, int negative) {
    const F32 part = side > 0 ? share : F32{};
    store(out + positive * kLanes, part);
    store(out + negative * kLanes, share - part);
  };
  split(level, gx, 0, 4);
  split(rising, gx, 1, 3);
  split(upright, gy, 2, 6);
  split(falling, gx, 7, 5);
}

// The weights of step 3, by the distance from the keypoint.
struct Weights {
  int reach;                      // no pixel further away has any
  int first[kBins], last[kBins];  // the distances at which each bin has some
  const float* at[kBins];

  Weights(int keypoint_size, const Image& image) {
    static thread_local Scratch<float> scratch;
    const double width = 1.5 * keypoint_size;
    // OpenCV looks no further than the image's diagonal, which matters to keypoints outside it.
    const double diagonal = std::hypot(image.width, image.height);
    reach = static_cast<int>(std::min(std::ceil(2.5 * width) - 1, diagonal));
    const int length = round_up(2 * reach + 1, kLanes);
    float* const table = scratch.get(kBins * length);
    for (int i = 0; i < length; i += kLanes) {
      const F32 u = convert<F32>(lane_index() + (i - reach)) / static_cast<float>(width);
      const F32 window = vexp(u * u * -0.125f);
      for (int b = 0; b < kBins; ++b) {
        store(table + b * length + i, (1 - vabs(u + (1.5f - b))) * window);
      }
    }
    for (int b = 0; b < kBins; ++b) {
      first[b] = std::max(static_cast<int>(std::floor((b - 2.5) * width)) + 1, -reach);
      last[b] = std::min(static_cast<int>(std::ceil((b - 0.5) * width)) - 1, reach);
      at[b] = table + b * length + reach;
    }
  }

  // Bin b's weighted sum of `count` items of N vectors each, for a keypoint at item `keypoint`.
  template <int N>
  void pool(const float* items, int count, int keypoint, int b, F32 (&sums)[N]) const {
    for (F32& sum : sums) sum = F32{};
    const int end = std::min(keypoint + last[b] + 1, count);
    for (ptrdiff_t i = std::max(keypoint + first[b], 0); i < end; ++i) {
      const float weight = at[b][i - keypoint];
      for (int n = 0; n < N; ++n) sums[n] += weight * load<F32>(items + (i * N + n) * kLanes);
    }
  }
};

// Along one axis: the pixels with a gradient that some keypoint reaches, and the keypoints.
struct Axis {
  int start, count;
  int first_keypoint, step;

  Axis(int patch_start, const Grid& grid, int reach, int image_size) : step(grid.cell_size()) {
    const int first = patch_start + (step + 1) / 2, last = first + grid.size - step;
    start = std::max(first - reach, 1);
    count = std::min(last + reach + 1, image_size - 1) - start;
    first_keypoint = first - start;
  }

  int keypoint(int i) const { return first_keypoint + i * step; }
};

// Column sums are stored by row of keypoints, column of pixels, row of bins and direction.
constexpr int kColumnLength = kBins * kOrientations;

// Steps 1, 2 and the first half of 3, for `width` columns from column `left` of `across`.
inline void pool_columns(const Image& image, const Weights& weights, int cells, const Axis& across,
                         const Axis& down, int left, int width, float* columns) {
  static thread_local Scratch<uint8_t> grey_scratch;
  static thread_local Scratch<float> pixel_scratch, share_scratch;
  const Rect rect{across.start + left - kMargin, down.start - kMargin, width + 2 * kMargin,
                  down.count + 2 * kMargin};
  const int stride = round_up(rect.width, kLanes);
  uint8_t* const grey = grey_scratch.get(rect.height * stride);
  float* const pixels = pixel_scratch.get((rect.height + kBlurRows) * stride);
  float* const shares = share_scratch.get(down.count * kOrientations * kLanes);
  read_mirrored(image, rect, grey, stride);
  widen(grey, rect.height * stride, pixels);
  blur(pixels, down.count + 2, stride);

  const size_t row_length = size_t(round_up(across.count, kLanes)) * kColumnLength;
  for (int x = 0; x < width; x += kLanes) {
    const float* p = pixels + stride + x + 1;
    F32 above = load<F32>(p - stride), here = load<F32>(p);
    for (ptrdiff_t y = 0, rows = down.count; y < rows; ++y, p += stride) {
      const F32 below = load<F32>(p + stride);
      share_gradient(load<F32>(p + 1) - load<F32>(p - 1), above - below,
                     shares + y * kOrientations * kLanes);
      above = here, here = below;
    }
    for (int j = 0; j < cells; ++j) {
      for (int b = 0; b < kBins; ++b) {
        F32 sums[kOrientations];
        weights.pool(shares, down.count, down.keypoint(j), b, sums);
        float* to = columns + j * row_length + (left + x) * kColumnLength + b * kOrientations;
        for (int o = 0; o < kOrientations; o += kLanes) {
          store_transposed(to + o, kColumnLength, sums + o);
        }
      }
    }
  }
}

// Step 4, in place.
inline void normalise(float* descriptor) {
  const auto clipped_norm = [descriptor](float limit) {
    F32 squares[2] = {};
    for (int i = 0; i < Grid::kSiftLength / kLanes; ++i) {
      const F32 value = vmin(load<F32>(descriptor + i * kLanes), splat(limit));
      squares[i % 2] += value * value;
    }
    return std::sqrt(sum_lanes<float>(squares[0] + squares[1]));
  };
  const float limit = 0.2f * clipped_norm(std::numeric_limits<float>::max());
  const float scale = 512 / std::max(clipped_norm(limit), std::numeric_limits<float>::epsilon());
  const F32 largest = splat(std::min(limit * scale, 255.0f));
  for (int i = 0; i < Grid::kSiftLength; i += kLanes) {
    const F32 value = vmin(load<F32>(descriptor + i) * scale, largest);
    store(descriptor + i, value + kRoundingShift - kRoundingShift);
  }
}

// The second half of step 3, for one keypoint.
inline void pool_across(const Weights& weights, const float* row, int count, int keypoint,
                        float* out) {
  constexpr int kVectors = kOrientations / kLanes;
  for (int column = 0; column < kBins; ++column) {
    F32 sums[kBins * kVectors];
    weights.pool(row, count, keypoint, column, sums);
    for (int n = 0; n < kBins * kVectors; ++n) {
      store(out + (n / kVectors * kBins + column) * kOrientations + n % kVectors * kLanes, sums[n]);
    }
  }
}

}  // namespace sift

void describe_sift(const Image& image, const Grid& grid, const Point* centers, size_t count,
                   float* out) {
  static thread_local Scratch<float> scratch;
  const sift::Weights weights(grid.cell_size(), image);
  const int cells = grid.cells;
  for (size_t k = 0; k < count; ++k, out += grid.length()) {
    const Rect patch = grid.patch(centers[k]);
    const sift::Axis across(patch.x, grid, weights.reach, image.width);
    const sift::Axis down(patch.y, grid, weights.reach, image.height);
    if (across.count <= 0 || down.count <= 0) {
      std::fill_n(out, grid.length(), 0.0f);
      continue;
    }
    const size_t row_length = size_t(round_up(across.count, kLanes)) * sift::kColumnLength;
    float* const columns = scratch.get(cells * row_length);
    for (int left = 0; left < across.count; left += sift::kTileWidth) {
      const int width = std::min(across.count - left, int{sift::kTileWidth});
      sift::pool_columns(image, weights, cells, across, down, left, width, columns);
    }
    for (int j = 0; j < cells; ++j) {
      for (int i = 0; i < cells; ++i) {
        sift::pool_across(weights, columns + j * row_length, across.count, across.keypoint(i),
                          out + (j * cells + i) * Grid::kSiftLength);
      }
    }
    for (int i = 0; i < cells * cells; ++i) sift::normalise(out + i * Grid::kSiftLength);
  }
}
