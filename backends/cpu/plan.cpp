#include "cpu/plan.hpp"

#include <stdexcept>
#include <variant>

#include "cpu/allocator.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panels.hpp"
#include "cpu/task_order.hpp"

namespace hayate::cpu {
namespace {

class CpuTarget final : public planner::Target {
 public:
  // A result of one column is computed as a row, which a chain does not expect.
  [[nodiscard]] bool fuses_product(const backend::Node& product) const override {
    return product.dtype == float32 && product.shape[1] > 1;
  }

  // Padding would multiply the size of a weight with very few outputs.
  [[nodiscard]] backend::Layout weight_layout(const backend::Node& weight, bool transposed) const override {
    if (weight.dtype != float32 || weight.shape[transposed ? 0 : 1] < strip / 2) return backend::Layout::row_major;
    return transposed ? planner::panels_of_rows : planner::panels_of_columns;
  }

  [[nodiscard]] std::size_t bytes_of(const planner::Operand& operand) const override { return stored_bytes(operand); }
};

}  // namespace

void add_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  switch (backend::family_of(primitive.node.op)) {
    case backend::Family::reduce:
      return add_reduce_tasks(primitive, tasks);
    case backend::Family::index:
      return add_index_tasks(primitive, tasks);
    case backend::Family::softmax:
      return add_softmax_tasks(primitive, tasks);
    case backend::Family::check:
      return add_check_tasks(primitive, tasks);
    default:
      throw std::logic_error("no CPU kernel for this family of ops");
  }
}

Plan::Plan(const backend::Program& program) : threads_(program.threads) {
  planner::Schedule schedule = planner::make_schedule(program, CpuTarget{});
  for (int kernel = 0; kernel < std::ssize(schedule.kernels); ++kernel) {
    TaskBuilder builder(schedule, kernel, threads_, tasks_);
    std::visit([&builder](const auto& work) { add_tasks(work, builder); }, schedule.kernels[kernel].work);
  }
  memory_ = planner::plan_memory(schedule, cache_line);
  order_tasks(tasks_, memory_.locations);
}

std::vector<std::string> Plan::kernel_names() const {
  std::vector<std::string> names;
  names.reserve(tasks_.size());
  for (const Task& task : tasks_) names.push_back(task.name);
  return names;
}

}  // namespace hayate::cpu
