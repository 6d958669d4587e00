// Histograms of oriented gradients, as scikit-image defines them.
//
// A pixel's gradient is (gx, gy) = (right - left, below - above); a part that would reach outside
// the patch is zero. Its length goes wholly to one of n equal bins of angle, from 0 to 180 degrees.
// No angle is computed: the cotangent gx / gy falls as the angle grows, so the bin is the number of
// bin edges whose cotangent is at least as large. For 8-bit pixels that is exact, and an angle on
// an edge takes the upper bin. A cell holds the mean of its pixels' votes.

struct Gradients {
  F32 x, y;
};

class OrientationBins {
 public:
  // The thread's last bins are kept, because their tangents cost a third as much as a small patch.
  static const OrientationBins& of(int count) {
    static thread_local OrientationBins kept;
    if (std::exchange(kept.edges_, count - 1) != count - 1) {
      for (int i = 1; i < count; ++i) {
        kept.cotangents_[i - 1] = static_cast<float>(std::tan(kPi * (0.5 - double(i) / count)));
      }
    }
    return kept;
  }

  // 0 and 180 degrees both belong to bin 0, so both count as +infinity.
  static F32 cotangent(F32 gx, F32 gy) {
    return gy == 0 ? splat(std::numeric_limits<float>::infinity()) : gx / gy;
  }

  template <int N>
  void find(const F32 (&cotangents)[N], I32 (&bins)[N]) const {
    for (I32& bin : bins) bin = I32{};
    for (int edge = 0; edge < edges_; ++edge) {
      for (int i = 0; i < N; ++i) bins[i] = count_if(bins[i], cotangents[i] <= cotangents_[edge]);
    }
  }

 private:
  int edges_;
  float cotangents_[kMaxOrientations];
};

// Normalises `count` values, a multiple of kLanes. `out` may be `block`.
// Lambdas on vectors say [=] even with nothing to capture, or GCC adds a copy without AVX.
inline void normalise_block(const float* block, int count, BlockNorm norm, float* out) {
  constexpr float kEpsilon = 1e-5f, kHysteresis = 0.2f;
  const auto sum = [&](auto term) {
    F32 total{};
    for (int i = 0; i < count; i += kLanes) total += term(load<F32>(block + i));
    return sum_lanes<float>(total);
  };
  const auto write = [&](auto value) {
    for (int i = 0; i < count; i += kLanes) store(out + i, value(load<F32>(block + i)));
  };
  const auto unit = [](float squares) { return 1 / std::sqrt(squares + kEpsilon * kEpsilon); };

  if (norm == BlockNorm::kL1 || norm == BlockNorm::kL1Sqrt) {
    const float scale = 1 / (sum([=](F32 v) { return v; }) + kEpsilon);
    return write([=](F32 v) { return norm == BlockNorm::kL1 ? v * scale : vsqrt(v * scale); });
  }
  const float scale = unit(sum([=](F32 v) { return v * v; }));
  if (norm == BlockNorm::kL2) return write([=](F32 v) { return v * scale; });
  const auto clipped = [=](F32 v) { return vmin(v * scale, splat(kHysteresis)); };
  const float rescale = unit(sum([=](F32 v) { return clipped(v) * clipped(v); }));
  write([=](F32 v) { return clipped(v) * rescale; });
}

// One row's votes: where each pixel's goes, and its weight. Both reach to a multiple of kVoteBlock.
struct Votes {
  int32_t* slots;
  float* lengths;
};
constexpr int kVoteVectors = 2, kVoteBlock = kVoteVectors * kLanes;

// The votes of `width` pixels, where gradient(x) gives gx and gy for one vector of them.
template <class Gradient>
inline void find_votes(int width, Gradient gradient, const OrientationBins& orientations,
                       const ColumnHistograms<float>& histograms, Votes votes) {
  for (int x = 0; x < width; x += kVoteBlock) {
    F32 cotangents[kVoteVectors];
    I32 bins[kVoteVectors];
    for (int i = 0; i < kVoteVectors; ++i) {
      const auto [gx, gy] = gradient(x + i * kLanes);
      cotangents[i] = OrientationBins::cotangent(gx, gy);
      store(votes.lengths + x + i * kLanes, vsqrt(gx * gx + gy * gy));
    }
    orientations.find(cotangents, bins);
    for (int i = 0; i < kVoteVectors; ++i) {
      store(votes.slots + x + i * kLanes, histograms.slots(x + i * kLanes, bins[i]));
    }
  }
}

// Each cell is a block of its own, normalised by L2-Hys.
void describe_hog(const Image& image, const Grid& grid, const Point* centers, size_t count,
                  float* out) {
  static thread_local Scratch<uint8_t> patch_scratch;
  static thread_local Scratch<float> cell_scratch;
  const int size = grid.size, cell = grid.cell_size(), bins = grid.bins();
  const OrientationBins& orientations = OrientationBins::of(bins);
  ColumnHistograms<float> histograms(size, bins);
  const int stride = histograms.stride(), cells = grid.cells * grid.cells;
  uint8_t* const patch = patch_scratch.get(size * size + 2 * kVoteBlock + 1) + kVoteBlock;
  float* const means = cell_scratch.get(2 * size_t(cells) * stride);
  float* const normalised = means + cells * stride;
  alignas(64) int32_t slots[Grid::kMaxSize], has_gx[Grid::kMaxSize];
  alignas(64) float lengths[Grid::kMaxSize];
  for (int x = 0; x < round_up(size, kVoteBlock); ++x) has_gx[x] = -(x > 0 && x < size - 1);

  for (size_t k = 0; k < count; ++k, out += grid.length()) {
    read_grey(image, grid.patch(centers[k]), patch, size);
    for (int j = 0, y = 0; j < grid.cells; ++j) {
      for (; y < (j + 1) * cell; ++y) {
        const uint8_t* row = patch + y * size;
        const int down = y > 0 && y < size - 1 ? size : 0;
        const auto gradient = [&](int x) {
          const auto across = [p = row + x](int step) {
            return load_widened<int32_t>(p + step) - load_widened<int32_t>(p - step);
          };
          return Gradients{convert<F32>(across(1) & load<I32>(has_gx + x)),
                           convert<F32>(across(down))};
        };
        find_votes(size, gradient, orientations, histograms, {slots, lengths});
        histograms.vote(slots, [&](ptrdiff_t x) { return lengths[x]; });
      }
      histograms.take_cells(grid.cells, cell, cell, means + j * grid.cells * stride, stride);
    }
    for (int i = 0; i < cells; ++i) {
      normalise_block(means + i * stride, stride, BlockNorm::kL2Hys, normalised + i * bins);
    }
    std::copy_n(normalised, grid.length(), out);
  }
}
