// The kernels for AVX2 with FMA. The target is set by pragma, after the shared headers: with a
// compiler flag, the linker could hand an AVX2 copy of a shared inline function to an older CPU.
#include "kernels.hpp"

#ifdef LANDSURE_X86
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#define LANDSURE_VECTOR_BYTES 32
namespace landsure::avx2 {
constexpr char kName[] = "avx2";
#include "all_kernels.inl"
}  // namespace landsure::avx2

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif
