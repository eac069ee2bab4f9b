// What the host sees of kernels.cu: each kind of planned kernel as tasks, and the launches that run them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "cuda/frame.hpp"
#include "cuda/task_builder.hpp"
#include "planner/images.hpp"

namespace hayate::cuda {

/// A block makes a square of this side of a product.
inline constexpr int tile_side = 32;

Task* add_tasks(const planner::Chain& chain, TaskBuilder& tasks);  ///< Null if it has no elements.
Task& add_tasks(const planner::Update& update, TaskBuilder& tasks);
void add_tasks(const planner::Product& product, TaskBuilder& tasks);
void add_tasks(const planner::Conversion& conversion, TaskBuilder& tasks);
void add_tasks(const planner::Primitive& primitive, TaskBuilder& tasks);

// The ways to compute a pass of a convolution. The first three take float32 in one group.
void add_patch_product(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_winograd_conv(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_sparse_gradient(const planner::Primitive& primitive, TaskBuilder& tasks);
void add_conv_by_definition(const planner::Primitive& primitive, TaskBuilder& tasks);
/// In place, after a library has made the sums.
void add_bias_and_finish(const planner::Primitive& primitive, TaskBuilder& tasks);
bool fits_sparse_gradient(const planner::Sliding& conv);

struct LaunchArguments {
  std::byte* table;
  const ScalarWord* frame;
  int first_scalar;  ///< In the frame.
  int frame_words;
  Entries<Lane> lanes;
};

struct LaunchShape {
  unsigned blocks;
  bool is_heavy;
  bool starts_early;
};

/// With no lanes, it does nothing.
[[nodiscard]] cudaError_t launch_lanes(const LaunchArguments& arguments, LaunchShape shape, cudaStream_t stream);

/// Whether, on the current device, a launch can read its tasks while the one before it still runs.
[[nodiscard]] cudaError_t can_start_early(bool& answer);

/// Copies the ring's next frame to `frame`, and advances `cursor`.
[[nodiscard]] cudaError_t launch_fetch(const ScalarWord* ring, std::uint32_t* cursor, ScalarWord* frame,
                                       std::uint32_t words, cudaStream_t stream);

/// Loads the kernels for the current device, which the runtime would otherwise do at their first launch.
[[nodiscard]] cudaError_t load_kernels();

/// The lowest compute capability that they were compiled for, as in 75.
int oldest_architecture();

}  // namespace hayate::cuda
