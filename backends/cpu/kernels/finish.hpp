// Applies a planner::Finish in place, while a kernel's results are in L1.
#pragma once

#include "cpu/task.hpp"

namespace hayate::cpu {

using FinishLoop = void(void* values, const void* addend, const void* gate, Index count);

/// Null if there is nothing to do.
FinishLoop* finish_loop(const planner::Finish& finish, DType dtype);

struct Finisher {
  /// `count` elements from `first`.
  void operator()(Index first, Index count) const {
    const auto at = [&](const std::byte* data) { return data == nullptr ? data : data + first * element_bytes; };
    if (loop != nullptr) loop(values + first * element_bytes, at(addend), at(gate), count);
  }
  /// Some of each pixel's `all` channels.
  void operator()(Range pixels, Range channels, Index all) const {
    if (channels.size() == all) return (*this)(pixels.begin * all, pixels.size() * all);
    for (Index pixel = pixels.begin; pixel < pixels.end && loop != nullptr; ++pixel) {
      (*this)(pixel* all + channels.begin, channels.size());
    }
  }

  FinishLoop* loop;
  Index element_bytes;
  std::byte* values;
  const std::byte* addend;
  const std::byte* gate;
};

}  // namespace hayate::cpu
