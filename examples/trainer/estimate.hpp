// How long a run should take on each device. It is arithmetic on specifications, so every run gets the same answer.
#pragma once

#include <cstdint>
#include <hayate/device.hpp>

namespace trainer {

struct Work {
  std::int64_t parameters;
  std::int64_t layers;
  std::int64_t batch_size;
  std::int64_t steps;
  double weight_uses = 1;
};

double seconds_on_cpu(const Work& work, const hayate::DeviceInfo& cpu, int threads);

/// Includes taking the GPU into use. Infinite if the model does not fit in its memory.
double seconds_on_gpu(const Work& work, const hayate::DeviceInfo& gpu);

}  // namespace trainer
