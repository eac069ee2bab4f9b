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

/// One of a task's blocks, in one run.
class Block {
 public:
  __device__ Block(const LaunchArguments& arguments, unsigned index) : arguments_(arguments), index_(index) {}

  /// Among the task's own.
  [[nodiscard]] __device__ Index index() const { return index_; }

  template <class T>
  [[nodiscard]] __device__ T* at(StorageId storage) const {
    return address<T>(FrameLayout::first_address + storage);
  }
  template <class T>
  [[nodiscard]] __device__ T* at(Entries<T> entries) const {
    return reinterpret_cast<T*>(arguments_.table + entries.offset);
  }
  [[nodiscard]] __device__ const ScalarWord* scalars(int first) const {
    return arguments_.frame + arguments_.first_scalar + first;
  }

  __device__ void raise_fault(Op op, Index value = 0, Index limit = 0) const {
    auto* record = address<FaultRecord>(FrameLayout::fault_address);
    if (atomicCAS(&record->is_raised, 0, 1) != 0) return;
    const ScalarWord* frame = arguments_.frame;
    record->fault = {op,
                     value,
                     limit,
                     {frame[FrameLayout::step_number].integer(), frame[FrameLayout::step_is_update].integer() != 0}};
  }
  [[nodiscard]] __device__ bool is_frozen() const {
    return address<FaultRecord>(FrameLayout::fault_address)->is_raised != 0;
  }

 private:
  template <class T>
  [[nodiscard]] __device__ T* address(int word) const {
    return reinterpret_cast<T*>(arguments_.frame[word].integer());  // NOLINT(performance-no-int-to-ptr)
  }

  LaunchArguments arguments_;
  unsigned index_;
};

/// The elements that one thread of an elementwise task handles.
struct Elements {
  static constexpr unsigned none = ~0U;

  /// Of the `share` that each block takes from `count`.
  static __device__ Elements of(const Block& block, Index share, Index count) {
    Elements elements{};
    for (int k = 0; k < elements_per_thread; ++k) {
      const Index within = k * Index{threads_per_block} + threadIdx.x;
      const Index element = block.index() * share + within;
      elements.at[k] = within < share && element < count ? static_cast<unsigned>(element) : none;
    }
    return elements;
  }

  unsigned at[elements_per_thread];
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
