#include "profiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <vector>

#include "hayate/error.hpp"
#include "hayate/execution.hpp"

namespace hayate {
namespace detail {

struct TimedPlan {
  std::shared_ptr<const backend::Plan> plan;
  std::vector<double> kernel_seconds;
  std::int64_t runs = 0;
  double seconds = 0;
};

namespace {
constinit thread_local std::vector<TimedPlan>* profiled = nullptr;
}

PlanTimer::PlanTimer(const std::shared_ptr<const backend::Plan>& plan) {
  if (profiled == nullptr) return;
  const auto found = std::ranges::find(*profiled, plan, &TimedPlan::plan);
  if (found == profiled->end()) {
    profiled->push_back({plan, std::vector<double>(plan->kernel_names().size())});
    timed_ = &profiled->back();
  } else {
    timed_ = &*found;
  }
  start_ = std::chrono::steady_clock::now();
}

PlanTimer::~PlanTimer() {
  if (timed_ == nullptr) return;
  ++timed_->runs;
  timed_->seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::span<double> PlanTimer::kernel_seconds() const {
  return timed_ == nullptr ? std::span<double>{} : timed_->kernel_seconds;
}

}  // namespace detail

Profiler::Profiler() : timed_(std::make_unique<std::vector<detail::TimedPlan>>()) {
  if (detail::profiled != nullptr) throw Error("Profiler", "this thread already has one");
  detail::profiled = timed_.get();
}

Profiler::~Profiler() { detail::profiled = nullptr; }

std::vector<PlanProfile> Profiler::plans() const {
  std::vector<PlanProfile> plans;
  for (const detail::TimedPlan& timed : *timed_) {
    PlanProfile& plan = plans.emplace_back();
    plan.runs = timed.runs;
    plan.seconds = timed.seconds;
    for (std::string& name : timed.plan->kernel_names()) {
      plan.kernels.push_back({std::move(name), timed.kernel_seconds[plan.kernels.size()]});
    }
  }
  std::ranges::sort(plans, std::greater{}, &PlanProfile::seconds);
  return plans;
}

std::ostream& operator<<(std::ostream& out, const Profiler& profiler) {
  for (const PlanProfile& plan : profiler.plans()) {
    const double to_microseconds = 1e6 / static_cast<double>(plan.runs);
    out << fmt::format("plan: {} runs, {:.1f} us each\n", plan.runs, plan.seconds * to_microseconds);
    for (const KernelProfile& kernel : plan.kernels) {
      out << fmt::format("{:>11.1f} us  {}\n", kernel.seconds * to_microseconds, kernel.name);
    }
  }
  return out;
}

}  // namespace hayate
