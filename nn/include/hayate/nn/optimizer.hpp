#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hayate/nn/moving_average.hpp"
#include "hayate/nn/parameter.hpp"
#include "hayate/ops/update.hpp"
#include "hayate/tensor.hpp"

namespace hayate::nn {

class Optimizer {
 public:
  virtual ~Optimizer() = default;
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  /// Updates each parameter that has a gradient, and consumes that gradient, so the usual loop needs no zero_grad().
  void step();
  /// The same, and updates `average` in the same plan.
  void step(MovingAverage& average);
  /// Drops gradients that no step() will consume.
  void zero_grad();

  [[nodiscard]] double lr() const { return lr_; }
  /// Costs nothing, so a schedule may call it at every step.
  void set_lr(double lr);
  /// SGD's momentum, or Adam's beta1. An optimizer that has neither throws.
  virtual void set_momentum(double momentum);

  /// How many times step() has run.
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  /// In the order given, a shared one once.
  [[nodiscard]] const std::vector<Tensor>& parameters() const { return parameters_; }

 protected:
  /// `name` is for error messages, and must outlive the optimizer.
  Optimizer(std::string_view name, const std::vector<Tensor>& parameters, double lr);
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  /// Records the update of parameters()[index], which has a gradient.
  virtual void update(Tensor& parameter, std::size_t index) = 0;

 private:
  void record_updates();

  detail::MemoryRelease memory_release_ = detail::MemoryRelease::armed();
  std::string_view name_;
  std::vector<Tensor> parameters_;
  double lr_ = 0;
  std::int64_t steps_ = 0;
};

/// Stochastic gradient descent, with PyTorch's momentum and weight decay.
class SGD final : public Optimizer {
 public:
  explicit SGD(const std::vector<Tensor>& parameters, SgdOptions options = {});

  void set_momentum(double momentum) override;

 private:
  void update(Tensor& parameter, std::size_t index) override;

  SgdOptions options_;
  std::vector<SgdState> states_;
};

/// Adam as in PyTorch: weight decay is added to the gradient.
class Adam final : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, AdamOptions options = {});

  void set_momentum(double momentum) override;

 private:
  void update(Tensor& parameter, std::size_t index) override;

  AdamOptions options_;
  std::vector<AdamState> states_;
};

}  // namespace hayate::nn
