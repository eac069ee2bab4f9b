#include "cpu/plan.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>
#include <variant>

#include "cpu/allocator.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/replication.hpp"
#include "cpu/target.hpp"
#include "cpu/task_order.hpp"

namespace hayate::cpu {

void add_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  switch (backend::family_of(primitive.node.op)) {
    case backend::Family::reduce:
      return add_reduce_tasks(primitive, tasks);
    case backend::Family::index:
      return add_index_tasks(primitive, tasks);
    case backend::Family::softmax:
      return add_softmax_tasks(primitive, tasks);
    case backend::Family::conv:
      return add_conv_tasks(primitive, tasks);
    case backend::Family::pool:
      return add_pool_tasks(primitive, tasks);
    case backend::Family::norm:
      return add_norm_tasks(primitive, tasks);
    case backend::Family::crop:
      return add_crop_tasks(primitive, tasks);
    case backend::Family::check:
      return add_check_tasks(primitive, tasks);
    default:
      throw std::logic_error("no CPU kernel for this family of ops");
  }
}

Plan::Plan(const backend::Program& program) : threads_(program.settings.threads) {
  planner::Schedule schedule = planner::make_schedule(program, CpuTarget{program.settings});
  TaskBuilder builder(schedule, program.settings);
  for (int kernel = 0; kernel < std::ssize(schedule.kernels); ++kernel) {
    builder.begin_kernel(kernel);
    std::visit([&builder](const auto& work) { add_tasks(work, builder); }, schedule.kernels[kernel].work);
  }
  std::vector<Task> shared = builder.take_tasks();
  std::vector<Task> replicated = shared;
  const Replication replication(replicated, schedule);
  planner::MemoryPlan memory = planner::plan_memory(schedule, cache_line);
  needs_ = std::move(memory.needs);

  order_tasks(shared, memory.locations, std::vector<bool>(memory.locations.size()));
  ways_.push_back({std::move(shared), {memory.locations}});
  if (!replication.is_empty()) {
    order_tasks(replicated, memory.locations, replication.private_storages());
    ways_.push_back({std::move(replicated), replication.locations(memory.locations)});
  }
}

void Plan::run(const backend::RunArguments& arguments, Team& team, FaultFlag& fault) const {
  using Clock = std::chrono::steady_clock;
  const bool has_choice = ways_.size() > 1;
  const bool is_timed = has_choice && choice_.is_on_trial();
  const Way& way = ways_[has_choice ? choice_.way() : 0];
  const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point{};
  team.run(way.tasks, threads_, Frame(way.locations, arguments, fault, direction_), arguments.kernel_seconds);
  direction_ = direction_ == Direction::forwards ? Direction::backwards : Direction::forwards;
  choice_.report(is_timed ? Clock::now() - start : Clock::duration{});
}

std::vector<std::string> Plan::kernel_names() const {
  std::vector<std::string> names;
  names.reserve(ways_.front().tasks.size());
  for (const Task& task : ways_.front().tasks) names.push_back(task.name);
  return names;
}

}  // namespace hayate::cpu
