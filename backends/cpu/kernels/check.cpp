#include <cmath>

#include "cpu/kernels/kernels.hpp"

namespace hayate::cpu {

void add_check_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  with_storage_type(primitive.node.dtype, [&]<class T>(T) {
    const auto check = [in = primitive.inputs[0].storage, out = primitive.output.storage](const Frame& frame, Part) {
      const T loss = *frame.at<T>(out) = *frame.at<T>(in);
      if (!std::isfinite(loss)) frame.raise_fault(Op::check_finite);
    };
    tasks.add(1, check).fault = FaultRole::raises;
  });
}

}  // namespace hayate::cpu
