// The parameters of the paper's descriptors: a grid of cells over a square patch.
#pragma once

#include "image.hpp"

namespace landsure {

enum class BlockNorm { kL1, kL1Sqrt, kL2, kL2Hys };

constexpr int kMaxOrientations = 360;

inline void validate_orientations(int orientations) {
  require(orientations >= 1 && orientations <= kMaxOrientations,
          "orientations must be from 1 to 360");
}

// The points at which a local binary pattern samples the image.
struct Circle {
  static constexpr int kMaxNeighbors = 128;

  double radius;
  int neighbors;

  // Neighbour i, counter-clockwise from the right. Five decimals, as in scikit-image, put the
  // points on the axes exactly on pixels.
  Point offset(int i) const {
    const double angle = 2 * kPi * i / neighbors;
    return {std::rint(radius * std::cos(angle) * 1e5) / 1e5,
            std::rint(-radius * std::sin(angle) * 1e5) / 1e5};
  }

  // No pixel is read that lies further from the centre, along either axis.
  int reach() const { return static_cast<int>(std::ceil(radius)); }

  void validate() const {
    require(radius > 0 && radius <= 256, "the radius must be above 0 and at most 256");
    require(neighbors >= 1 && neighbors <= kMaxNeighbors,
            "the number of neighbors must be from 1 to 128");
  }
};

struct Grid {
  enum Kind { kHog, kLbp, kSift };
  static constexpr int kMaxSize = 1024, kMaxCells = 64, kSiftLength = 128;

  Kind kind;
  int size, cells;
  int orientations;  // HOG only
  double radius;     // LBP only
  int neighbors;     // LBP only

  int cell_size() const { return size / cells; }
  Circle circle() const { return {radius, neighbors}; }

  // Values for each cell, and for each centre.
  int bins() const {
    return kind == kHog ? orientations : kind == kLbp ? neighbors + 2 : kSiftLength;
  }
  int length() const { return cells * cells * bins(); }

  // Roughly, the time that one centre takes.
  double nanoseconds() const {
    if (kind != kSift) return 300 + size * size * (0.5 + bins() / 20.0);
    const double side = size + 6.5 * cell_size();
    return 1.5 * side * side + 50 * cells * cells;
  }

  // The patch around any centre. Far outside an image, all patches look alike.
  Rect patch(Point centre) const {
    const auto first = [this](double at) {
      constexpr double kFar = 4.0 * kMaxImageSide;
      return static_cast<int>(std::floor(bounded(at, -kFar, kFar) + 0.5)) - size / 2;
    };
    return {first(centre.x), first(centre.y), size, size};
  }

  // Every other member, and every kernel, relies on this.
  void validate() const {
    require(kind == kHog || kind == kLbp || kind == kSift, "there is no such descriptor");
    require(size >= 1 && size <= kMaxSize, "size must be from 1 to 1024");
    require(cells >= 1 && cells <= kMaxCells, "cells counts one side, and must be from 1 to 64");
    if (size % cells != 0) {
      throw InputError("cells counts one side and must divide size, but " + std::to_string(cells) +
                       " does not divide " + std::to_string(size));
    }
    if (kind == kHog) validate_orientations(orientations);
    if (kind == kLbp) circle().validate();
  }
};

}  // namespace landsure
