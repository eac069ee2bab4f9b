// What a task sees when it runs.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/quad.cuh"
#include "dialect.cuh"

namespace hayate::cuda {

using planner::with_real_type;
using planner::with_storage_type;

#define HAYATE_FORMULA __device__ __forceinline__

template <class T>
HAYATE_FORMULA T square_root(T x) {
  return std::sqrt(x);
}

#include "formulas/elementwise.inc"
#include "formulas/reduce.inc"
#include "formulas/softmax.inc"
#include "formulas/update.inc"
#include "hayate/backend/philox.inc"

struct DescriptionMemory {
  alignas(TaskEntry::alignment) std::byte bytes[TaskEntry::most_bytes];
};

/// One of a task's blocks, in one run.
class Block {
 public:
  /// The task's part of the table, from `described` on, is in DescriptionMemory.
  __device__ Block(const LaunchArguments& arguments, unsigned index, std::uint32_t described)
      : table_(arguments.table),
        frame_(arguments.frame),
        first_scalar_(arguments.first_scalar),
        index_(index),
        described_(described) {}

  /// Among the task's own.
  [[nodiscard]] __device__ unsigned index() const { return index_; }

  template <class T>
  [[nodiscard]] __device__ T* at(StorageId storage) const {
    return address<T>(FrameLayout::first_address + storage);
  }
  template <class T>
  [[nodiscard]] __device__ const T* at(Entries<T> entries) const {
    return reinterpret_cast<const T*>(shared_memory<DescriptionMemory>().bytes + (entries.offset - described_));
  }
  [[nodiscard]] __device__ unsigned* ticket(Entries<unsigned> tickets, unsigned number) const {
    return reinterpret_cast<unsigned*>(table_ + tickets.offset) + number;
  }
  [[nodiscard]] __device__ const ScalarWord* scalars(int first) const { return frame_ + first_scalar_ + first; }

  __device__ void raise_fault(Op op, Index value = 0, Index limit = 0) const {
    auto* record = address<FaultRecord>(FrameLayout::fault_address);
    if (atomicCAS(&record->is_raised, 0, 1) != 0) return;
    record->fault = {op,
                     value,
                     limit,
                     {frame_[FrameLayout::step_number].integer(), frame_[FrameLayout::step_is_update].integer() != 0}};
  }
  [[nodiscard]] __device__ bool is_frozen() const {
    return address<FaultRecord>(FrameLayout::fault_address)->is_raised != 0;
  }

 private:
  template <class T>
  [[nodiscard]] __device__ T* address(int word) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(frame_[word].integer());
  }

  std::byte* table_;
  const ScalarWord* frame_;
  int first_scalar_;
  unsigned index_;
  std::uint32_t described_;
};

/// The adjacent elements, a quad at most, that one thread of an elementwise task handles.
struct Elements {
  /// Of the `share` that each block takes from `count`.
  static __device__ Elements of(const Block& block, unsigned share, unsigned count) {
    const unsigned start = block.index() * share;
    const unsigned own = threadIdx.x * elements_per_thread;
    return {start + own, static_cast<int>(share < count - start ? share : count - start) - static_cast<int>(own)};
  }

  unsigned first;
  int count;  ///< May be negative, or above four.
};

/// Division of a number below 2^31 by a multiplication (Granlund and Montgomery, 1994).
struct Divisor {
  struct Result {
    unsigned quotient;
    unsigned remainder;
  };

  static Divisor of(Index number) {
    const auto value = static_cast<unsigned>(std::max<Index>(number, 1));
    const auto shift = static_cast<unsigned>(std::bit_width(value - 1));
    return {value, static_cast<unsigned>((((std::uint64_t{1} << shift) - value) << 32) / value + 1), shift};
  }

  [[nodiscard]] __device__ Result divide(unsigned number) const {
    const unsigned quotient = (static_cast<unsigned>(std::uint64_t{number} * multiplier >> 32) + number) >> shift;
    return {quotient, number - quotient * value};
  }

  unsigned value;
  unsigned multiplier;
  unsigned shift;
};

/// What heavy tasks keep their operands in, each in its own way.
struct OperandMemory {
  alignas(16) std::byte bytes[24 << 10];
};

struct ExchangeMemory {
  alignas(16) std::byte bytes[threads_per_block * 16];
};

/// Shared memory with 16 bytes for each thread. All exchanges use the same, so each must end with a barrier.
template <class T>
__device__ T* exchange() {
  return reinterpret_cast<T*>(shared_memory<ExchangeMemory>().bytes);
}

}  // namespace hayate::cuda
