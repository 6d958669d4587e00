// A layer's weights, packed in the order that kernels/dense.inl reads them.
#pragma once

#include <variant>

#include "common.hpp"

namespace landsure {

// Entry (r, c) is scale[r] * weight(r, c), with weights of float, int16 or int8. They are stored in
// tiles of kRows x kColumns, padded with zeros, so that a product reads memory front to back.
class Matrix {
 public:
  static constexpr int kRows = 8, kColumns = 16;

  template <class T>
  struct alignas(64) Tile {
    T at[kRows][kColumns];
  };
  template <class T>
  using Tiles = std::vector<Tile<T>>;

  // `weights` is (rows, columns) in row order, and `row_scale` is (rows,).
  template <class T>
  Matrix(const T* weights, const float* row_scale, int rows, int columns)
      : rows(rows), columns(columns), scale(row_scale, row_scale + rows) {
    const size_t across = padded_columns() / kColumns;
    Tiles<T> packed(padded_rows() / kRows * across);
    for (int r = 0; r < rows; ++r) {
      double row_sum = 0;
      for (int c = 0; c < columns; ++c, ++weights) {
        packed[r / kRows * across + c / kColumns].at[r % kRows][c % kColumns] = *weights;
        row_sum += std::abs(double(*weights));
      }
      input_limit = std::min(input_limit, static_cast<float>(std::floor(2e9 / (row_sum + 1))));
    }
    scale.resize(padded_rows());
    tiles = std::move(packed);
  }

  int padded_rows() const { return round_up(rows, kRows); }
  int padded_columns() const { return round_up(columns, kColumns); }

  int rows, columns;
  std::vector<float> scale;
  std::variant<Tiles<float>, Tiles<int16_t>, Tiles<int8_t>> tiles;
  float input_limit = 32000;  // with int8 weights, no sum over inputs this large overflows an int32
};

}  // namespace landsure
