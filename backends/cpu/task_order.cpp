#include "cpu/task_order.hpp"

#include <algorithm>

namespace hayate::cpu {
namespace {

// Further back than this, a task is waited for unexamined, which keeps planning linear.
constexpr int look_back = 48;

struct Hazards {
  [[nodiscard]] bool overlap(StorageId one, StorageId other) const {
    return one == other ? !is_private[one] : locations[one].overlaps(locations[other]);
  }

  [[nodiscard]] bool overlap(const std::vector<StorageId>& some, const std::vector<StorageId>& others) const {
    return std::ranges::any_of(some, [&](StorageId one) {
      return std::ranges::any_of(others, [&](StorageId other) { return overlap(one, other); });
    });
  }

  [[nodiscard]] bool conflict(const Task& earlier, const Task& later) const {
    using enum FaultRole;
    return (earlier.fault != ignores && later.fault != ignores && earlier.fault != later.fault) ||
           overlap(earlier.writes, later.reads) || overlap(earlier.writes, later.writes) ||
           overlap(earlier.reads, later.writes);
  }

  std::span<const planner::Location> locations;
  const std::vector<bool>& is_private;
};

}  // namespace

void order_tasks(std::span<Task> tasks, std::span<const planner::Location> locations,
                 const std::vector<bool>& is_private) {
  const Hazards hazards{locations, is_private};
  for (int later = 0; later < std::ssize(tasks); ++later) {
    Task& task = tasks[later];
    const int first_examined = std::max(later - look_back, 0);
    task.after_shared = first_examined - 1;
    for (int earlier = later - 1; earlier >= first_examined; --earlier) {
      const bool is_single = tasks[earlier].parts == 1;
      if (is_single && (task.parts == 1 || task.after_single >= 0)) continue;
      if (!hazards.conflict(tasks[earlier], task)) continue;
      (is_single ? task.after_single : task.after_shared) = earlier;
      if (!is_single) break;
    }
    for (const int awaited : {task.after_shared, task.after_single}) {
      if (awaited >= 0) tasks[awaited].is_awaited = true;
    }
  }
}

}  // namespace hayate::cpu
