// The product of a matrix and a vector, and the exponential: all that the model's layers need.
//
// One face reads each weight once, so the speed is set by the bytes of a weight. Float and int16
// weights are summed in float. With int8 weights the input is first rounded to 16 bits, relative to
// its largest entry, and the sums are exact integers. Pairs of columns whose inputs are both zero,
// as most are after a ReLU, are not read at all.

// Adds the products of one row of a tile to the lanes of `sum`.
template <class Weight>
inline F32 accumulate(F32 sum, const Weight* weights, const float* input) {
  for (int i = 0; i < Matrix::kColumns; i += kLanes) {
    if constexpr (std::is_same_v<Weight, float>) {
      sum += load<F32>(weights + i) * load<F32>(input + i);
    } else {
      sum += convert<F32>(load_widened<int32_t>(weights + i)) * load<F32>(input + i);
    }
  }
  return sum;
}

template <class Weight>
void multiply_tiles(const Matrix& matrix, const Matrix::Tile<Weight>* tile, const float* input,
                    float* out) {
  const int rows = matrix.padded_rows(), columns = matrix.padded_columns();
  for (int row = 0; row < rows; row += Matrix::kRows) {
    F32 sums[Matrix::kRows] = {};
    for (int column = 0; column < columns; column += Matrix::kColumns, ++tile) {
      for (int r = 0; r < Matrix::kRows; ++r) {
        sums[r] = accumulate(sums[r], tile->at[r], input + column);
      }
    }
    for (int r = 0; r < Matrix::kRows; ++r) {
      out[row + r] = sum_lanes<float>(sums[r]) * matrix.scale[row + r];
    }
  }
}

// Rounds the input to integers of at most `limit`. Returns the value of one unit, which is not
// finite if some input is not.
inline float quantise(const float* input, int count, float limit, int16_t* out) {
  int32_t largest_bits = 0;  // as integers, magnitudes keep their order and NaN is the largest
  for (int i = 0; i < count; ++i) {
    largest_bits = std::max(largest_bits, bit_cast<int32_t>(input[i]) & 0x7fffffff);
  }
  const float largest = bit_cast<float>(largest_bits);
  const float factor = limit / std::max(largest, 1e-20f);
  for (int i = 0; i < count; ++i) {
    out[i] = static_cast<int16_t>(bit_cast<int32_t>(input[i] * factor + kRoundingShift));
  }
  return largest / limit;
}

// The rounded input, as the pairs of columns that are not both zero.
struct SparseInput {
  const int16_t* values;
  const int32_t* pairs;
  int count;
  uint32_t total;  // of all values
  float unit;
};

inline SparseInput sparse_input(const Matrix& matrix, const float* input) {
  static thread_local Scratch<int16_t> value_scratch;
  static thread_local Scratch<int32_t> pair_scratch;
  const int columns = matrix.padded_columns();
  int16_t* const values = value_scratch.get(columns);
  int32_t* const pairs = pair_scratch.get(columns / 2);
  const float unit = quantise(input, columns, matrix.input_limit, values);
  uint32_t total = 0;
  for (int c = 0; c < columns; ++c) total += values[c];
  int count = 0;
  for (int pair = 0; pair < columns / 2; ++pair) {
    pairs[count] = pair;
    count += load<int32_t>(values + 2 * pair) != 0;
  }
  return {values, pairs, count, total, unit};
}

// One panel of `Strips` strips. A word is 256 * high + 128 + low, so the sums of the low rows
// follow from those of the whole words and of the high rows, and no byte needs widening. The words'
// sums may wrap around, which cancels.
template <int Strips>
void multiply_panel(const Matrix::Strip* panel, const SparseInput& input, const float* scale,
                    float* out) {
  for (int r = 0; r < Matrix::kRows; r += kLanes) {
    U32 words[Strips] = {}, highs[Strips] = {};
    for (int i = 0; i < input.count; ++i) {
      const ptrdiff_t pair = input.pairs[i];
      const I32 x = splat(load<int32_t>(input.values + 2 * pair));
      for (int s = 0; s < Strips; ++s) {
        const I32 weights = load<I32>(panel[pair * Strips + s].at[r]);
        words[s] += U32(dot_pairs(weights, x));
        highs[s] += U32(dot_pairs(high_bytes(weights), x));
      }
    }
    const auto write = [&](int row, U32 sums) {
      store(out + row, convert<F32>(bit_cast<I32>(sums)) * input.unit * load<F32>(scale + row));
    };
    for (int s = 0; s < Strips; ++s) {
      write(2 * s * Matrix::kRows + r, words[s] - 256 * highs[s] - 128 * input.total);
      write((2 * s + 1) * Matrix::kRows + r, highs[s]);
    }
  }
}

void multiply(const Matrix& matrix, const float* input, float* out) {
  if (const auto* floats = std::get_if<Matrix::Tiles<float>>(&matrix.packed)) {
    return multiply_tiles(matrix, floats->data(), input, out);
  }
  if (const auto* words = std::get_if<Matrix::Tiles<int16_t>>(&matrix.packed)) {
    return multiply_tiles(matrix, words->data(), input, out);
  }
  constexpr decltype(&multiply_panel<1>) kPanels[Matrix::kPanelStrips] = {
      multiply_panel<1>, multiply_panel<2>, multiply_panel<3>,
      multiply_panel<4>, multiply_panel<5>, multiply_panel<6>};
  const Matrix::Strip* const strips = std::get<Matrix::Strips>(matrix.packed).data();
  const SparseInput sparse = sparse_input(matrix, input);
  for (int first = 0; first < matrix.strips(); first += Matrix::kPanelStrips) {
    const int row = first * 2 * Matrix::kRows;
    kPanels[matrix.panel_strips(first) - 1](strips + size_t(first) * matrix.padded_columns() / 2,
                                            sparse, &matrix.scale[row], out + row);
  }
}

void exponentiate(float* values, int padded_count) {
  for (int i = 0; i < padded_count; i += kLanes) store(values + i, vexp(load<F32>(values + i)));
}
