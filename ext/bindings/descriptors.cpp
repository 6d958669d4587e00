// The grid descriptors and the Gaussian confidence.
#include "arguments.hpp"
#include "bindings.hpp"

namespace landsure {
namespace {

// The arguments of make_grid. They are never converted, which would cut fractions off.
using GridParameters = std::tuple<int, int, int, int, std::variant<double, int>, int>;

Grid grid_of(const GridParameters& parameters) {
  const auto& [kind, size, cells, orientations, radius, neighbors] = parameters;
  return make_grid(kind, size, cells, orientations,
                   std::visit([](double value) { return value; }, radius), neighbors);
}

// Describes `count` centres in each image.
void describe_all(const Image* images, size_t image_count, const Grid& grid,
                  const Array<double>& centers, size_t count, float* out, int threads) {
  const Point* points = finite_centers(centers.data(), image_count * count);
  const double cost = grid.nanoseconds();
  const size_t run = static_cast<size_t>(kItemNanoseconds / cost) + 1;
  const size_t runs = (count + run - 1) / run;
  run_released(image_count * runs, threads_for(cost * count * image_count, threads), [&](size_t i) {
    const size_t image = i / runs, skipped = i % runs * run, first = image * count + skipped;
    kernels().describe(images[image], grid, points + first, std::min(run, count - skipped),
                       out + first * grid.length());
  });
}

Array<float> describe(const py::array& array, bool bgr, const GridParameters& parameters,
                      const Array<double>& centers, int threads) {
  const Grid grid = grid_of(parameters);
  const Image image = view_of(array, bgr);
  require(centers.ndim() == 2 && centers.shape(1) == 2, "centers must have shape (n, 2)");
  const py::ssize_t shape[] = {centers.shape(0), grid.length()};
  Array<float> out = new_array<float>(shape, 2);
  describe_all(&image, 1, grid, centers, shape[0], out.mutable_data(), threads);
  return out;
}

void describe_batch(const std::vector<py::array>& arrays, bool bgr,
                    const GridParameters& parameters, const Array<double>& centers,
                    Array<float>& out, int threads) {
  const Grid grid = grid_of(parameters);
  const std::vector<Image> images = views_of(arrays, bgr);
  const size_t count = centers.ndim() == 3 ? centers.shape(1) : 0;
  require_shape(centers, {images.size(), count, 2}, "centers must have shape (images, k, 2)");
  require_shape(out, {images.size(), count, size_t(grid.length())}, "each centre needs one row");
  describe_all(images.data(), images.size(), grid, centers, count, out.mutable_data(), threads);
}

// The result has the shape of the points, without their last axis.
template <class T>
Array<T> gaussian_confidence(const Array<T>& predicted, const Array<T>& truth,
                             const Array<T>& sigma, int threads) {
  const py::ssize_t axes = predicted.ndim() - 1;
  require(axes >= 0 && predicted.shape(axes) == 2 && truth.size() == predicted.size(),
          "predicted and truth must have the same shape (..., 2)");
  Array<T> confidence = new_array<T>(predicted.shape(), axes);
  const size_t count = confidence.size();
  const bool one_sigma = sigma.size() == 1;
  require(one_sigma || size_t(sigma.size()) == count, "each point needs one sigma");
  const T *p = predicted.data(), *t = truth.data(), *s = sigma.data();
  validate_sigmas(s, sigma.size());

  const auto kernel = std::get<ConfidenceKernel<T>>(kernels().gaussian_confidence);
  T* out = confidence.mutable_data();
  constexpr size_t kRun = 1 << 15;
  run_released((count + kRun - 1) / kRun, threads_for(1.0 * count, threads), [&](size_t i) {
    const size_t first = i * kRun;
    kernel(p + 2 * first, t + 2 * first, one_sigma ? s : s + first, one_sigma,
           std::min(count - first, size_t{kRun}), out + first);
  });
  return confidence;
}

}  // namespace

void bind_descriptors(py::module_& module) {
  module.def("grid_length",
             [](const GridParameters& parameters) { return grid_of(parameters).length(); });
  module.def("describe", &describe, py::arg(), py::arg(), py::arg().noconvert(), py::arg(),
             py::arg());
  module.def("describe_batch", &describe_batch, py::arg("images"), py::arg("bgr"), py::arg("grid"),
             py::arg("centers"), py::arg("out").noconvert(), py::arg("threads"));
  module.def("gaussian_confidence64", &gaussian_confidence<double>);
  module.def("gaussian_confidence32", &gaussian_confidence<float>);
}

}  // namespace landsure
