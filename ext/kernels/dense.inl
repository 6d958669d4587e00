// The product of a matrix and a vector, and the exponential: all that the model's layers need.
//
// One face reads each weight once, so the speed is set by the bytes of a weight. Float and int16
// weights are summed in float. With int8 weights the input is first rounded to 16 bits, relative to
// its largest entry, and the sums are exact integers.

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

inline I32 accumulate(I32 sum, const int8_t* weights, const int16_t* input) {
  for (int i = 0; i < Matrix::kColumns; i += kLanesOf<int16_t>) {
#if LANDSURE_VECTOR_BYTES
    sum += dot_pairs(I32(load_widened<int16_t>(weights + i)), load<I32>(input + i));
#else
    sum += weights[i] * input[i];
#endif
  }
  return sum;
}

template <class Sum, class Weight, class Input>
void multiply_tiles(const Matrix& matrix, const Matrix::Tile<Weight>* tile, const Input* input,
                    float input_scale, float* out) {
  const int rows = matrix.padded_rows(), columns = matrix.padded_columns();
  for (int row = 0; row < rows; row += Matrix::kRows) {
    Vec<Sum> sums[Matrix::kRows] = {};
    for (int column = 0; column < columns; column += Matrix::kColumns, ++tile) {
      for (int r = 0; r < Matrix::kRows; ++r) {
        sums[r] = accumulate(sums[r], tile->at[r], input + column);
      }
    }
    for (int r = 0; r < Matrix::kRows; ++r) {
      out[row + r] = sum_lanes<Sum>(sums[r]) * input_scale * matrix.scale[row + r];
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

void multiply(const Matrix& matrix, const float* input, float* out) {
  if (const auto* floats = std::get_if<Matrix::Tiles<float>>(&matrix.tiles)) {
    multiply_tiles<float>(matrix, floats->data(), input, 1, out);
  } else if (const auto* words = std::get_if<Matrix::Tiles<int16_t>>(&matrix.tiles)) {
    multiply_tiles<float>(matrix, words->data(), input, 1, out);
  } else {
    static thread_local Scratch<int16_t> scratch;
    int16_t* rounded = scratch.get(matrix.padded_columns());
    const float unit = quantise(input, matrix.padded_columns(), matrix.input_limit, rounded);
    const auto& bytes = std::get<Matrix::Tiles<int8_t>>(matrix.tiles);
    multiply_tiles<int32_t>(matrix, bytes.data(), rounded, unit, out);
  }
}

void exponentiate(float* values, int padded_count) {
  for (int i = 0; i < padded_count; i += kLanes) store(values + i, vexp(load<F32>(values + i)));
}
