// Pooled orientation cells: the bundled model's descriptor.
//
// A pixel's gradient g = (right - left, below - above) is split between the two nearest of eight
// directions, 45 degrees apart, as the sides of a parallelogram. The share of direction d is
//   max(0, min(a_d . g, b_d . g)),
// where a_d and b_d are normal to its two neighbours; 7 / 5 stands for sqrt(2). The chip's outer
// pixels, and all beyond it, have no gradient. One pass makes a summed-area table of the shares, so
// a cell of any size costs four loads. A descriptor lists its cells in row order, eight values
// each, as sqrt(value / (mean of the descriptor + a floor that keeps flat regions near zero)).

constexpr int32_t kFirstNormal[kDirections] = {
    pack_pair(5, -5), pack_pair(7, 0),  pack_pair(5, 5),   pack_pair(0, 7),
    pack_pair(-5, 5), pack_pair(-7, 0), pack_pair(-5, -5), pack_pair(0, -7)};
constexpr int32_t kSecondNormal[kDirections] = {
    pack_pair(5, 5),   pack_pair(0, 7),  pack_pair(-5, 5), pack_pair(-7, 0),
    pack_pair(-5, -5), pack_pair(0, -7), pack_pair(5, -5), pack_pair(7, 0)};
constexpr float kFlatFloor = 0.25f;  // for each pixel and direction: 0.4 grey levels of gradient

// Row y's gradients as pairs of int16. Reads up to one vector past the chip's end.
inline void row_gradients(const uint8_t* chip, int size, int y, int32_t* out) {
  if (y == 0 || y >= size - 1) return void(std::fill_n(out, size, 0));
  const uint8_t* p = chip + y * size;
  for (int x = 0; x < size; x += kLanes) {
    const I32 gx = load_widened<int32_t>(p + x + 1) - load_widened<int32_t>(p + x - 1);
    const I32 gy = load_widened<int32_t>(p + x + size) - load_widened<int32_t>(p + x - size);
    store(out + x, (gx & 0xffff) | gy * 65536);
  }
  out[0] = out[size - 1] = 0;
}

OrientationSums sum_orientations(const uint8_t* chip, int size) {
  static thread_local Scratch<int32_t> scratch;
  constexpr int kRows = 2;  // at once, so that one running sum need not wait for its own addition
  const int stride = (size + 1) * kDirections;
  int32_t* const sums = scratch.get(size_t(size + kRows) * stride);
  std::fill_n(sums, stride, 0);
  alignas(64) int32_t gradients[kRows][kMaxModelChip];

  for (int y = 0; y < size; y += kRows) {
    for (int r = 0; r < kRows; ++r) row_gradients(chip, size, y + r, gradients[r]);
    for (int v = 0; v < kDirections; v += kLanes) {
      const I32 a = load<I32>(kFirstNormal + v), b = load<I32>(kSecondNormal + v);
      int32_t* above = sums + y * stride + v;
      I32 row_sums[kRows] = {};
      for (int r = 0; r < kRows; ++r) store(above + (r + 1) * stride, I32{});
      for (int x = 0; x < size; ++x) {
        above += kDirections;
        I32 total = load<I32>(above);
        for (int r = 0; r < kRows; ++r) {
          const I32 g = splat(gradients[r][x]);
          row_sums[r] += vmax(vmin(dot_pairs(g, a), dot_pairs(g, b)), I32{});
          total += row_sums[r];
          store(above + (r + 1) * stride, total);
        }
      }
    }
  }
  return {sums, size};
}

// The grid is centred on the top left corner of pixel (x, y).
void pool_cells(const OrientationSums& sums, const Cells& cells, int x, int y, float* out) {
  const int reach = ((cells.count - 1) * cells.step + cells.width) / 2;
  const int stride = (sums.size + 1) * kDirections;
  const auto edge = [size = sums.size](int at) { return std::clamp(at, 0, size); };
  int left[32], right[32];
  for (int i = 0; i < cells.count; ++i) {
    left[i] = edge(x - reach + i * cells.step) * kDirections;
    right[i] = edge(x - reach + i * cells.step + cells.width) * kDirections;
  }

  F32 total{};
  float* to = out;
  for (int j = 0; j < cells.count; ++j) {
    const int32_t* top = sums.data + edge(y - reach + j * cells.step) * stride;
    const int32_t* bottom = sums.data + edge(y - reach + j * cells.step + cells.width) * stride;
    for (int i = 0; i < cells.count; ++i) {
      for (int v = 0; v < kDirections; v += kLanes, to += kLanes) {
        const F32 cell =
            convert<F32>(load<I32>(bottom + right[i] + v) - load<I32>(bottom + left[i] + v) -
                         load<I32>(top + right[i] + v) + load<I32>(top + left[i] + v));
        total += cell;
        store(to, cell);
      }
    }
  }

  const int length = cells.length();
  const float scale =
      1 / (sum_lanes<float>(total) / length + kFlatFloor * cells.width * cells.width);
  for (int i = 0; i < length; i += kLanes) store(out + i, vsqrt(load<F32>(out + i) * scale));
}
