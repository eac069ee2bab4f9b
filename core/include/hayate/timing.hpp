// Timing a training step of your own on each device.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "hayate/device.hpp"
#include "hayate/execution.hpp"

namespace hayate {

/// A step's times on one device. The rows of `hayate_compare`'s results have the same fields.
struct Timing {
  std::string device;                    ///< `cpu` or `cuda:N`.
  int threads = 1;                       ///< Of the CPU.
  std::int64_t steps = 0;                ///< In each repeat.
  std::vector<double> step_ms{};         ///< The mean of each repeat.
  double flop_per_step = 0;              ///< As in PlanProfile.
  std::vector<KernelProfile> kernels{};  ///< In their order, each with its mean time in a step.
  std::string error{};                   ///< What went wrong, if anything did.

  /// NaN if there is no time.
  [[nodiscard]] double median_ms() const;
};

/// The CPU, and each GPU that cuda_status() finds no problem with.
std::vector<Device> usable_devices();

struct TimingOptions {
  std::vector<Device> devices = usable_devices();
  int repeats = 5;
  double seconds = 0.2;  ///< That a repeat should take, at least.
};

/// `make_step` sets up a model and its data on a device, and returns a function that takes one step. That is warmed up,
/// timed, and then profiled. An exception costs only that device's times.
std::vector<Timing> time_steps(const std::function<std::function<void()>(Device)>& make_step,
                               const TimingOptions& options = {});

/// Its median and range, and a table of its kernels.
std::ostream& operator<<(std::ostream& out, const Timing& timing);

/// JSON for Perfetto or chrome://tracing: a track for each device, with the kernels of its mean step end to end.
void write_chrome_trace(std::ostream& out, const std::vector<Timing>& timings);

}  // namespace hayate
