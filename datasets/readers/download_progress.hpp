#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace hayate::datasets {

/// One transfer's progress on stderr: a bar on a terminal, an occasional plain line elsewhere.
class DownloadProgress {
 public:
  explicit DownloadProgress(std::string_view url);

  /// `total` is 0 while it is unknown.
  void update(std::int64_t received, std::int64_t total);
  void succeed() const;
  void fail(std::string_view cause) const;

 private:
  using Clock = std::chrono::steady_clock;

  void print(std::string_view status, bool is_last) const;

  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point printed_ = started_;
  std::int64_t received_ = 0;
};

}  // namespace hayate::datasets
