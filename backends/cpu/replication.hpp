#pragma once

#include <span>
#include <vector>

#include "cpu/task.hpp"

namespace hayate::cpu {

/// Has each thread compute for itself the small values that all of them need, such as a batch. Between cores that
/// share no cache, passing such a value round takes several times as long as making it.
class Replication {
 public:
  /// Marks the tasks, and adds a storage for the replicas to the schedule.
  Replication(std::span<Task> tasks, planner::Schedule& schedule);

  [[nodiscard]] bool is_empty() const { return memory_ == planner::no_storage; }
  /// By storage: whether each thread has its own.
  [[nodiscard]] const std::vector<bool>& private_storages() const { return is_private_; }
  [[nodiscard]] Locations locations(const std::vector<planner::Location>& planned) const;

 private:
  int threads_ = 1;
  std::vector<bool> is_private_;
  std::size_t bytes_per_thread_ = 0;
  StorageId memory_ = planner::no_storage;
};

}  // namespace hayate::cpu
