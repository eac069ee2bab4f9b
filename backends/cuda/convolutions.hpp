#pragma once

#include "cuda/library_conv.hpp"
#include "cuda/task_builder.hpp"
#include "planner/images.hpp"

namespace hayate::cuda {

/// Whether a weight's gradient is cheaper straight from a max-pool's gradient.
bool prefers_sparse_gradient(const planner::Sliding& conv);

/// Gives a pass to our kernels where they are faster than cuDNN's, or where cuDNN cannot take it.
void add_conv_tasks(const planner::Primitive& primitive, DnnHandle& dnn, const backend::Settings& settings,
                    TaskBuilder& tasks);

}  // namespace hayate::cuda
