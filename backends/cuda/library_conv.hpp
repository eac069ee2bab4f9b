#pragma once

#include "cuda/dnn_handle.hpp"
#include "cuda/task_builder.hpp"

namespace hayate::cuda {

/// Adds the call for one float32 pass, without its bias or Finish. False, with nothing added, if cuDNN is absent or has
/// no deterministic algorithm for it.
bool try_library_conv(const planner::Primitive& primitive, DnnHandle& dnn, bool allow_tf32, bool allow_winograd,
                      TaskBuilder& tasks);

}  // namespace hayate::cuda
