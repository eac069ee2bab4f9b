#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "hayate/backend/backend.hpp"

namespace hayate::detail {

struct TimedPlan;

/// Adds one run of a plan, as long as this object lasts, to the thread's Profiler if it has one.
class PlanTimer {
 public:
  PlanTimer(const std::shared_ptr<const backend::Plan>& plan, std::span<const backend::Node> nodes);
  ~PlanTimer();
  PlanTimer(const PlanTimer&) = delete;
  PlanTimer& operator=(const PlanTimer&) = delete;

  /// Empty when nothing is profiling.
  [[nodiscard]] std::span<double> kernel_seconds() const;

 private:
  TimedPlan* timed_ = nullptr;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace hayate::detail
