// The options of HOG and LBP over a whole image, as landsure.compat offers them.
//
// These kernels take pixel values as they are, without scaling or rounding to 8 bits.
#pragma once

#include "grid.hpp"

namespace landsure {

// The cells start at the top left corner. Pixels that fill no whole cell do not vote.
struct HogCells {
  int height, width;  // of one cell
  int orientations;
  bool square_root;  // of each pixel, before anything else
};

// One row of blocks, each a step of one cell from the last.
struct HogBlocks {
  int height, width;  // of one block, in cells
  int count;
  int orientations;
  BlockNorm norm;

  int length() const { return height * width * orientations; }
};

enum class LbpMethod { kDefault, kRotated, kUniform, kOrientedUniform, kVariance };

}  // namespace landsure
