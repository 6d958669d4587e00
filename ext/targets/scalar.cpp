// The kernels with one lane to a vector, for any compiler.
#include "kernels.hpp"

#define LANDSURE_VECTOR_BYTES 0
namespace landsure::scalar {
constexpr char kName[] = "scalar";
#include "all_kernels.inl"
}  // namespace landsure::scalar
