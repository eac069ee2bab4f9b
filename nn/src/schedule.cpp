#include "hayate/nn/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>
#include <utility>

namespace hayate::nn {
namespace {

using Factor = std::function<double(std::int64_t)>;
using Setter = std::function<void(std::int64_t)>;

void check_at_least(std::string_view what, double value, double least) {
  if (std::isfinite(value) && value >= least) return;
  throw Error("schedule", fmt::format("expected a finite {} of {} or more, got {}", what, least, value));
}

double share(std::int64_t part, std::int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

double eased(double progress) { return (1 - std::cos(std::numbers::pi * progress)) / 2; }

Setter scaling(Optimizer& optimizer, Factor factor, WarmUp warm_up) {
  if (!factor) throw Error("schedule", "expected a function of the steps, got an empty one");
  check_at_least("number of warm-up steps", static_cast<double>(warm_up.steps), 0);
  check_at_least("start_factor", warm_up.start_factor, 0);
  return [&optimizer, full = optimizer.lr(), factor = std::move(factor), warm_up](std::int64_t steps) {
    optimizer.set_lr(full * (steps < warm_up.steps ? std::lerp(warm_up.start_factor, 1.0, share(steps, warm_up.steps))
                                                   : factor(steps - warm_up.steps)));
  };
}

Factor stairs(std::int64_t step_size, double gamma) {
  check_at_least("step_size", static_cast<double>(step_size), 1);
  check_at_least("gamma", gamma, 0);
  return [=](std::int64_t steps) { return std::pow(gamma, std::floor(share(steps, step_size))); };
}

Factor cosine(std::int64_t t_max, double eta_min, double lr) {
  check_at_least("t_max", static_cast<double>(t_max), 1);
  check_at_least("eta_min", eta_min, 0);
  if (eta_min > 0 && lr == 0) throw Error("schedule", "expected an optimizer whose rate is above 0");
  const double last = eta_min == 0 ? 0 : eta_min / lr;
  return [=](std::int64_t steps) { return std::lerp(1.0, last, eased(share(steps, t_max))); };
}

Factor line(const LinearOptions& options) {
  check_at_least("start_factor", options.start_factor, 0);
  check_at_least("end_factor", options.end_factor, 0);
  check_at_least("total_iters", static_cast<double>(options.total_iters), 1);
  return [=](std::int64_t steps) {
    return std::lerp(options.start_factor, options.end_factor, std::min(share(steps, options.total_iters), 1.0));
  };
}

Setter one_cycle(Optimizer& optimizer, double max_lr, std::int64_t total_steps, const OneCycleOptions& options) {
  check_at_least("max_lr", max_lr, 0);
  check_at_least("total_steps", static_cast<double>(total_steps), 1);
  if (!(options.pct_start >= 0 && options.pct_start <= 1 && options.div_factor > 0 && options.final_div_factor > 0)) {
    throw Error("schedule", fmt::format("expected a pct_start from 0 to 1 and positive divisors, got {}, {} and {}",
                                        options.pct_start, options.div_factor, options.final_div_factor));
  }
  if (options.cycle_momentum) {
    // The optimizer judges both ends now, and not in mid-training.
    check_at_least("base_momentum", options.base_momentum, 0);
    check_at_least("max_momentum", options.max_momentum, 0);
    optimizer.set_momentum(std::max(options.base_momentum, options.max_momentum));
  }
  return [&optimizer, max_lr, total_steps, options](std::int64_t steps) {
    const auto last = static_cast<double>(total_steps - 1);
    const double peak = options.pct_start * static_cast<double>(total_steps) - 1;
    const double now = std::min(static_cast<double>(steps), last);
    const bool is_rising = now <= peak;
    // How far from the peak, from 0 to 1.
    double distance = now == peak ? 0 : is_rising ? 1 - now / peak : (now - peak) / (last - peak);
    if (options.anneal_strategy == Anneal::cos) distance = eased(distance);
    const double lowest = max_lr / options.div_factor / (is_rising ? 1 : options.final_div_factor);
    optimizer.set_lr(std::lerp(max_lr, lowest, distance));
    if (options.cycle_momentum)
      optimizer.set_momentum(std::lerp(options.base_momentum, options.max_momentum, distance));
  };
}

}  // namespace

LRScheduler::LRScheduler(Setter set) : set_(std::move(set)) { set_(0); }

LambdaLR::LambdaLR(Optimizer& optimizer, Factor factor, WarmUp warm_up)
    : LRScheduler(scaling(optimizer, std::move(factor), warm_up)) {}

StepLR::StepLR(Optimizer& optimizer, std::int64_t step_size, double gamma, WarmUp warm_up)
    : LambdaLR(optimizer, stairs(step_size, gamma), warm_up) {}

ExponentialLR::ExponentialLR(Optimizer& optimizer, double gamma, WarmUp warm_up)
    : LambdaLR(optimizer, stairs(1, gamma), warm_up) {}

CosineAnnealingLR::CosineAnnealingLR(Optimizer& optimizer, std::int64_t t_max, double eta_min, WarmUp warm_up)
    : LambdaLR(optimizer, cosine(t_max, eta_min, optimizer.lr()), warm_up) {}

LinearLR::LinearLR(Optimizer& optimizer, const LinearOptions& options) : LambdaLR(optimizer, line(options)) {}

OneCycleLR::OneCycleLR(Optimizer& optimizer, double max_lr, std::int64_t total_steps, const OneCycleOptions& options)
    : LRScheduler(one_cycle(optimizer, max_lr, total_steps, options)) {}

}  // namespace hayate::nn
