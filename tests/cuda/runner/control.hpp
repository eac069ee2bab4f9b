// What a test may set and observe in the host runner, between its calls into the backend.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hayate::runner {

/// The order in which blocks, and the threads of each block, take their turns.
enum class Order : std::uint8_t { forward, reverse, shuffled };

struct Settings {
  int device_count = 2;
  int driver_version = 13000;
  int device_count_error = 0;  // a cudaError_t, returned by every call that needs a device
  int compute_major = 9;
  int compute_minor = 0;
  bool no_kernel_image = false;
  std::size_t memory_bytes = std::size_t{4} << 30;  // of each device
  Order order = Order::forward;                     // read when a kernel runs, which is later than its launch
  unsigned seed = 1;                                // with the grid's size, it fixes a shuffled order
  bool no_algorithms = false;                       // cuBLASLt's heuristic succeeds, and finds none
  bool no_epilogues = false;                        // it calls any product with an epilogue unsupported
  bool no_conv_algorithms = false;                  // cuDNN calls each of its algorithms unsupported
};

/// Work counts when it is queued: a graph's copies and library calls at each launch, and not at their capture.
struct Counts {
  std::int64_t kernel_launches = 0;  // outside graphs
  std::int64_t graph_launches = 0;
  std::int64_t kernels_in_last_graph = 0;
  std::int64_t products_in_last_graph = 0;
  std::int64_t captures = 0;
  std::int64_t stream_waits = 0;
  std::int64_t event_waits = 0;
  std::int64_t pageable_waits = 0;  // copies to pageable memory, which block
  std::int64_t copies_to_device = 0;
  std::int64_t bytes_to_device = 0;
  std::int64_t copies_to_host = 0;
  std::int64_t bytes_to_host = 0;
  std::int64_t allocations = 0;  // of device memory
  std::int64_t pinned_allocations = 0;
  std::int64_t products = 0;
  std::int64_t epilogue_products = 0;
  std::int64_t tf32_products = 0;
  std::int64_t convolutions = 0;  // passes, by cuDNN
  std::int64_t tf32_convolutions = 0;
  std::int64_t winograd_convolutions = 0;
  std::int64_t unsound_convolutions = 0;  // by an algorithm that is not deterministic, or loses digits
};

struct Control {
  Settings settings;
  Counts counts;
  bool kernel_failed = false;  // until a test clears it, calls return cudaErrorLaunchFailure
};

}  // namespace hayate::runner

/// dlsym finds this through the handle of any module that links the runner.
extern "C" __attribute__((visibility("default"))) hayate::runner::Control* hayate_runner_control();
