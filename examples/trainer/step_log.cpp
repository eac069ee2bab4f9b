#include "step_log.hpp"

#include <fmt/format.h>

#include <iostream>
#include <utility>

namespace trainer {

void StepLog::operator()(const hayate::nn::StepResult& result) {
  if (replaced_) replaced_(result);
  ++steps_;
  samples_ += result.samples;
  if ((result.step - 1) % period_ != 0) return;
  const auto loss = result.loss.item<double>();
  const auto now = std::chrono::steady_clock::now();
  const double seconds = std::chrono::duration<double>(now - std::exchange(last_line_, now)).count();
  std::cout << fmt::format("step {}, loss = {:.2f} ({:.1f} examples/sec; {:.3g} sec/batch)\n", result.step - 1, loss,
                           static_cast<double>(std::exchange(samples_, 0)) / seconds,
                           seconds / static_cast<double>(std::exchange(steps_, 0)))
            << std::flush;
}

}  // namespace trainer
