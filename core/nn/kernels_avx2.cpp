#ifdef __AVX2__

#include "nn/kernel_bodies.hpp"

namespace hlorank {

extern const Kernels kAvx2Kernels;
constinit const Kernels kAvx2Kernels = kernels_named("AVX2");

}  // namespace hlorank

#endif
