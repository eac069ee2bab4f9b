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
  double flop;
  bool trains;
  std::int64_t runs = 0;
  double seconds = 0;
};

namespace {
constinit thread_local std::vector<TimedPlan>* profiled = nullptr;

using backend::Node;
using backend::Op;

double flop_of(std::span<const Node> nodes) {
  double flop = 0;
  const auto add = [&](const Shape& results, std::int64_t terms) {
    flop += 2 * static_cast<double>(results.numel()) * static_cast<double>(terms);
  };
  for (const Node& node : nodes) {
    const auto input = [&](int i) -> const Shape& { return nodes[node.inputs[i]].shape; };
    if (node.op == Op::matmul) add(node.shape, input(0)[node.attributes[0] != 0 ? 0 : 1]);
    if (node.op == Op::conv) add(node.shape, input(1).product(1, 4));
    if (node.op == Op::conv_input_gradient) add(input(0), input(1).product(1, 4));
    if (node.op == Op::conv_weight_gradient) add(input(0), node.shape.product(1, 4));
  }
  return flop;
}

bool is_optimizer_update(const Node& node) { return node.op == Op::sgd || node.op == Op::adam; }

}  // namespace

PlanTimer::PlanTimer(const std::shared_ptr<const backend::Plan>& plan, std::span<const Node> nodes) {
  if (profiled == nullptr) return;
  const auto found = std::ranges::find(*profiled, plan, &TimedPlan::plan);
  if (found == profiled->end()) {
    profiled->push_back({plan, std::vector<double>(plan->kernel_names().size()), flop_of(nodes),
                         std::ranges::any_of(nodes, is_optimizer_update)});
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
    plan.flop = timed.flop;
    plan.trains = timed.trains;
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
