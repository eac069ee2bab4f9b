#pragma once

#include "cuda/blas.hpp"
#include "cuda/task_builder.hpp"

namespace hayate::cuda {

/// Gives a product to cuBLASLt if it is large, and otherwise to our kernel, which can share a launch and fuse its sink.
void add_product_tasks(const planner::Product& product, BlasHandle& blas, bool allow_tf32, TaskBuilder& tasks);

}  // namespace hayate::cuda
