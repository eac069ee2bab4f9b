// How threads and blocks combine their results, always in a fixed order. Every thread of a block must make these calls.
#pragma once

#include "cuda/kernels/block.cuh"

namespace hayate::cuda {

inline constexpr unsigned warp_size = 32;

/// How many threads, a power of two, should share a line of `count` elements.
inline unsigned group_for(Index count) {
  const Index wanted = std::clamp<Index>(divide_up(count, elements_per_thread), 1, threads_per_block);
  return std::bit_ceil(static_cast<unsigned>(wanted));
}

/// The value of the thread whose place in the warp differs from this one's by the bits of `lanes`.
template <class T>
__device__ T from_lane_xor(const T& value, unsigned lanes) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(__shfl_xor_sync(~0U, +value, static_cast<int>(lanes)));
  } else {
    return value.map([lanes](auto member) { return from_lane_xor(member, lanes); });
  }
}

/// Gives each of `group` adjacent threads the merge of all their values. `merge` must be commutative.
template <class T, class Merge>
__device__ T across_group(T value, unsigned group, Merge merge) {
  HAYATE_ROLLED
  for (unsigned lanes = 1; lanes < group && lanes < warp_size; lanes *= 2)
    value = merge(value, from_lane_xor(value, lanes));
  if (group <= warp_size) return value;

  T* of_warp = exchange<T>();
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  const T* first = of_warp + threadIdx.x / group * (group / warp_size);
  value = first[0];
  HAYATE_ROLLED
  for (unsigned warp = 1; warp < group / warp_size; ++warp) value = merge(value, first[warp]);
  __syncthreads();
  return value;
}

/// For `parts` blocks that have each written a partial result: whether this is the last, which may then read them all
/// with read_partial(). The ticket starts at zero, and ends there again.
__device__ inline bool is_last_to_finish(unsigned* ticket, unsigned parts) {
  bool& is_last = *exchange<bool>();
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(ticket, parts - 1) == parts - 1;
  __syncthreads();
  const bool answer = is_last;
  __threadfence();
  __syncthreads();
  return answer;
}

/// Reads past this multiprocessor's cache, which does not see what the others write.
template <class T>
__device__ T read_partial(const T* address) {
  return *static_cast<const volatile T*>(address);
}

}  // namespace hayate::cuda
