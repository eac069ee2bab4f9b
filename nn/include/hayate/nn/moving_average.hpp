#pragma once

#include <cstdint>
#include <vector>

#include "hayate/nn/parameter.hpp"

namespace hayate::nn {

struct MovingAverageOptions {
  double decay = 0.999;
  bool warm_up = false;  ///< After t updates, decay by at most (1 + t) / (10 + t), as TensorFlow can.
};

/// An exponential moving average of parameters, which starts at their present values.
class MovingAverage {
 public:
  explicit MovingAverage(const std::vector<Tensor>& parameters, MovingAverageOptions options = {});
  MovingAverage(const MovingAverage&) = delete;
  MovingAverage& operator=(const MovingAverage&) = delete;
  MovingAverage(MovingAverage&&) = default;
  MovingAverage& operator=(MovingAverage&&) = default;
  ~MovingAverage() = default;

  /// Takes in the parameters' present values. Optimizer::step(average) does this within the step's own plan.
  void update();
  /// Exchanges the parameters' values with the averages: once to evaluate or save with those, and again to train on.
  void swap();

  [[nodiscard]] std::int64_t updates() const { return updates_; }

 private:
  friend class Optimizer;

  void check_not_swapped() const;

  detail::MemoryRelease memory_release_ = detail::MemoryRelease::armed();
  std::vector<Tensor> parameters_;
  std::vector<Tensor> averages_;
  MovingAverageOptions options_;
  std::int64_t updates_ = 0;
  bool is_swapped_ = false;
};

}  // namespace hayate::nn
