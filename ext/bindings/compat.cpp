// HOG and LBP of whole images, shared between threads in bands of rows.
#include "bindings.hpp"

namespace landsure {
namespace {

// Calls work(first, count) on bands of `band` rows, where one row takes about `nanoseconds`.
template <class Work>
void run_bands(int rows, int band, double nanoseconds, int threads, const Work& work) {
  run_released((rows + band - 1) / band, threads_for(rows * nanoseconds, threads), [&](size_t i) {
    const int first = static_cast<int>(i) * band;
    work(first, std::min(band, rows - first));
  });
}

// The result has shape (rows of cells, columns of cells, orientations).
Array<float> hog_cells(const std::vector<py::array>& planes, int height, int width,
                       int orientations, bool square_root, int threads) {
  const std::vector<Image> channels = views_of(planes, false);
  require(!channels.empty(), "the image must have a channel");
  const Image& image = channels[0];
  for (const Image& channel : channels) {
    require(channel.height == image.height && channel.width == image.width &&
                channel.type == image.type,
            "all channels must be alike");
  }
  validate_orientations(orientations);
  require(std::min(height, width) >= 1 && std::max(height, width) <= 1 << 16,
          "each of pixels_per_cell must be from 1 to 65536");
  const HogCells cells{height, width, orientations, square_root};
  const int rows = image.height / height, columns = image.width / width;
  Array<float> histograms({rows, columns, orientations});
  float* out = histograms.mutable_data();
  const double cost = 1.0 * height * image.width * channels.size();
  run_bands(rows, std::max(32 / height, 1), cost, threads, [&](int first, int count) {
    kernels().histogram_cells(channels, cells, first, count,
                              out + size_t(first) * columns * orientations);
  });
  return histograms;
}

// The result has shape (rows of blocks, columns of blocks, height, width, orientations).
template <class T>
Array<T> hog_blocks(const Array<float>& cells, int height, int width, int norm, int threads) {
  require(cells.ndim() == 3 && cells.size() > 0 && cells.shape(2) <= kMaxOrientations &&
              std::max(cells.shape(0), cells.shape(1)) <= kMaxImageSide,
          "cells must have shape (rows, columns, orientations)");
  require(height >= 1 && height <= cells.shape(0) && width >= 1 && width <= cells.shape(1) &&
              1.0 * height * width * cells.shape(2) <= 1 << 28,
          "a block must fit the cells, and hold at most 2^28 values");
  require(norm >= 0 && norm <= int(BlockNorm::kL2Hys), "there is no such block norm");
  const int rows = static_cast<int>(cells.shape(0)) - height + 1;
  const HogBlocks blocks{height, width, static_cast<int>(cells.shape(1)) - width + 1,
                         static_cast<int>(cells.shape(2)), BlockNorm(norm)};
  Array<T> normalised({rows, blocks.count, height, width, blocks.orientations});
  const auto kernel = std::get<BlockKernel<T>>(kernels().normalise_blocks);
  const size_t in_row = cells.size() / cells.shape(0), out_row = normalised.size() / rows;
  const float* in = cells.data();
  T* out = normalised.mutable_data();
  run_bands(rows, 4, 0.5 * out_row, threads, [&](int first, int count) {
    for (int y = first; y < first + count; ++y) kernel(in + y * in_row, blocks, out + y * out_row);
  });
  return normalised;
}

Array<double> local_binary_pattern(const py::array& plane, int neighbors, double radius,
                                   int method_index, int threads) {
  const Image image = view_of(plane, false);
  const Circle circle{radius, neighbors};
  circle.validate();
  require(method_index >= 0 && method_index <= int(LbpMethod::kVariance),
          "there is no such method");
  const auto method = LbpMethod(method_index);
  require(neighbors <= 31 || (method != LbpMethod::kDefault && method != LbpMethod::kRotated),
          "with the methods 'default' and 'ror', P must be at most 31: try 'uniform'");
  Array<double> codes({image.height, image.width});
  double* out = codes.mutable_data();
  const int band = std::max(64, 2 * circle.reach());
  run_bands(image.height, band, 0.25 * neighbors * image.width, threads, [&](int first, int count) {
    kernels().local_binary_pattern(image, circle, method, first, count,
                                   out + size_t(first) * image.width);
  });
  return codes;
}

}  // namespace

void bind_compat(py::module_& module) {
  module.def("hog_cells", &hog_cells);
  module.def("hog_blocks32", &hog_blocks<float>);
  module.def("hog_blocks64", &hog_blocks<double>);
  module.def("local_binary_pattern", &local_binary_pattern);
}

}  // namespace landsure
