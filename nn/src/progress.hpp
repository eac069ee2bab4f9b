// What fit() writes to std::cout. All of it is formatted by fmt, so no locale touches it.
#pragma once

#include <chrono>
#include <cstdint>

#include "hayate/nn/fit.hpp"

namespace hayate::nn {

/// The length of a run. Its last epoch may be partial.
struct RunLength {
  std::int64_t epochs;
  std::int64_t steps;
  std::int64_t steps_per_epoch;
};

class Progress {
 public:
  Progress(Verbosity verbosity, const RunLength& length);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// True about ten times a second where there is a bar, and never elsewhere.
  [[nodiscard]] bool bar_is_due() const { return has_bar_ && Clock::now() >= next_draw_; }
  void draw_bar(std::int64_t epoch, std::int64_t steps, double loss);
  /// Puts the epoch's line in the bar's place.
  void print(const EpochResult& result);

 private:
  using Clock = std::chrono::steady_clock;

  void erase_bar();

  RunLength length_;
  bool has_lines_;
  bool has_bar_;
  bool bar_is_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace hayate::nn
