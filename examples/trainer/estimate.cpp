#include "estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trainer {
namespace {

// These are estimates, not measurements. They only have to order two devices, and a near tie costs little either way.
constexpr double core_hertz = 3e9;
constexpr double core_bytes_per_second = 30e9;
constexpr double thread_scaling = 0.8;  // An exponent: threads share caches, and often a core.
constexpr double cpu_step_floor_seconds = 10e-6;

constexpr double gpu_start_seconds = 1;  // The context, the kernels, cuBLAS and the data's upload.
constexpr double launch_seconds = 3e-6;
constexpr double launches_per_layer = 3;
constexpr double gpu_share_of_peak_flops = 0.3;  // A batch is too small to fill it.
constexpr double gpu_share_of_peak_bandwidth = 0.7;

// For each parameter.
constexpr double flops_per_sample = 6;  // A multiply-add forward, and two backward.
constexpr double bytes_per_step = 32;   // The products read it twice; Adam reads and writes it and two moments.
constexpr double bytes_held = 16;       // It, its gradient and the moments.

// Of two fused multiply-add units.
double flops_per_cycle(const hayate::DeviceInfo& cpu) {
  if (cpu.instruction_set == "avx512") return 64;
  return cpu.instruction_set == "avx2" ? 32 : 8;
}

// A step is bound by its arithmetic or by its memory traffic.
double busy_seconds(const Work& work, double flops_per_second, double bytes_per_second) {
  return work.parameters * std::max(flops_per_sample * work.weight_uses * work.batch_size / flops_per_second,
                                    bytes_per_step / bytes_per_second);
}

}  // namespace

double seconds_on_cpu(const Work& work, const hayate::DeviceInfo& cpu, int threads) {
  const double cores = std::pow(std::min(threads, cpu.usable_cores), thread_scaling);
  const double busy = busy_seconds(work, cores * core_hertz * flops_per_cycle(cpu), cores * core_bytes_per_second);
  return work.steps * (cpu_step_floor_seconds + busy);
}

double seconds_on_gpu(const Work& work, const hayate::DeviceInfo& gpu) {
  if (bytes_held * work.parameters > gpu.memory_bytes) return std::numeric_limits<double>::infinity();
  const double busy = busy_seconds(work, gpu_share_of_peak_flops * gpu.peak_flops,
                                   gpu_share_of_peak_bandwidth * gpu.peak_bytes_per_second);
  return gpu_start_seconds + work.steps * (launches_per_layer * work.layers * launch_seconds + busy);
}

}  // namespace trainer
