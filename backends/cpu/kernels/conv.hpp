// The ways to compute a pass of a convolution. Images and filters are channels-last.
#pragma once

#include <vector>

#include "cpu/kernels/panels.hpp"
#include "cpu/task_builder.hpp"
#include "planner/images.hpp"

namespace hayate::cpu {

using planner::Sliding;
using planner::Span;

/// Whether a weight's gradient is cheaper from a max-pool's gradient, with so many nonzeros in each channel of each
/// image.
bool prefers_sparse_gradient(const Sliding& conv, double nonzeros, bool allows_winograd);

/// Each is for float32 in one group. The first two take any pass.
Stage direct_conv(const planner::Primitive& primitive, TaskBuilder& tasks);
Stage winograd_conv(const planner::Primitive& primitive, TaskBuilder& tasks);
Stage sparse_weight_gradient(const planner::Primitive& primitive);

/// Any float32 pass, without its Finish.
void add_onednn_conv(const planner::Primitive& primitive, TaskBuilder& tasks);

/// Filters as a matrix [taps * input channels, output channels].
inline MatrixView filters_by_depth(const Sliding& conv) {
  return {{.shape = {conv.out_channels, Index{conv.taps()} * conv.in_channels}}, true};
}

/// 0, step, 2 * step and so on.
inline std::vector<int> offsets_by(Index count, Index step) {
  std::vector<int> offsets(count);
  for (Index i = 0; i < count; ++i) offsets[i] = static_cast<int>(i * step);
  return offsets;
}

}  // namespace hayate::cpu
