#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <hayate/nn/fit.hpp>
#include <utility>

namespace trainer {

/// For FitOptions::on_step_end: prints the loss and the speed at steps 0, `period`, 2 * `period` and so on.
class StepLog {
 public:
  using Callback = std::function<void(const hayate::nn::StepResult&)>;

  /// It calls `replaced` too, if there is one.
  StepLog(std::int64_t period, Callback replaced) : period_(period), replaced_(std::move(replaced)) {}

  void operator()(const hayate::nn::StepResult& result);

 private:
  std::int64_t period_;
  Callback replaced_;
  std::int64_t steps_ = 0;  // since the last line
  std::int64_t samples_ = 0;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
};

}  // namespace trainer
