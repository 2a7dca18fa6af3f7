#pragma once

#include <vector>

#include "apps/clustalw/kernel/row_scan.hpp"

namespace p2hp::clustalw {

/// The kernels that this CPU can run, slowest first. Never empty; all give the same results.
std::vector<Kernel> supported_kernels();

Kernel fastest_kernel();

}  // namespace p2hp::clustalw
