#include "apps/clustalw/kernel/selection.hpp"

namespace p2hp::clustalw {

// One per compilation of row_scan.cpp. The tests below match the flags in CMakeLists.txt.
namespace baseline {
extern const Kernel kernel;
}
namespace sse4 {
extern const Kernel kernel;
}
namespace avx2 {
extern const Kernel kernel;
}
namespace avx512 {
extern const Kernel kernel;
}

std::vector<Kernel> supported_kernels() {
  std::vector<Kernel> kernels{baseline::kernel};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return kernels;
  kernels.push_back(sse4::kernel);
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma")) {
    return kernels;
  }
  kernels.push_back(avx2::kernel);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    kernels.push_back(avx512::kernel);
  }
#endif
  return kernels;
}

Kernel fastest_kernel() {
  return supported_kernels().back();
}

}  // namespace p2hp::clustalw
