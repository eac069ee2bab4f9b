#include "cpu/replication.hpp"

#include <algorithm>

namespace hayate::cpu {
namespace {

constexpr double most_cycles = 20'000;
constexpr std::size_t most_fetched_bytes = std::size_t{16} << 10;
constexpr std::size_t most_bytes_per_thread = std::size_t{512} << 10;
// Further than a core's prefetcher runs on past the end of its own memory.
constexpr std::size_t gap_between_threads = std::size_t{8} << 10;

// Those that are cheap, and need little that another thread has written.
std::vector<bool> find_candidates(std::span<const Task> tasks, const planner::Schedule& schedule) {
  std::vector<bool> is_local(schedule.storages.size(), true);
  std::vector<bool> is_overwritten(schedule.storages.size());
  for (const Task& task : tasks) {
    for (const StorageId storage : task.writes) {
      is_local[storage] = false;
      is_overwritten[storage] = task.fault == FaultRole::obeys;
    }
  }

  std::vector<bool> candidates;
  for (const Task& task : tasks) {
    const bool is_candidate = task.cycles && *task.cycles <= most_cycles &&
                              std::ranges::none_of(task.writes, [&](StorageId id) { return is_overwritten[id]; }) &&
                              std::ranges::all_of(task.reads, [&](StorageId id) {
                                return is_local[id] || schedule.storages[id].bytes <= most_fetched_bytes;
                              });
    for (const StorageId storage : task.writes) is_local[storage] = is_candidate;
    candidates.push_back(is_candidate);
  }
  return candidates;
}

std::size_t padded(std::size_t bytes) { return round_up(static_cast<Index>(bytes), cache_line); }

}  // namespace

Replication::Replication(std::span<Task> tasks, planner::Schedule& schedule) : is_private_(schedule.storages.size()) {
  // The team may differ on the two sides of a library's call.
  if (std::ranges::any_of(tasks, &Task::starts_threads)) return;
  for (const Task& task : tasks) threads_ = std::max(threads_, task.parts);

  const std::vector<bool> candidates = find_candidates(tasks, schedule);
  std::vector<bool> is_wanted(schedule.storages.size());
  for (std::size_t number = tasks.size(); number-- > 0 && bytes_per_thread_ < most_bytes_per_thread;) {
    Task& task = tasks[number];
    if (candidates[number] && std::ranges::any_of(task.writes, [&](StorageId id) { return is_wanted[id]; })) {
      task.is_replicated = true;
      task.parts = threads_;
      for (const StorageId id : task.reads) is_wanted[id] = true;
      for (const StorageId id : task.writes) {
        is_private_[id] = true;
        bytes_per_thread_ += padded(schedule.storages[id].bytes);
      }
    } else if (task.parts > 1 && task.read_by_all != planner::no_storage) {
      is_wanted[task.read_by_all] = true;
    }
  }
  if (bytes_per_thread_ == 0) return;
  bytes_per_thread_ += gap_between_threads;
  const auto last_kernel = static_cast<int>(schedule.kernels.size()) - 1;
  memory_ = schedule.add_scratch(bytes_per_thread_ * threads_ + gap_between_threads, 0, last_kernel);
}

Locations Replication::locations(const std::vector<planner::Location>& planned) const {
  Locations all(threads_, planned);
  for (int thread = 0; thread < threads_; ++thread) {
    std::size_t offset = planned[memory_].offset + gap_between_threads + thread * bytes_per_thread_;
    for (std::size_t id = 0; id < is_private_.size(); ++id) {
      const bool is_result = planned[id].buffer != planner::Location::arena;
      if (!is_private_[id] || (thread == 0 && is_result)) continue;
      all[thread][id] = {.offset = offset, .bytes = planned[id].bytes};
      offset += padded(planned[id].bytes);
    }
  }
  return all;
}

}  // namespace hayate::cpu
