#pragma once

#include <hayate/cuda.hpp>
#include <string>
#include <vector>

namespace doctor {

/// What Hayate has found on a machine.
struct Findings {
  hayate::DeviceInfo cpu;
  hayate::CudaStatus cuda;
  std::vector<hayate::CudaLibrary> libraries;
};

/// Takes each GPU into use, since only that shows whether this build's kernels load on it.
Findings examine();

bool can_use_gpu(const Findings& findings);

/// A line for each finding, with the cause and the remedy of each problem, and a verdict.
std::string to_string(const Findings& findings);

}  // namespace doctor
