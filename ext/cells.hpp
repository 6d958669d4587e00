// The types of the pooled orientation descriptor. kernels/cells.inl has its maths.
#pragma once

#include "common.hpp"

namespace landsure {

constexpr int kDirections = 8;
constexpr int kMaxModelChip = 512;  // keeps every sum inside an int32

// Entry (y, x, d) is the gradient strength in direction d, summed above row y and left of column x.
struct OrientationSums {
  const int32_t* data;  // (size + 1, size + 1, kDirections)
  int size;
};

// `count` x `count` square cells of side `width`, `step` pixels apart.
struct Cells {
  int count, step, width;

  int length() const { return count * count * kDirections; }

  void validate() const {
    require(count >= 1 && count <= 32, "a cell grid must have 1 to 32 cells a side");
    require(std::min(step, width) >= 1 && std::max(step, width) <= kMaxModelChip,
            "a cell's step and width must be 1 to 512 pixels");
  }
};

}  // namespace landsure
