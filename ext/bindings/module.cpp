// The private extension landsure._core. Its stub is src/landsure/_core.pyi.
#include <cstdlib>

#include "bindings.hpp"

namespace py = pybind11;
using namespace landsure;

void landsure::set_input_error(const InputError& error) {
  py::set_error(py::module_::import("landsure.errors").attr("InputError"), error.what());
}

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      set_input_error(error);
    }
  });

  module.def("isa", [] { return kernels().name; });
  module.def("select_isa", &select_kernels);
  module.def("available_isas", [] {
    std::vector<std::string> names;
    for (const Kernels* table : available_kernels()) names.emplace_back(table->name);
    return names;
  });
  const char* forced = std::getenv("LANDSURE_ISA");
  if (forced && *forced) select_kernels(forced);

  bind_capi(module);
  bind_compat(module);
  bind_descriptors(module);
  bind_images(module);
  bind_models(module);
}
