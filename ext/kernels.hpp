// The table of kernels. Each is written once in kernels/, and compiled for each target in targets/.
//
// Kernels need no Python, may run on any thread at once, and throw InputError for bad pixels.
#pragma once

#include "cells.hpp"
#include "compat.hpp"
#include "grid.hpp"
#include "image.hpp"
#include "matrix.hpp"

namespace landsure {

template <class T>
using ConfidenceKernel = void (*)(const T* predicted, const T* truth, const T* sigma,
                                  bool one_sigma, size_t count, T* out);

template <class T>
using BlockKernel = void (*)(const float* cells, const HogBlocks& blocks, T* out);

struct Kernels {
  const char* name;

  // Any rectangle of the image as 8-bit grey. Outside the image, edge pixels repeat.
  void (*read_grey)(const Image& image, Rect rect, uint8_t* out, ptrdiff_t out_stride);

  // Fills a contiguous grey chip, whose pixel p shows the image at `to_image(p)`.
  void (*warp)(const Image& image, const Affine& to_image, int height, int width, uint8_t* out);
  // The same for the image of this thread's last warp, whose reduced copies it may use.
  void (*warp_again)(const Image& image, const Affine& to_image, int height, int width,
                     uint8_t* out);

  // The orientation sums of a contiguous square chip, valid until this thread's next call.
  OrientationSums (*sum_orientations)(const uint8_t* chip, int size);
  void (*pool_cells)(const OrientationSums& sums, const Cells& cells, int x, int y, float* out);

  // out = matrix * input. Both are padded to a multiple of kColumns, the input with zeros.
  void (*multiply)(const Matrix& matrix, const float* input, float* out);
  void (*exponentiate)(float* values, int padded_count);

  // Writes grid.length() values for each of `count` centres.
  void (*describe)(const Image& image, const Grid& grid, const Point* centers, size_t count,
                   float* out);
  std::tuple<ConfidenceKernel<float>, ConfidenceKernel<double>> gaussian_confidence;

  // Bands of a whole image: `rows` rows of cells or of pixels from row `first`, and a row of
  // blocks.
  void (*histogram_cells)(const std::vector<Image>& channels, const HogCells& cells, int first,
                          int rows, float* out);
  std::tuple<BlockKernel<float>, BlockKernel<double>> normalise_blocks;
  void (*local_binary_pattern)(const Image& image, const Circle& circle, LbpMethod method,
                               int first, int rows, double* out);

  // As warp, but to three interleaved channels, and black outside the image.
  void (*warp_colour)(const Image& image, const Affine& to_image, int height, int width,
                      uint8_t* out);
};

// The table in use: the best that this processor runs, unless select_kernels chose another.
const Kernels& kernels();

// The tables that this processor runs, best last.
std::vector<const Kernels*> available_kernels();
void select_kernels(const std::string& name);

}  // namespace landsure
