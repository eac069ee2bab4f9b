// The part of CUDA C++ that the kernels use, for a host compiler. The include path puts it in place of the real one.
#pragma once

#include <cuda_runtime_api.h>  // gives a host compiler __global__, __device__, __host__ and __forceinline__

#include <cstdint>
#include <cstring>
#include <source_location>
#include <type_traits>
#include <utility>

#include "grid.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own names

// Empty, because the standard library writes __attribute__((__noinline__)).
#undef __noinline__
#define __noinline__
#undef __launch_bounds__
#define __launch_bounds__(...)
#define HAYATE_ROLLED
#define HAYATE_UNROLL
#define HAYATE_OVERLAPPED

inline constexpr const auto& threadIdx = hayate::runner::position.thread;
inline constexpr const auto& blockIdx = hayate::runner::position.block;
inline constexpr const auto& blockDim = hayate::runner::position.threads;
inline constexpr const auto& gridDim = hayate::runner::position.blocks;

inline void __syncthreads(std::source_location where = std::source_location::current()) {
  hayate::runner::wait_at_barrier(where);
}

template <class T>
  requires(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8))
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, std::source_location where = std::source_location::current()) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = hayate::runner::exchange_in_warp(mask, bits, lane_mask, where);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

// One thread runs at a time, so every access is already ordered and atomic.
inline void __threadfence() {}

// NOLINTEND(bugprone-reserved-identifier)

inline int atomicCAS(int* address, int expected, int desired) {
  return std::exchange(*address, *address == expected ? desired : *address);
}

inline unsigned atomicInc(unsigned* address, unsigned limit) {
  return std::exchange(*address, *address >= limit ? 0 : *address + 1);
}

namespace hayate::cuda {

/// Queues `kernel`, with copies of its arguments.
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, cudaStream_t stream,
                   Arguments... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "a launch copies its arguments as bytes");
  const auto freeze = [kernel](Parameters... frozen) { return [kernel, frozen...] { kernel(frozen...); }; };
  return runner::launch_kernel(freeze(arguments...), blocks, threads, stream);
}

/// Kernels here run one after another.
template <class... Arguments>
cudaError_t launch_as(bool /*starts_early*/, Arguments... arguments) {
  return launch(arguments...);
}
inline void await_earlier_kernel() {}

inline void prefetch(const void* /*address*/) {}

/// The block's one shared object of type T.
template <class T>
T& shared_memory() {
  static_assert(std::is_trivial_v<T>, "shared memory is never constructed");
  static char identity;
  return *static_cast<T*>(runner::shared_object(&identity, sizeof(T), alignof(T)));
}

}  // namespace hayate::cuda
