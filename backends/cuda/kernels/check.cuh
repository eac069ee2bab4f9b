#pragma once

#include "cuda/kernels/block.cuh"

namespace hayate::cuda {

struct CheckTask {
  static constexpr TaskKind kind = TaskKind::check;

  __device__ void run(const Block& block) const {
    if (threadIdx.x != 0) return;
    with_real_type(dtype, [&](auto type) {
      using T = decltype(type);
      const T loss = *block.at<T>(out) = *block.at<T>(in);
      if (!std::isfinite(loss)) block.raise_fault(Op::check_finite);
    });
  }

  DType dtype;
  StorageId in;
  StorageId out;
};

inline void add_check_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const CheckTask task{primitive.node.dtype, primitive.inputs[0].storage, primitive.output.storage};
  tasks.add(task, 1).fault = planner::FaultRole::raises;
}

}  // namespace hayate::cuda
