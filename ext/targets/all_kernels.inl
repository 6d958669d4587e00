// Every kernel and the table that lists them, for the target that includes this file.

// clang-format off
#include "simd.hpp"
#include "kernels/grey.inl"
#include "kernels/warp.inl"
#include "kernels/cells.inl"
#include "kernels/dense.inl"
#include "kernels/histograms.inl"
#include "kernels/hog.inl"
#include "kernels/lbp.inl"
#include "kernels/sift.inl"
#include "kernels/describe.inl"
#include "kernels/confidence.inl"
#include "kernels/values.inl"
#include "kernels/image_hog.inl"
#include "kernels/image_lbp.inl"
#include "kernels/colour.inl"
// clang-format on

extern const Kernels table;
const Kernels table = {
    kName,  //
    read_grey,
    warp,
    warp_again,
    sum_orientations,
    pool_cells,
    multiply,
    exponentiate,
    describe,
    {gaussian_confidence<float>, gaussian_confidence<double>},
    histogram_cells,
    {normalise_blocks<float>, normalise_blocks<double>},
    local_binary_pattern,
    warp_colour,
};
