#pragma once

#include <chrono>
#include <cstdint>
#include <hayate/nn/fit.hpp>

namespace trainer {

/// For FitOptions::on_step_end: prints the loss and the speed at steps 0, `period`, 2 * `period` and so on.
class StepLog {
 public:
  explicit StepLog(std::int64_t period) : period_(period) {}

  void operator()(const hayate::nn::StepResult& result);

 private:
  std::int64_t period_;
  std::int64_t steps_ = 0;  // since the last line
  std::int64_t samples_ = 0;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
};

}  // namespace trainer
