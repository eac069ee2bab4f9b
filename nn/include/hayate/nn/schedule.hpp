// Learning-rate schedules, with the names and values of torch.optim.lr_scheduler. Each sets its optimizer's rate when
// it is made and at each step(), which may follow each optimizer's step or each epoch.
#pragma once

#include <cstdint>
#include <functional>

#include "hayate/nn/optimizer.hpp"

namespace hayate::nn {

/// A straight rise to the full rate, after which the schedule itself begins: PyTorch's SequentialLR of a LinearLR and
/// it.
struct WarmUp {
  std::int64_t steps = 0;
  double start_factor = 1.0 / 3;
};

/// The optimizer must outlive it, and stay in its place.
class LRScheduler {
 public:
  virtual ~LRScheduler() = default;
  LRScheduler(const LRScheduler&) = delete;
  LRScheduler& operator=(const LRScheduler&) = delete;

  void step() { set_(++steps_); }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 protected:
  /// `set` brings the optimizer to where it should be after so many steps.
  explicit LRScheduler(std::function<void(std::int64_t)> set);

 private:
  std::function<void(std::int64_t)> set_;
  std::int64_t steps_ = 0;
};

/// Multiplies the optimizer's first rate by `factor(steps so far)`.
class LambdaLR : public LRScheduler {
 public:
  LambdaLR(Optimizer& optimizer, std::function<double(std::int64_t)> factor, WarmUp warm_up = {});
};

/// Multiplies the rate by `gamma` every `step_size` steps.
class StepLR : public LambdaLR {
 public:
  StepLR(Optimizer& optimizer, std::int64_t step_size, double gamma = 0.1, WarmUp warm_up = {});
};

class ExponentialLR : public LambdaLR {
 public:
  ExponentialLR(Optimizer& optimizer, double gamma, WarmUp warm_up = {});
};

/// Half a cosine, which reaches `eta_min` after `t_max` steps and then rises again.
class CosineAnnealingLR : public LambdaLR {
 public:
  CosineAnnealingLR(Optimizer& optimizer, std::int64_t t_max, double eta_min = 0, WarmUp warm_up = {});
};

struct LinearOptions {
  double start_factor = 1.0 / 3;
  double end_factor = 1;
  std::int64_t total_iters = 5;
};

/// By default, a warm-up with nothing after it.
class LinearLR : public LambdaLR {
 public:
  explicit LinearLR(Optimizer& optimizer, const LinearOptions& options = {});
};

enum class Anneal : std::uint8_t { cos, linear };

struct OneCycleOptions {
  double pct_start = 0.3;  ///< The share of the steps that rise.
  Anneal anneal_strategy = Anneal::cos;
  bool cycle_momentum = true;  ///< Against the rate. For Adam it is beta1.
  double base_momentum = 0.85;
  double max_momentum = 0.95;
  double div_factor = 25;         ///< max_lr over the first rate.
  double final_div_factor = 1e4;  ///< The first rate over the last.
};

/// Up to `max_lr` and down again. Past `total_steps` it stays at the last rate.
class OneCycleLR : public LRScheduler {
 public:
  OneCycleLR(Optimizer& optimizer, double max_lr, std::int64_t total_steps, const OneCycleOptions& options = {});
};

}  // namespace hayate::nn
