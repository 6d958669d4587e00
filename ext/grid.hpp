// The parameters of the paper's descriptors: a grid of cells over a square patch.
#pragma once

#include "common.hpp"

namespace landsure {

struct Grid {
  enum Kind { kHog, kLbp, kSift };

  Kind kind;
  int size, cells;
  int orientations;  // HOG only
  double radius;     // LBP only
  int neighbors;     // LBP only

  // Values for each centre.
  int length() const {
    return cells * cells * (kind == kHog ? orientations : kind == kLbp ? neighbors + 2 : 128);
  }

  void validate() const {
    require(size >= 1 && size <= 1024, "size must be from 1 to 1024");
    require(cells >= 1 && cells <= 64 && size % cells == 0, "cells must divide size");
  }
};

}  // namespace landsure
