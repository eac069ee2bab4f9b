#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cpu/task.hpp"

namespace hayate::cpu {

/// Work whose results are the same however it is shared out.
struct Work {
  double cycles;        ///< Roughly, on one thread.
  Index items;          ///< The most parts that it can have.
  int least_parts = 1;  ///< To stay with the threads that hold its data.
};

/// Collects the tasks of the planner's kernels.
class TaskBuilder {
 public:
  TaskBuilder(planner::Schedule& schedule, int threads) : schedule_(schedule), threads_(threads) {}

  void begin_kernel(int kernel) { kernel_ = kernel; }
  [[nodiscard]] std::vector<Task> take_tasks() { return std::move(tasks_); }

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int parts_for(const Work& work) const {
    constexpr double cycles_per_part = 2500;  // a few times the cost of waiting for another core
    const double worthwhile = std::max(work.cycles / cycles_per_part, 1.0 * work.least_parts);
    return static_cast<int>(std::max(1.0, std::min({worthwhile, static_cast<double>(work.items), 1.0 * threads_})));
  }

  StorageId scratch(std::size_t bytes) { return schedule_.add_scratch(bytes, kernel_, kernel_); }

  /// A task with the kernel's name, reads and writes, which the caller may change until it adds another.
  Task& add(int parts, Task::Body body) {
    const planner::Kernel& kernel = schedule_.kernels[kernel_];
    return tasks_.emplace_back(Task{kernel.name, std::move(body), parts, kernel.reads, kernel.writes});
  }
  Task& add(const Work& work, Task::Body body) {
    Task& task = add(parts_for(work), std::move(body));
    task.cycles = work.cycles;
    return task;
  }

  /// Notes that the task's parts each wrote a range of columns, for its readers to divide their work the same way.
  void note_split_by_columns(const Task& task) {
    for (const StorageId storage : task.writes) column_parts_[storage] = task.parts;
  }
  [[nodiscard]] int column_parts(StorageId storage) const {
    const auto found = column_parts_.find(storage);
    return found == column_parts_.end() ? 1 : found->second;
  }
  /// The most among all that the kernel reads.
  [[nodiscard]] int most_column_parts() const {
    int most = 1;
    for (const StorageId storage : schedule_.kernels[kernel_].reads) most = std::max(most, column_parts(storage));
    return most;
  }

 private:
  planner::Schedule& schedule_;
  int threads_;
  int kernel_ = 0;
  std::vector<Task> tasks_;
  std::unordered_map<StorageId, int> column_parts_;
};

}  // namespace hayate::cpu
