// What `--device auto` chooses.
#pragma once

#include <hayate/cuda.hpp>
#include <string>

#include "estimate.hpp"

namespace trainer {

struct Choice {
  hayate::Device device{};
  std::string reason{};  ///< Empty on a machine with no sign of a GPU.
};

/// The device that should finish first, of those described. A tie goes to the CPU, then to the lowest index.
Choice fastest_device(const Work& work, const hayate::DeviceInfo& cpu, int threads, const hayate::CudaStatus& cuda);

/// The same on this machine. If the GPU chosen then fails to start, it is the CPU.
Choice auto_device(const Work& work);

}  // namespace trainer
