// A frame is all that differs between two runs of a plan. Kernels read it from device memory, so a graph freezes none
// of it.
#pragma once

#include <cstdint>

#include "hayate/backend/backend.hpp"

namespace hayate::cuda {

using backend::ScalarWord;

/// The words of a frame: these three, the address of each storage, and then the run's scalars.
struct FrameLayout {
  static constexpr int fault_address = 0;
  static constexpr int step_number = 1;
  static constexpr int step_is_update = 2;
  static constexpr int first_address = 3;
};

/// A stream's data fault, in device memory.
struct FaultRecord {
  int is_raised;
  backend::DataFault fault;
};

/// Frames wait for the GPU in a ring of two halves.
inline constexpr std::uint32_t ring_half_words = 1 << 15;

/// Where a frame starts, if the last ended at `cursor`. The host and the GPU each keep a cursor by this rule.
constexpr std::uint32_t ring_place(std::uint32_t cursor, std::uint32_t words) {
  const std::uint32_t room = ring_half_words - cursor % ring_half_words;
  return (words <= room ? cursor : cursor + room) % (2 * ring_half_words);
}

}  // namespace hayate::cuda
