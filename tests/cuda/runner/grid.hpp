// Runs a kernel's threads one at a time, each as far as it can go.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <source_location>

namespace hayate::runner {

/// A kernel bound to its arguments.
using Kernel = std::function<void()>;

cudaError_t launch_kernel(Kernel kernel, unsigned blocks, unsigned threads, cudaStream_t stream);

/// Runs every block now. If the kernel fails, prints the cause and returns false.
bool run_grid(const Kernel& kernel, unsigned blocks, unsigned threads);

// The rest is for the running thread.

struct Position {
  struct Axis {
    unsigned x;
  };
  Axis thread, block, threads, blocks;
};
extern Position position;

void wait_at_barrier(std::source_location where);
std::uint64_t exchange_in_warp(unsigned mask, std::uint64_t value, int lane_mask, std::source_location where);
void* shared_object(const void* identity, std::size_t size, std::size_t alignment);

}  // namespace hayate::runner
