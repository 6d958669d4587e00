// HOG of a whole image of any depth and any number of channels; see hog.inl for the definition.
//
// Each pixel takes the gradient of the first channel in which it is longest. Gradients are taken in
// the precision that scikit-image uses, and then binned in float. That is exact for 8-bit pixels.
// With others, a pixel may lie within rounding of a bin's edge or of a tie between channels. Such
// doubtful pixels are found, and decided one by one with scikit-image's own formulas.

// Three consecutive rows of each channel, over some columns and one more on either side.
template <class T>
class RowWindow {
 public:
  RowWindow(const std::vector<Image>& channels, int left, int width, bool square_root)
      : channels_(channels),
        left_(left),
        width_(width),
        stride_(round_up(width, kVoteBlock) + kVoteBlock),
        square_root_(square_root) {
    static thread_local Scratch<T> scratch;
    values_ = scratch.get(3 * channels.size() * stride_);
  }

  size_t channels() const { return channels_.size(); }

  // Centres the window on row y, which must follow the last unless it is the `first`.
  void move_to(int y, bool first) {
    const int last = channels_[0].height - 1;
    for (int next = first ? std::max(y - 1, 0) : y + 1; next <= std::min(y + 1, last); ++next) {
      for (size_t c = 0; c < channels(); ++c) read(c, next);
    }
    const int step = y > 0 && y < last ? 1 : 0;
    for (int i = 0; i < 3; ++i) rows_[i] = values_ + (y + (i - 1) * step) % 3 * stride_ + 1;
  }

  // V is T or a vector of them.
  template <class V>
  void gradient(size_t channel, int x, V& gx, V& gy) const {
    const size_t at = 3 * channel * stride_ + x;
    gx = load<V>(rows_[1] + at + 1) - load<V>(rows_[1] + at - 1);
    gy = load<V>(rows_[2] + at) - load<V>(rows_[0] + at);
  }

 private:
  void read(size_t channel, int y) {
    const Image& image = channels_[channel];
    T* const row = values_ + (3 * channel + y % 3) * stride_;
    const int count = width_ + 2;
    read_values(image, left_ - 1, y, count, row);
    if (square_root_) {
      for (int x = 0; x < count; ++x) row[x] = std::sqrt(row[x]);
    }
    if (image.type == PixelType::kFloat32 || image.type == PixelType::kFloat64) {
      int good = 1;
      for (int x = 0; x < count; ++x) good &= std::abs(static_cast<float>(row[x])) <= 1e15f;
      require(good,
              "the image must be finite, within +-1e15, and not negative with transform_sqrt: "
              "replace or rescale such pixels");
    }
    // Mirrored neighbours give the image's outer columns no gradient across.
    if (left_ == 0) row[0] = row[2];
    if (left_ + width_ == image.width) row[width_ + 1] = row[width_ - 1];
  }

  const std::vector<Image>& channels_;
  int left_, width_;
  size_t stride_;
  bool square_root_;
  T* values_;
  const T* rows_[3] = {};
};

// One row's gradients. `skew` is 0 where one is exactly diagonal, and `tie` is 0 unless another
// channel's is too nearly as long to tell.
struct RowGradients {
  float *x, *y, *skew, *tie;
};

template <bool kExact, class T>
void find_longest(const RowWindow<T>& window, int width, RowGradients out) {
  using V = Vec<T>;
  constexpr T kRounding = 8 * std::numeric_limits<T>::epsilon();
  const auto put = [=](float* to, V value) { store(to, convert<Vec<float, kLanesOf<T>>>(value)); };
  for (int x = 0; x < width; x += kLanesOf<T>) {
    V gx, gy, tie{};
    window.gradient(0, x, gx, gy);
    for (size_t c = 1; c < window.channels(); ++c) {
      V other_x, other_y;
      window.gradient(c, x, other_x, other_y);
      V gain = other_x * other_x + other_y * other_y - (gx * gx + gy * gy);
      if constexpr (!kExact) {
        // Mirror images of each other are exactly as long, whatever the rounding above.
        const V a = gx * gx, b = gy * gy, other_a = other_x * other_x, other_b = other_y * other_y;
        const V high = vmax(other_a, other_b) - vmax(a, b),
                low = vmin(other_a, other_b) - vmin(a, b);
        const V unlike = vmax(vmax(high, -high), vmax(low, -low));
        gain = high + low;
        tie += vmax(gain, -gain) <= kRounding * (a + b) ? unlike / (a + b + T(1e-30)) : V{};
      }
      gx = gain > 0 ? other_x : gx;
      gy = gain > 0 ? other_y : gy;
    }
    put(out.x + x, gx);
    put(out.y + x, gy);
    if constexpr (!kExact) {
      put(out.skew + x, vmax(gx, -gx) - vmax(gy, -gy));
      put(out.tie + x, tie);
    }
  }
}

// Lists the columns of the doubtful pixels, and returns how many there are.
inline int find_doubtful(RowGradients row, int width, const OrientationBins& orientations,
                         int32_t* columns) {
  constexpr float kRounding = 5e-7f;
  I32 total{};
  for (int x = 0; x < width; x += kLanes) {
    const F32 gx = load<F32>(row.x + x), gy = load<F32>(row.y + x);
    const F32 cotangent = OrientationBins::cotangent(gx, gy);
    const F32 bounds[2] = {cotangent * (1 - kRounding), cotangent * (1 + kRounding)};
    I32 bins[2];
    orientations.find(bounds, bins);
    const F32 low = vmin(vabs(gx), vabs(gy)), high = vmax(vabs(gx), vabs(gy));
    const auto near_edge = (bins[0] != bins[1]) & (load<F32>(row.skew + x) != 0);
    const auto near_axis = (low > 0) & (low < high * kRounding);
    const I32 doubtful = count_if(I32{}, near_edge | near_axis | (load<F32>(row.tie + x) != 0));
    store(columns + x, doubtful);
    total += doubtful;
  }
  if (sum_lanes<int32_t>(total) == 0) return 0;
  int count = 0;
  for (int x = 0; x < width; ++x) {
    const int doubtful = columns[x];
    columns[count] = x;
    count += doubtful;
  }
  return count;
}

// The bin of pixel x, or `bins` where the angle rounds up to 180 degrees and so misses them all.
template <class T>
int decide_bin(const RowWindow<T>& window, int x, bool tie, int bins) {
  T best_x = 0, best_y = 0, longest = -1;
  for (size_t c = 0; c < window.channels(); ++c) {
    T gx, gy;
    window.gradient(c, x, gx, gy);
    const T length = tie ? std::hypot(gx, gy) : unfused(gx * gx) + unfused(gy * gy);
    if (length > longest) longest = length, best_x = gx, best_y = gy;
  }
  double angle = unfused(std::atan2(double{best_y}, double{best_x}) * (180 / kPi));
  if (std::abs(angle) == 180) return 0;
  if (angle < 0) angle += 180;
  const double step = 180.0 / bins;
  const int nearest = static_cast<int>(angle / step + 0.5);
  return nearest - (angle < step * nearest);
}

// Fills the cells of `tile`, which counts in cells. Their rows lie `out_stride` apart.
template <class T, bool kExact>
void histogram_tile(const std::vector<Image>& channels, const HogCells& cells, Rect tile,
                    const OrientationBins& orientations, float* out, size_t out_stride) {
  static thread_local Scratch<float> float_scratch;
  static thread_local Scratch<int32_t> int_scratch;
  const int width = tile.width * cells.width, padded = round_up(width, kVoteBlock);
  const int bins = cells.orientations;
  RowWindow<T> window(channels, tile.x * cells.width, width, cells.square_root);
  ColumnHistograms<float> histograms(width, bins);
  float* const floats = float_scratch.get(5 * padded + tile.width * bins + kLanes);
  int32_t* const slots = int_scratch.get(2 * padded);
  int32_t* const doubtful = slots + padded;
  const RowGradients row{floats, floats + padded, floats + 2 * padded, floats + 3 * padded};
  float *const lengths = floats + 4 * padded, *const means = floats + 5 * padded;
  const auto gradient = [=](int x) {
    return Gradients{load<F32>(row.x + x), load<F32>(row.y + x)};
  };

  const int top = tile.y * cells.height;
  for (int j = 0, y = top; j < tile.height; ++j, out += out_stride) {
    for (; y < top + (j + 1) * cells.height; ++y) {
      window.move_to(y, y == top);
      find_longest<kExact>(window, width, row);
      find_votes(width, gradient, orientations, histograms, {slots, lengths});
      const int doubts = kExact ? 0 : find_doubtful(row, width, orientations, doubtful);
      for (int i = 0; i < doubts; ++i) {
        const int x = doubtful[i], bin = decide_bin(window, x, row.tie[x] != 0, bins);
        slots[x] = x * histograms.stride() + (bin < bins ? bin : 0);
        if (bin >= bins) lengths[x] = 0;
      }
      histograms.vote(slots, [=](ptrdiff_t x) { return lengths[x]; });
    }
    histograms.take_cells(tile.width, cells.width, cells.height, means, bins);
    std::copy_n(means, tile.width * bins, out);
  }
}

void histogram_cells(const std::vector<Image>& channels, const HogCells& cells, int first_row,
                     int rows, float* out) {
  constexpr int kTileWidth = 512;  // pixels; the columns' histograms then stay in the first cache
  const PixelType type = channels[0].type;
  const auto run = type == PixelType::kUint8 && !cells.square_root ? histogram_tile<float, true>
                   : type == PixelType::kFloat32                   ? histogram_tile<float, false>
                                                                   : histogram_tile<double, false>;
  const OrientationBins& orientations = OrientationBins::of(cells.orientations);
  const int columns = channels[0].width / cells.width, step = std::max(kTileWidth / cells.width, 1);
  const size_t bins = cells.orientations;
  for (int x = 0; x < columns; x += step) {
    const Rect tile{x, first_row, std::min(step, columns - x), rows};
    run(channels, cells, tile, orientations, out + x * bins, columns * bins);
  }
}

template <class T>
void normalise_blocks(const float* cells, const HogBlocks& blocks, T* out) {
  static thread_local Scratch<float> scratch;
  const int length = blocks.length(), padded = round_up(length, kLanes);
  const size_t bins = blocks.orientations, cell_row = (blocks.count + blocks.width - 1) * bins;
  const int part = length / blocks.height, group = std::clamp(2048 / padded, 1, blocks.count);
  float* const gathered = scratch.get(2 * size_t(group) * padded);
  float* const normalised = gathered + group * padded;
  std::fill_n(gathered, group * padded, 0.0f);
  for (int first = 0; first < blocks.count; first += group) {
    const int count = std::min(group, blocks.count - first);
    for (int i = 0; i < count; ++i) {
      for (int y = 0; y < blocks.height; ++y) {
        std::copy_n(cells + y * cell_row + (first + i) * bins, part,
                    gathered + i * padded + y * part);
      }
    }
    for (int i = 0; i < count; ++i) {
      normalise_block(gathered + i * padded, padded, blocks.norm, normalised + i * length);
    }
    for (int i = 0; i < count * length; ++i) *out++ = normalised[i];
  }
}
