// Local binary patterns, as scikit-image defines them.
//
// A pixel's neighbours lie on a circle and are sampled bilinearly. Each gives a bit, which is 1 if
// it is at least as bright as the pixel. A pattern is uniform if its ones form at most one run
// around the circle. Its uniform code is then the number of ones, and otherwise neighbors + 1.

// Where one neighbour lies in a padded picture.
struct Neighbor {
  ptrdiff_t corner;       // from the pixel to the top left of the four around the neighbour
  ptrdiff_t right, down;  // from there to the others; 0 along an axis where it lies on a pixel
  Point offset, whole;    // from the pixel to the neighbour, and to that corner

  Neighbor() = default;
  Neighbor(Point to, int stride) : offset(to), whole{std::floor(to.x), std::floor(to.y)} {
    corner = static_cast<int>(whole.y) * stride + static_cast<int>(whole.x);
    right = offset.x > whole.x ? 1 : 0;
    down = offset.y > whole.y ? stride : 0;
  }

  bool on_pixel() const { return right + down == 0; }
};

// Counts the ones and runs of the patterns in a vector. Bits are 0 or 1 in a floating type.
template <class V>
struct PatternCounts {
  V first, last, ones, pairs{};

  PatternCounts() = default;
  explicit PatternCounts(V bit) : first(bit), last(bit), ones(bit) {}

  void add(V bit) {
    ones += bit;
    pairs += bit * last;
    last = bit;
  }

  // A run of k ones holds k - 1 adjacent pairs.
  template <class T>
  V if_uniform(V code, T otherwise) const {
    return ones - (pairs + first * last) <= 1 ? code : splat(otherwise);
  }
};

// Samples as weighted differences from the centre. Whole values would be too coarse in float: at
// radius 2, one pixel in 500 has a neighbour that is 1e-5 darker. A sum that is exactly zero, as
// with one corner k above and its twin k below, can still come out as -1.9e-6; kTie covers that.
struct WeightedNeighbor : Neighbor {
  static constexpr float kTie = 2e-6f;
  float weights[4];

  WeightedNeighbor() = default;
  WeightedNeighbor(Point to, int stride) : Neighbor(to, stride) {
    const double x = offset.x - whole.x, y = offset.y - whole.y;
    const double shares[4] = {(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y};
    std::copy_n(shares, 4, weights);
  }

  template <int N>
  void compare(const float* pixels, const F32 (&centres)[N], F32 (&bits)[N]) const {
    const float* p = pixels + corner;
    const F32 one = splat(1.0f);
    if (on_pixel()) {
      for (int i = 0; i < N; ++i) bits[i] = load<F32>(p + i * kLanes) >= centres[i] ? one : F32{};
      return;
    }
    for (int i = 0; i < N; ++i, p += kLanes) {
      const auto above = [&](ptrdiff_t at) { return load<F32>(p + at) - centres[i]; };
      const F32 sum = weights[0] * above(0) + weights[1] * above(right) + weights[2] * above(down) +
                      weights[3] * above(down + right);
      bits[i] = sum >= -kTie ? one : F32{};
    }
  }
};

// The thread's last circle is kept, because its sines cost a fifth as much as a small patch.
inline const WeightedNeighbor* weighted_neighbors(const Circle& circle, int stride) {
  static thread_local WeightedNeighbor neighbors[Circle::kMaxNeighbors];
  static thread_local std::tuple<double, int, int> kept;
  const std::tuple<double, int, int> wanted{circle.radius, circle.neighbors, stride};
  if (kept != wanted) {
    for (int n = 0; n < circle.neighbors; ++n) neighbors[n] = {circle.offset(n), stride};
    kept = wanted;
  }
  return neighbors;
}

// Each cell is the histogram of its pixels' uniform codes, summing to 1.
void describe_lbp(const Image& image, const Grid& grid, const Point* centers, size_t count,
                  float* out) {
  constexpr int kVectors = 2, kBlock = kVectors * kLanes;
  static thread_local Scratch<uint8_t> grey_scratch;
  static thread_local Scratch<float> pixel_scratch, cell_scratch;
  const Circle circle = grid.circle();
  const int size = grid.size, cell = grid.cell_size(), bins = grid.bins();
  const int reach = circle.reach(), side = size + 2 * reach, stride = round_up(side, kLanes);
  const WeightedNeighbor* const neighbors = weighted_neighbors(circle, stride);
  ColumnHistograms<int32_t> histograms(size, bins);
  uint8_t* const grey = grey_scratch.get(side * stride);
  float* const pixels = pixel_scratch.get(side * stride + kBlock);
  float* const means = cell_scratch.get(grid.length() + kLanes);
  alignas(64) int32_t slots[Grid::kMaxSize];

  const auto find_slots = [&](const float* row, int x) {
    F32 centres[kVectors], bits[kVectors];
    PatternCounts<F32> counts[kVectors];
    for (int i = 0; i < kVectors; ++i) centres[i] = load<F32>(row + x + i * kLanes);
    neighbors[0].compare(row + x, centres, bits);
    for (int i = 0; i < kVectors; ++i) counts[i] = PatternCounts<F32>(bits[i]);
    for (int n = 1; n < circle.neighbors; ++n) {
      neighbors[n].compare(row + x, centres, bits);
      for (int i = 0; i < kVectors; ++i) counts[i].add(bits[i]);
    }
    for (int i = 0; i < kVectors; ++i) {
      const F32 codes = counts[i].if_uniform(counts[i].ones, circle.neighbors + 1.0f);
      store(slots + x + i * kLanes, histograms.slots(x + i * kLanes, convert<I32>(codes)));
    }
  };

  for (size_t k = 0; k < count; ++k, out += grid.length()) {
    const Rect patch = grid.patch(centers[k]);
    read_grey(image, {patch.x - reach, patch.y - reach, side, side}, grey, stride);
    widen(grey, side * stride, pixels);
    for (int j = 0, y = 0; j < grid.cells; ++j) {
      for (; y < (j + 1) * cell; ++y) {
        for (int x = 0; x < size; x += kBlock) find_slots(pixels + (y + reach) * stride + reach, x);
        histograms.vote(slots, [](ptrdiff_t) { return 1; });
      }
      histograms.take_cells(grid.cells, cell, cell, means + j * grid.cells * bins, bins);
    }
    std::copy_n(means, grid.length(), out);
  }
}
