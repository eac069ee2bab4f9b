#pragma once

#include <algorithm>
#include <chrono>

namespace hayate::cpu {

/// Decides how many threads to start. A team moves at the pace of its slowest thread, so when other work keeps taking
/// cores from it, fewer threads finish sooner. The full team is tried again after a pause that grows while that fails.
class ContentionGovernor {
 public:
  using Clock = std::chrono::steady_clock;

  /// A wait this long means that a thread lost its core, not that it had more work.
  static constexpr Clock::duration stall = std::chrono::microseconds(500);

  [[nodiscard]] int team_size(int wanted, Clock::time_point now) {
    if (halvings_ > 0 && now >= retry_at_) {
      halvings_ = 0;
      start_window(now);
    }
    return std::max(wanted >> halvings_, 1);
  }

  /// After each run on several threads.
  void report(Clock::duration stalled, Clock::time_point now) {
    if (now - window_start_ > window + stalled) {
      if (halvings_ == 0 && stalls_ == 0) pause_ = shortest_pause;
      start_window(now);
    }
    if (stalled < stall) return;
    stalled_ += stalled;
    if (++stalls_ < 3 || stalled_ < window / 5) return;  // a lone hiccup is no reason

    if (halvings_++ == 0) {
      retry_at_ = now + pause_;
      pause_ = std::min(2 * pause_, longest_pause);
    }
    start_window(now);
  }

 private:
  static constexpr Clock::duration window = std::chrono::milliseconds(50);
  static constexpr Clock::duration shortest_pause = std::chrono::milliseconds(100);
  static constexpr Clock::duration longest_pause = std::chrono::seconds(2);

  void start_window(Clock::time_point now) {
    window_start_ = now;
    stalled_ = {};
    stalls_ = 0;
  }

  int halvings_ = 0;
  int stalls_ = 0;
  Clock::duration stalled_{};
  Clock::duration pause_ = shortest_pause;
  Clock::time_point window_start_;
  Clock::time_point retry_at_;
};

}  // namespace hayate::cpu
