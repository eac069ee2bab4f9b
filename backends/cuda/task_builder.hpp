#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cuda/library_call.hpp"
#include "cuda/table.hpp"
#include "planner/planner.hpp"

namespace hayate::cuda {

using backend::Op;
using planner::no_storage;
using planner::StorageId;

inline constexpr int threads_per_block = 256;
inline constexpr int elements_per_thread = 4;
inline constexpr int elements_per_block = threads_per_block * elements_per_thread;

/// What the host knows of one piece of work: a task for our kernel, or a library's call.
struct Task {
  std::string name;
  std::vector<StorageId> reads;
  std::vector<StorageId> writes;
  planner::FaultRole fault = planner::FaultRole::ignores;

  TaskEntry entry{};
  Index blocks = 0;
  /// Of the storages in `local`, block b touches only the `share` elements from b * share on.
  Index share = 0;
  std::vector<StorageId> local{};

  std::shared_ptr<const LibraryCall> call{};
};

/// Collects the tasks of the planner's kernels.
class TaskBuilder {
 public:
  TaskBuilder(planner::Schedule& schedule, Table& table, int multiprocessors)
      : schedule_(schedule), table_(table), multiprocessors_(multiprocessors) {}

  void begin_kernel(int kernel) { kernel_ = kernel; }
  [[nodiscard]] std::vector<Task> take_tasks() { return std::move(tasks_); }

  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] Table& table() { return table_; }
  StorageId scratch(Index bytes) { return schedule_.add_scratch(static_cast<std::size_t>(bytes), kernel_, kernel_); }

  /// For is_last_to_finish(). They stay in the table, so they must be made before any other part of their task.
  Entries<unsigned> tickets(Index count) {
    const Entries<unsigned> made = table_.add(std::vector<unsigned>(count));
    described_ = table_.align(TaskEntry::alignment);
    return made;
  }

  /// A task with the kernel's name, reads and writes, which the caller may change until it adds another.
  Task& add() {
    const planner::Kernel& kernel = schedule_.kernels[kernel_];
    return tasks_.emplace_back(Task{kernel.name, kernel.reads, kernel.writes});
  }
  template <class Description>
  Task& add(const Description& description, Index blocks) {
    Task& task = add();
    const std::uint32_t offset = table_.add(std::vector{description}).offset;
    const std::uint32_t end = table_.align(TaskEntry::alignment);
    task.entry = {Description::kind, std::exchange(described_, end), offset, end};
    if (end - task.entry.begin > TaskEntry::most_bytes) throw std::logic_error("a task's description is too long");
    task.blocks = blocks;
    return task;
  }

  /// Notes that the task's blocks divide these storages evenly, so that a reader which does likewise can join its lane.
  void note_local(Task& task, Index share, std::vector<StorageId> storages) {
    for (const StorageId storage : storages) {
      if (std::ranges::find(task.writes, storage) != task.writes.end()) shares_[storage] = share;
    }
    task.share = share;
    task.local = std::move(storages);
  }
  /// How many elements each block of an elementwise task should take: as many as wrote one of `storages`, if any did.
  [[nodiscard]] Index share_for(const std::vector<StorageId>& storages, Index count) const {
    for (const StorageId storage : storages) {
      const auto found = shares_.find(storage);
      // Small shares leave most threads idle, which matters only once there are more blocks than the GPU runs at once.
      if (found != shares_.end() && divide_up(count, found->second) <= 2 * Index{multiprocessors_})
        return found->second;
    }
    return elements_per_block;
  }

 private:
  planner::Schedule& schedule_;
  Table& table_;
  int multiprocessors_;
  int kernel_ = 0;
  std::uint32_t described_ = 0;  // where the next task begins in the table
  std::vector<Task> tasks_;
  std::unordered_map<StorageId, Index> shares_;
};

}  // namespace hayate::cuda
