#include "kernels.hpp"

#include <atomic>

namespace landsure {

namespace scalar {
extern const Kernels table;
}
namespace baseline {
extern const Kernels table;
}
namespace avx2 {
extern const Kernels table;
}

std::vector<const Kernels*> available_kernels() {
  std::vector<const Kernels*> tables{&scalar::table};
#ifdef __GNUC__
  tables.push_back(&baseline::table);
#endif
#ifdef LANDSURE_X86
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tables.push_back(&avx2::table);
  }
#endif
  return tables;
}

static std::atomic<const Kernels*> selected{available_kernels().back()};

const Kernels& kernels() { return *selected.load(std::memory_order_relaxed); }

void select_kernels(const std::string& name) {
  std::string names;
  for (const Kernels* table : available_kernels()) {
    if (name == table->name) return selected.store(table);
    names += std::string(names.empty() ? "" : ", ") + table->name;
  }
  throw InputError("LANDSURE_ISA is '" + name + "', but this processor runs only: " + names);
}

}  // namespace landsure
