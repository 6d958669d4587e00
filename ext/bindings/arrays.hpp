// NumPy arrays as arguments and results.
//
// pybind11 makes an empty array before it reads each argument, and two vectors for each result.
// That takes as long as describing a small patch, so these forms do without them.
#pragma once

#include <pybind11/numpy.h>

namespace landsure {

namespace py = pybind11;

// A contiguous, aligned array of exactly this type, for inputs such as points. Never for images.
constexpr int kNumpyAligned = 0x100;
template <class T>
using Array = py::array_t<T, py::array::c_style | kNumpyAligned>;

template <class T>
Array<T> new_array(const py::ssize_t* shape, py::ssize_t axes) {
  auto& numpy = py::detail::npy_api::get();
  PyObject* const array = numpy.PyArray_NewFromDescr_(
      numpy.PyArray_Type_, py::dtype::of<T>().release().ptr(), static_cast<int>(axes),
      reinterpret_cast<const Py_intptr_t*>(shape), nullptr, nullptr, 0, nullptr);
  if (!array) throw py::error_already_set();
  return py::reinterpret_steal<Array<T>>(array);
}

template <class A>
struct ArrayCaster {
  PYBIND11_TYPE_CASTER(A, py::detail::handle_type_name<A>::name);

  ArrayCaster() : value(py::reinterpret_steal<A>(py::handle())) {}

  bool load(py::handle source, bool convert) {
    constexpr bool kAnyArray = std::is_same_v<A, py::array>;
    if ((kAnyArray || !convert) && !A::check_(source)) return false;
    value = kAnyArray ? py::reinterpret_borrow<A>(source) : A::ensure(source);
    return bool(value);
  }

  static py::handle cast(py::handle array, py::return_value_policy, py::handle) {
    return array.inc_ref();
  }
};

}  // namespace landsure

namespace pybind11::detail {
template <>
struct pyobject_caster<array> : landsure::ArrayCaster<array> {};
template <class T>
struct pyobject_caster<landsure::Array<T>> : landsure::ArrayCaster<landsure::Array<T>> {};
}  // namespace pybind11::detail
