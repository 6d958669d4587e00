// What the binding files share: views of NumPy arrays, and loops that run without the GIL.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>

#include "arrays.hpp"
#include "gil.hpp"
#include "kernels.hpp"
#include "parallel.hpp"

namespace landsure {

// Sets landsure.InputError as Python's current exception.
void set_input_error(const InputError& error);

// A view of the array's own pixels. The one place that checks an image's shape and dtype.
Image view_of(const py::array& array, bool bgr);
std::vector<Image> views_of(const std::vector<py::array>& arrays, bool bgr);

inline void require_shape(const py::array& array, std::initializer_list<size_t> shape,
                          const char* message) {
  require(size_t(array.ndim()) == shape.size() &&
              std::equal(shape.begin(), shape.end(), array.shape(),
                         [](size_t wanted, py::ssize_t found) { return wanted == size_t(found); }),
          message);
}

// parallel_for with the GIL released. Ctrl-C stops it within a tenth of a second and a few items.
template <class Work>
void run_released(size_t count, int threads, const Work& work) {
  require(threads >= 1, "threads must be at least 1");
  struct Interrupted {};
  using Clock = std::chrono::steady_clock;
  try {
    WithoutGil released;
    if (count == 1) return work(0);
    parallel_for(count, threads, work, [&released, checked = Clock::now()]() mutable {
      if (Clock::now() - checked < std::chrono::milliseconds(100)) return;
      if (released.interrupted()) throw Interrupted{};
      checked = Clock::now();
    });
  } catch (...) {
    if (PyErr_Occurred()) throw py::error_already_set();  // Ctrl-C goes before a worker's error
    throw;
  }
}

// A loop's item should take about this long: far longer than handing it out, yet soon over.
constexpr double kItemNanoseconds = 30e3;

// How many of `threads` repay their start, which costs about 50 microseconds each.
inline int threads_for(double nanoseconds, int threads) {
  return static_cast<int>(std::min<double>(threads, 1 + nanoseconds / 200e3));
}

void bind_capi(py::module_& module);
void bind_compat(py::module_& module);
void bind_descriptors(py::module_& module);
void bind_images(py::module_& module);
void bind_models(py::module_& module);

}  // namespace landsure
