// The local binary pattern of each pixel of an image; see lbp.inl for the definition.
//
// In a flat or evenly sloping region, rounding decides whether a neighbour is as bright as the
// centre. To give scikit-image's result there too, samples are taken in double precision, with its
// operations in its order, none of them fused. Outside the image, pixels are zero.

// A vector of pixels is sampled in several rows at once, because each row's lower pair of corners
// is the next one's upper pair.
constexpr int kSampleRows = 4;
using Samples = F64[kSampleRows];

// scikit-image adds the offset to the pixel's coordinate, so a weight's last bits depend on that.
template <class V>
inline V fraction(V coordinate, double offset, double whole) {
  return (coordinate + offset) - (coordinate + whole);
}

// A neighbour's weights for the upper and the lower corners, in each of the rows.
struct RowWeights {
  double upper[kSampleRows], lower[kSampleRows];
};

inline void sample_neighbor(const Neighbor& neighbor, const RowWeights& weights,
                            const double* pixels, ptrdiff_t stride, F64 columns, Samples& out) {
  const double* p = pixels + neighbor.corner;
  if (neighbor.on_pixel()) {
    for (int i = 0; i < kSampleRows; ++i) out[i] = load<F64>(p + i * stride);
    return;
  }
  const F64 right = fraction(columns, neighbor.offset.x, neighbor.whole.x), left = 1 - right;
  const auto across = [=, next = p + neighbor.right](int i) {
    return unfused(left * load<F64>(p + i * stride)) +
           unfused(right * load<F64>(next + i * stride));
  };
  for (int i = 0; i < kSampleRows; ++i) out[i] = across(i);
  if (!neighbor.down) return;
  for (int i = 0; i < kSampleRows; ++i) {
    const F64 below = i + 1 < kSampleRows ? out[i + 1] : across(kSampleRows);
    out[i] = unfused(weights.upper[i] * out[i]) + unfused(weights.lower[i] * below);
  }
}

// Each code takes the centre and the first sample, then the other samples, and gives a result.

inline F64 bit_of(F64 sample, F64 centre) { return sample >= centre ? splat(1.0) : F64{}; }

// Neighbour n is worth 2^n.
struct BinaryCode {
  F64 centre, sum;
  double worth;

  void start(F64 pixel, F64 sample) { centre = pixel, sum = bit_of(sample, centre), worth = 1; }
  void add(F64 sample, int) { sum += bit_of(sample, centre) * (worth *= 2); }
  F64 result(int) const { return sum; }
};

struct UniformCode {
  F64 centre;
  PatternCounts<F64> counts;

  void start(F64 pixel, F64 sample) { counts = PatternCounts<F64>(bit_of(sample, centre = pixel)); }
  void add(F64 sample, int) { counts.add(bit_of(sample, centre)); }
  F64 result(int neighbors) const { return counts.if_uniform(counts.ones, neighbors + 1.0); }
};

// Uniform patterns are numbered by their ones, and then by how many neighbours remain from the
// start of their run. No ones is 0; all ones, and then all other patterns, come last.
struct OrientedUniformCode : UniformCode {
  F64 turn{};

  void add(F64 sample, int remaining) {
    const F64 bit = bit_of(sample, centre);
    turn += (bit - bit * counts.last) * static_cast<double>(remaining);
    counts.add(bit);
  }

  F64 result(int neighbors) const {
    const double n = neighbors;
    const F64 code = vmax(1 + (counts.ones - 1) * n + turn, F64{});
    return counts.if_uniform(code, n * (n - 1) + 2);
  }
};

// The samples' variance, or NaN where that is zero.
struct VarianceCode {
  F64 sum, squares;

  void start(F64, F64 sample) { sum = sample, squares = unfused(sample * sample); }
  void add(F64 sample, int) { sum += sample, squares += unfused(sample * sample); }

  F64 result(int neighbors) const {
    const double n = neighbors;
    const F64 variance = (squares - sum * sum / n) / n;
    return variance != 0 ? variance : splat(std::numeric_limits<double>::quiet_NaN());
  }
};

// The codes of kSampleRows rows of `width` pixels from (x, y), `stride` apart in both arrays.
template <class Code>
void encode_rows(const Neighbor* neighbors, int count, const double* pixels, ptrdiff_t stride,
                 int x, int y, int width, double* out) {
  static constexpr double kSteps[4] = {0, 1, 2, 3};
  RowWeights weights[Circle::kMaxNeighbors];
  for (int n = 0; n < count; ++n) {
    for (int i = 0; i < kSampleRows; ++i) {
      weights[n].lower[i] = fraction<double>(y + i, neighbors[n].offset.y, neighbors[n].whole.y);
      weights[n].upper[i] = 1 - weights[n].lower[i];
    }
  }
  F64 columns = load<F64>(kSteps) + static_cast<double>(x);
  for (int at = 0; at < width; at += kLanesOf<double>, columns += double{kLanesOf<double>}) {
    Code codes[kSampleRows];
    Samples samples;
    sample_neighbor(neighbors[0], weights[0], pixels + at, stride, columns, samples);
    for (int i = 0; i < kSampleRows; ++i) {
      codes[i].start(load<F64>(pixels + at + i * stride), samples[i]);
    }
    for (int n = 1; n < count; ++n) {
      sample_neighbor(neighbors[n], weights[n], pixels + at, stride, columns, samples);
      for (int i = 0; i < kSampleRows; ++i) codes[i].add(samples[i], count - n);
    }
    for (int i = 0; i < kSampleRows; ++i) store(out + at + i * stride, codes[i].result(count));
  }
}

// Replaces binary codes of up to 31 bits by their smallest rotations.
inline void minimise_rotation(double* codes, int count, int bits) {
  const auto mask = static_cast<int32_t>((uint32_t{1} << bits) - 1);
  for (int x = 0; x < count; x += kLanes) {
    int32_t lanes[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes[i] = static_cast<int32_t>(codes[x + i]);
    const U32 code = load<U32>(lanes);
    I32 least = bit_cast<I32>(code);
    for (int i = 1; i < bits; ++i) {
      least = vmin(least, bit_cast<I32>(code >> i | code << (bits - i)) & mask);
    }
    store(lanes, least);
    for (int i = 0; i < kLanes; ++i) codes[x + i] = lanes[i];
  }
}

void local_binary_pattern(const Image& image, const Circle& circle, LbpMethod method, int top,
                          int rows, double* out) {
  static thread_local Scratch<double> scratch;
  const auto encode = method == LbpMethod::kUniform           ? encode_rows<UniformCode>
                      : method == LbpMethod::kOrientedUniform ? encode_rows<OrientedUniformCode>
                      : method == LbpMethod::kVariance        ? encode_rows<VarianceCode>
                                                              : encode_rows<BinaryCode>;
  const int reach = circle.reach(), tile = std::min(image.width, std::max(512, 4 * reach));
  const int stride = round_up(tile, kLanes) + round_up(2 * reach, kLanes);
  const int height = round_up(rows, kSampleRows) + 2 * reach;
  Neighbor neighbors[Circle::kMaxNeighbors];
  for (int n = 0; n < circle.neighbors; ++n) neighbors[n] = {circle.offset(n), stride};
  double* const codes = scratch.get(size_t(kSampleRows + height) * stride);
  double* const pixels = codes + kSampleRows * stride;

  for (int left = 0; left < image.width; left += tile) {
    const int width = std::min(tile, image.width - left), padded = round_up(width, kLanes);
    for (int y = 0, read = 0; y < rows; y += kSampleRows) {
      for (; read < y + kSampleRows + 2 * reach; ++read) {
        read_values(image, left - reach, top - reach + read, padded + 2 * reach,
                    pixels + read * stride);
      }
      encode(neighbors, circle.neighbors, pixels + (y + reach) * stride + reach, stride, left,
             top + y, padded, codes);
      for (int i = 0; i < kSampleRows && y + i < rows; ++i) {
        if (method == LbpMethod::kRotated) {
          minimise_rotation(codes + i * stride, padded, circle.neighbors);
        }
        std::copy_n(codes + i * stride, width, out + size_t(y + i) * image.width + left);
      }
    }
  }
}
