#pragma once

#include <algorithm>
#include <array>
#include <chrono>

namespace hayate::cpu {

/// Keeps to the faster of two ways to run a plan, which must give the same bits. It tries the other now and then,
/// since the system moves threads between cores that share a cache and cores that do not.
class StopwatchChoice {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// 0 or 1.
  [[nodiscard]] int way() const { return place_ / trial_runs == 1 ? 1 - chosen_ : chosen_; }
  /// Whether the next run's time is wanted.
  [[nodiscard]] bool is_on_trial() const { return place_ < 2 * trial_runs; }

  /// After every run.
  void report(Duration time) {
    if (is_on_trial()) best_[way()] = place_ % trial_runs == 0 ? time : std::min(best_[way()], time);
    if (++place_ == 2 * trial_runs) chosen_ = best_[1] < best_[0] ? 1 : 0;
    if (place_ == period) place_ = 0;
  }

 private:
  static constexpr int trial_runs = 6;
  static constexpr int period = 256;

  int chosen_ = 0;
  int place_ = 0;
  std::array<Duration, 2> best_{};
};

}  // namespace hayate::cpu
