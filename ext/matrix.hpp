// A layer's weights, packed in the order that kernels/dense.inl reads them.
#pragma once

#include <variant>

#include "common.hpp"

namespace landsure {

// Entry (r, c) is scale[r] * weight(r, c), with weights of float, int16 or int8. Both forms of
// storage are padded with zeros, and a product reads them front to back.
class Matrix {
 public:
  static constexpr int kRows = 8, kColumns = 2 * kRows;

  // Float and int16 weights lie in tiles of kRows x kColumns.
  template <class T>
  struct alignas(64) Tile {
    T at[kRows][kColumns];
  };
  template <class T>
  using Tiles = std::vector<Tile<T>>;

  // Int8 weights lie in panels of up to kPanelStrips strips, each of 2 * kRows rows. A panel lists
  // its strips for the first two columns, then for the next two, and so on. One word holds two
  // rows of a column, as 256 * weight(kRows + r, c) + 128 + weight(r, c).
  static constexpr int kPanelStrips = 6;
  struct alignas(32) Strip {
    int16_t at[kRows][2];
  };
  using Strips = std::vector<Strip>;

  // `weights` is (rows, columns) in row order, and `row_scale` is (rows,).
  template <class T>
  Matrix(const T* weights, const float* row_scale, int rows, int columns)
      : rows(rows), columns(columns), scale(row_scale, row_scale + rows) {
    scale.resize(strips() * 2 * kRows);
    pack(weights);
  }

  int padded_rows() const { return round_up(rows, kRows); }
  int padded_columns() const { return round_up(columns, kColumns); }
  int strips() const { return round_up(rows, 2 * kRows) / (2 * kRows); }

  // The strips in the panel that starts with strip `first`.
  int panel_strips(int first) const { return std::min(kPanelStrips, strips() - first); }

  int rows, columns;
  std::vector<float> scale;
  std::variant<Tiles<float>, Tiles<int16_t>, Strips> packed;
  float input_limit = 32000;  // with int8 weights, no sum over inputs this large overflows an int32

 private:
  template <class T>
  void pack(const T* weights) {
    const size_t across = padded_columns() / kColumns;
    Tiles<T>& tiles = packed.emplace<Tiles<T>>(padded_rows() / kRows * across);
    for (int r = 0; r < rows; ++r) {
      for (int c = 0; c < columns; ++c) {
        tiles[r / kRows * across + c / kColumns].at[r % kRows][c % kColumns] = *weights++;
      }
    }
  }

  void pack(const int8_t* weights) {
    const size_t pairs = padded_columns() / 2;
    Strip zeros;
    for (auto& row : zeros.at) row[0] = row[1] = 128;
    Strips& all = packed.emplace<Strips>(strips() * pairs, zeros);
    for (int r = 0; r < rows; ++r, weights += columns) {
      const int strip = r / (2 * kRows), first = strip - strip % kPanelStrips;
      const int step = panel_strips(first), unit = r / kRows % 2 ? 256 : 1;
      Strip* const start = &all[first * pairs + strip - first];
      int64_t row_sum = 0;
      for (int c = 0; c < columns; ++c) {
        start[c / 2 * step].at[r % kRows][c % 2] += unit * weights[c];
        row_sum += std::abs(weights[c]);
      }
      input_limit = std::min(input_limit, static_cast<float>(std::floor(2e9 / (row_sum + 1))));
    }
  }
};

}  // namespace landsure
