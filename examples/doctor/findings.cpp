#include "findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <hayate/error.hpp>
#include <optional>
#include <string_view>

namespace doctor {
namespace {

namespace hy = hayate;

std::optional<hy::CudaProblem> problem_in_starting(hy::Device gpu) {
  try {
    hy::device_info(gpu);
    return std::nullopt;
  } catch (const hy::Error& error) {
    return hy::CudaProblem{.cause = std::string(error.cause()), .remedy = ""};  // The message holds any remedy.
  }
}

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:<13}{}\n", label, text.empty() ? "none" : text);
}

std::string lines_of(const std::optional<hy::CudaProblem>& problem) {
  if (!problem) return {};
  return line("  cause", problem->cause) + (problem->remedy.empty() ? "" : line("  remedy", problem->remedy));
}

std::string summary_of(const hy::DeviceInfo& gpu) {
  constexpr double gibibyte = 1 << 30;
  return fmt::format("{}, {}, {} multiprocessors, {:.1f} GiB; by specification {:.1f} TFLOP/s and {:.0f} GB/s",
                     gpu.name, gpu.instruction_set, gpu.usable_cores, gpu.memory_bytes / gibibyte,
                     gpu.peak_flops / 1e12, gpu.peak_bytes_per_second / 1e9);
}

}  // namespace

Findings examine() {
  Findings findings{hy::device_info(), hy::cuda_status(), hy::cuda_libraries()};
  for (int index = 0; hy::GpuStatus & gpu : findings.cuda.gpus) {
    if (!gpu.problem) gpu.problem = problem_in_starting(hy::Device::cuda(index));
    ++index;
  }
  return findings;
}

bool can_use_gpu(const Findings& findings) {
  const auto is_sound = [](const hy::GpuStatus& gpu) { return !gpu.problem; };
  const auto is_lacking = [](const hy::CudaLibrary& library) { return library.problem && !library.is_optional; };
  return std::ranges::any_of(findings.cuda.gpus, is_sound) && std::ranges::none_of(findings.libraries, is_lacking);
}

std::string to_string(const Findings& findings) {
  const auto& [cpu, cuda, libraries] = findings;
  std::string text = line("CPU", fmt::format("{} kernels, {} usable core{}", cpu.instruction_set, cpu.usable_cores,
                                             cpu.usable_cores == 1 ? "" : "s"));
  text += line("CUDA module", cuda.module_path);
  // Only a module that has loaded can tell.
  if (!cuda.toolkit_version.empty()) {
    text += line("Toolkit", "CUDA " + cuda.toolkit_version);
    text += line("Driver", cuda.driver_version.empty() ? "" : "for CUDA up to " + cuda.driver_version);
  }
  for (const auto& [name, version, problem, is_optional] : libraries) {
    text += line(name, problem && is_optional ? "none, and it is optional" : version) + lines_of(problem);
  }
  if (cuda.gpus.empty()) text += line("GPU", "") + lines_of(cuda.problem);
  for (int index = 0; const auto& [info, problem] : cuda.gpus) {
    text += line(to_string(hy::Device::cuda(index++)), summary_of(info)) + lines_of(problem);
  }
  return text + (can_use_gpu(findings) ? "\nCUDA can be used.\n" : "\nCUDA cannot be used. The CPU can.\n");
}

}  // namespace doctor
