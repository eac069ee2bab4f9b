// What the host sees of kernels.cu: each kind of planned kernel as tasks, and the launches that run them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "cuda/frame.hpp"
#include "cuda/task_builder.hpp"

namespace hayate::cuda {

/// A block makes a square of this side of a product.
inline constexpr int tile_side = 32;

Task* add_tasks(const planner::Chain& chain, TaskBuilder& tasks);  ///< Null if it has no elements.
Task& add_tasks(const planner::Update& update, TaskBuilder& tasks);
void add_tasks(const planner::Product& product, TaskBuilder& tasks);
void add_tasks(const planner::Conversion& conversion, TaskBuilder& tasks);
void add_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);

struct LaunchArguments {
  std::byte* table;
  const ScalarWord* frame;
  int first_scalar;  ///< In the frame.
  Entries<Lane> lanes;
};

/// With no lanes, it does nothing.
[[nodiscard]] cudaError_t launch_lanes(const LaunchArguments& arguments, unsigned blocks, bool has_product,
                                       cudaStream_t stream);

/// Copies the ring's next frame to `frame`, and advances `cursor`.
[[nodiscard]] cudaError_t launch_fetch(const ScalarWord* ring, std::uint32_t* cursor, ScalarWord* frame,
                                       std::uint32_t words, cudaStream_t stream);

/// Loads the kernels for the current device, which the runtime would otherwise do at their first launch.
[[nodiscard]] cudaError_t load_kernels();

/// The lowest compute capability that they were compiled for, as in 75.
int oldest_architecture();

}  // namespace hayate::cuda
