// The standard headers and small utilities that all native code shares.
//
// Kernels include nothing themselves. Whatever they need is included here, before a target pragma
// takes effect, so that no shared inline function is ever compiled with AVX2 instructions.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#if defined(__GNUC__) && defined(__x86_64__)
#define LANDSURE_X86 1
#include <immintrin.h>
#endif

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>  // its macros do nothing in an ordinary build
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace landsure {

// The caller's mistake. Python sees it as landsure.InputError.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

inline void require(bool condition, const char* message) {
  if (!condition) throw InputError(message);
}

constexpr double kPi = 3.14159265358979323846;

template <class T>
constexpr T round_up(T value, T multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// `value` limited to [low, high], with NaN taken as `low`: safe to convert to an integer.
inline double bounded(double value, double low, double high) {
  return value > low ? (value < high ? value : high) : low;
}

// Working memory that only grows. Kernels keep one per thread, so a call allocates nothing.
template <class T>
class Scratch {
 public:
  // Room for `count` values, aligned to a cache line. Earlier contents may be lost.
  T* get(size_t count) {
    const size_t padded = count + kLine / sizeof(T);
    if (storage_.size() < padded) storage_.assign(padded, T{});
    const auto address = reinterpret_cast<uintptr_t>(storage_.data());
    T* const start = storage_.data() + (round_up<uintptr_t>(address, kLine) - address) / sizeof(T);
    // Otherwise AddressSanitizer would miss any overrun that an earlier, larger call made room for.
    ASAN_POISON_MEMORY_REGION(storage_.data(), storage_.size() * sizeof(T));
    ASAN_UNPOISON_MEMORY_REGION(start, count * sizeof(T));
    return start;
  }

 private:
  static constexpr size_t kLine = 64;
  std::vector<T> storage_;
};

}  // namespace landsure
