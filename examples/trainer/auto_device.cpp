#include "auto_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <hayate/error.hpp>
#include <hayate/execution.hpp>
#include <utility>

namespace trainer {
namespace {

namespace hy = hayate;

Choice cpu_because(const hy::CudaProblem& problem) {
  return {.reason = fmt::format("CUDA cannot be used: {}; {}", problem.cause, problem.remedy)};
}

}  // namespace

Choice fastest_device(const Work& work, const hy::DeviceInfo& cpu, int threads, const hy::CudaStatus& cuda) {
  if (cuda.gpus.empty()) return cuda.problem && !cuda.driver_version.empty() ? cpu_because(*cuda.problem) : Choice{};

  const auto best = std::ranges::min_element(cuda.gpus, {}, [&](const hy::GpuStatus& gpu) {
    return std::pair(gpu.problem.has_value(), seconds_on_gpu(work, gpu.info));
  });
  if (best->problem) return cpu_because(*best->problem);

  const double on_gpu = seconds_on_gpu(work, best->info);
  if (std::isinf(on_gpu)) return {.reason = fmt::format("the model is too large for the {}", best->info.name)};
  const double on_cpu = seconds_on_cpu(work, cpu, threads);
  return {on_gpu < on_cpu ? hy::Device::cuda(static_cast<int>(best - cuda.gpus.begin())) : hy::Device{},
          fmt::format("by estimate, {} steps take {:.1f} s on the CPU and {:.1f} s on the {}, its start included",
                      work.steps, on_cpu, on_gpu, best->info.name)};
}

Choice auto_device(const Work& work) {
  Choice choice = fastest_device(work, hy::device_info(), hy::num_threads(), hy::cuda_status());
  if (choice.device.is_cpu()) return choice;

  try {
    hy::device_info(choice.device);
  } catch (const hy::Error& error) {
    return {.reason = error.what()};
  }
  // Last, because this loads them, and a run on the CPU must not pay for that.
  for (const hy::CudaLibrary& library : hy::cuda_libraries({.with_optional = false})) {
    if (library.problem) return cpu_because(*library.problem);
  }
  return choice;
}

}  // namespace trainer
