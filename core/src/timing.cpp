#include "hayate/timing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <limits>
#include <ostream>

#include "hayate/cuda.hpp"
#include "hayate/error.hpp"

namespace hayate {
namespace {

using Step = std::function<void()>;

double seconds_of(const Step& step, std::int64_t steps) {
  synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < steps; ++i) {
    step();
    flush();
  }
  synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void add_profile(const Step& step, Timing& timing) {
  const Profiler profiler;
  seconds_of(step, timing.steps);
  const auto steps = static_cast<double>(timing.steps);
  for (const PlanProfile& plan : profiler.plans()) {
    timing.flop_per_step += plan.flop * static_cast<double>(plan.runs) / steps;
    for (const auto& [name, seconds] : plan.kernels) timing.kernels.push_back({name, seconds / steps});
  }
}

void measure(const Step& step, const TimingOptions& options, Timing& timing) {
  // The first step makes an optimizer's state, the second the lasting plan, and the third a GPU's graph.
  seconds_of(step, 3);
  for (timing.steps = 1; seconds_of(step, timing.steps) < options.seconds;) timing.steps *= 2;
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    timing.step_ms.push_back(1e3 * seconds_of(step, timing.steps) / static_cast<double>(timing.steps));
  }
  add_profile(step, timing);
}

}  // namespace

double Timing::median_ms() const {
  if (step_ms.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::vector<double> sorted = step_ms;
  std::ranges::sort(sorted);
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

std::vector<Device> usable_devices() {
  std::vector<Device> devices{Device{}};
  for (int index = 0; const GpuStatus& gpu : cuda_status().gpus) {
    if (!gpu.problem) devices.push_back(Device::cuda(index));
    ++index;
  }
  return devices;
}

std::vector<Timing> time_steps(const std::function<Step(Device)>& make_step, const TimingOptions& options) {
  if (options.repeats < 1 || !std::isfinite(options.seconds)) {
    throw Error("time_steps", fmt::format("expected at least 1 repeat of a finite time, got {} of {} s",
                                          options.repeats, options.seconds));
  }
  std::vector<Timing> timings;
  for (const Device device : options.devices) {
    Timing& timing = timings.emplace_back(Timing{to_string(device), num_threads()});
    try {
      measure(make_step(device), options, timing);
    } catch (const std::exception& error) {
      timing.error = error.what();
    }
  }
  return timings;
}

std::ostream& operator<<(std::ostream& out, const Timing& timing) {
  if (!timing.error.empty()) out << fmt::format("{}: failed: {}\n", timing.device, timing.error);
  if (timing.step_ms.empty()) return out;
  const auto [least, most] = std::ranges::minmax(timing.step_ms);
  out << fmt::format("{}: {:.3f} ms a step ({:.3f} to {:.3f})\n", timing.device, timing.median_ms(), least, most);
  double total = 0;
  for (const KernelProfile& kernel : timing.kernels) total += kernel.seconds;
  for (const auto& [name, seconds] : timing.kernels) {
    out << fmt::format("{:>11.1f} us {:>5.1f}%  {}\n", 1e6 * seconds, 100 * seconds / total, name);
  }
  return out;
}

// Devices' and kernels' names are our own, and have nothing to escape.
void write_chrome_trace(std::ostream& out, const std::vector<Timing>& timings) {
  std::vector<std::string> events;
  for (int track = 0; const Timing& timing : timings) {
    events.push_back(fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})",
                                 ++track, timing.device));
    double microseconds = 0;
    for (const auto& [name, seconds] : timing.kernels) {
      events.push_back(fmt::format(R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{},"dur":{}}})", track, name,
                                   microseconds, 1e6 * seconds));
      microseconds += 1e6 * seconds;
    }
  }
  out << fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events, ",\n"));
}

}  // namespace hayate
