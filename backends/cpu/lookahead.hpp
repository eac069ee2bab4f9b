#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "cpu/task.hpp"

namespace hayate::cpu {

/// Fetches what will be needed next, a few lines at a time, while arithmetic leaves the way to memory idle.
class Lookahead {
 public:
  using Bytes = std::span<const std::byte>;

  Lookahead() = default;
  /// Spreads `ranges`, which must outlive it, over so many cycles.
  Lookahead(std::span<Bytes> ranges, double cycles) : ranges_(ranges) {
    for (const Bytes range : ranges) lines_per_cycle_ += static_cast<double>(range.size()) / cache_line / cycles;
    lines_per_cycle_ = std::min(lines_per_cycle_, most_lines_per_cycle);
  }

  /// Before some cycles of arithmetic.
  void advance(Index cycles) {
    if (ranges_.empty()) return;
    Bytes& range = ranges_.front();
    const auto lines = static_cast<std::size_t>(lines_per_cycle_ * static_cast<double>(cycles)) + 1;
    const std::size_t bytes = std::min(lines * cache_line, range.size());
    for (std::size_t offset = 0; offset < bytes; offset += cache_line) __builtin_prefetch(&range[offset], 0, 2);
    range = range.subspan(bytes);
    if (range.empty()) ranges_ = ranges_.subspan(1);
  }

 private:
  static constexpr double most_lines_per_cycle = 1.0 / 16;  // what one core gets from memory

  std::span<Bytes> ranges_;
  double lines_per_cycle_ = 0;
};

}  // namespace hayate::cpu
