// The kernels for the 16-byte vectors that every 64-bit processor has: SSE2 or NEON.
#include "kernels.hpp"

#ifdef __GNUC__
#define LANDSURE_VECTOR_BYTES 16
namespace landsure::baseline {
constexpr char kName[] = "baseline";
#include "all_kernels.inl"
}  // namespace landsure::baseline
#endif
