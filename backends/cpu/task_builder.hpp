#pragma once

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cpu/stage_run.hpp"
#include "cpu/task.hpp"

namespace hayate::cpu {

/// Collects the tasks of the planner's kernels.
class TaskBuilder {
 public:
  TaskBuilder(planner::Schedule& schedule, const backend::Settings& settings)
      : schedule_(schedule),
        threads_(settings.threads),
        allows_winograd_(settings.allow_winograd),
        stages_(schedule, threads_) {}

  void begin_kernel(int kernel) { kernel_ = kernel; }
  [[nodiscard]] std::vector<Task> take_tasks() {
    stages_.close(tasks_);
    return std::move(tasks_);
  }

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int parts_for(const Work& work) const { return cpu::parts_for(work, threads_); }
  [[nodiscard]] bool allows_winograd() const { return allows_winograd_; }

  StorageId scratch(std::size_t bytes) { return schedule_.add_scratch(bytes, kernel_, kernel_); }

  /// A task with the kernel's name, reads and writes, which the caller may change until it adds another.
  Task& add(int parts, Task::Body body) {
    stages_.close(tasks_);
    const planner::Kernel& kernel = schedule_.kernels[kernel_];
    return tasks_.emplace_back(Task{kernel.name, std::move(body), parts, kernel.reads, kernel.writes});
  }
  Task& add(const Work& work, Task::Body body) {
    Task& task = add(parts_for(work), std::move(body));
    task.cycles = work.cycles;
    return task;
  }

  /// All of a kernel on images. `algorithm` goes into its name.
  void add(Stage stage, std::string_view algorithm = {}) {
    if (!algorithm.empty()) schedule_.kernels[kernel_].name += " by " + std::string(algorithm);
    stages_.add(kernel_, std::move(stage), tasks_);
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
  bool allows_winograd_;
  StageRun stages_;
  int kernel_ = 0;
  std::vector<Task> tasks_;
  std::unordered_map<StorageId, int> column_parts_;
};

}  // namespace hayate::cpu
