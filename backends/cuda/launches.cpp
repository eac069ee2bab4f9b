#include "cuda/launches.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

namespace hayate::cuda {
namespace {

using planner::FaultRole;

/// A later task that must see an earlier one finished, and the storage that is why.
struct Follower {
  int task;
  StorageId storage;
};

// Meets tasks from the last to the first, and tells which of those already met must follow each.
class Hazards {
 public:
  explicit Hazards(std::span<const planner::Location> locations) : locations_(locations), uses_(locations.size()) {}

  std::vector<Follower> meet(int number, const Task& task) {
    std::vector<Follower> followers;
    const auto follow = [&](const std::vector<int>& later, StorageId storage) {
      for (const int other : later) followers.push_back({other, storage});
    };
    for (const StorageId storage : task.reads) follow(uses_of(storage).writers, storage);
    for (const StorageId storage : task.writes) {
      follow(uses_of(storage).writers, storage);
      follow(uses_of(storage).readers, storage);
    }
    if (task.fault != FaultRole::ignores) {
      const bool raises = task.fault == FaultRole::raises;
      follow(raises ? obeying_ : raising_, no_storage);
      (raises ? raising_ : obeying_).push_back(number);
    }

    for (const StorageId storage : task.writes) uses_[storage] = {.is_met = true, .writers = {number}, .readers = {}};
    for (const StorageId storage : task.reads) uses_[storage].readers.push_back(number);
    return followers;
  }

 private:
  struct Uses {
    bool is_met = false;
    std::vector<int> writers;  // the next
    std::vector<int> readers;  // before those
  };

  // The next writers of a storage in the arena are those of the storages that take over its memory.
  Uses& uses_of(StorageId storage) {
    Uses& uses = uses_[storage];
    if (std::exchange(uses.is_met, true) || locations_[storage].buffer != planner::Location::arena) return uses;
    for (const StorageId heir : in_arena_) {
      if (!locations_[storage].overlaps(locations_[heir])) continue;
      uses.writers.insert(uses.writers.end(), uses_[heir].writers.begin(), uses_[heir].writers.end());
    }
    in_arena_.push_back(storage);
    return uses;
  }

  std::span<const planner::Location> locations_;
  std::vector<Uses> uses_;
  std::vector<StorageId> in_arena_;
  std::vector<int> raising_;
  std::vector<int> obeying_;
};

bool can_share_lane(const Task& first, const Task& second, StorageId storage) {
  const auto is_local = [storage](const Task& task) { return std::ranges::count(task.local, storage) > 0; };
  if (first.call || second.call || first.blocks != second.blocks) return false;
  return first.blocks == 1 || (first.share == second.share && is_local(first) && is_local(second));
}

// Launches are numbered from the last, and lanes by one of their tasks.
class Packer {
 public:
  explicit Packer(std::span<const Task> tasks) : tasks_(tasks), launch_of_(tasks.size()), joined_to_(tasks.size()) {
    std::iota(joined_to_.begin(), joined_to_.end(), 0);
  }

  void place(int number, const std::vector<Follower>& followers) {
    const Task& task = tasks_[number];
    std::size_t launch = task.call ? members_.size() : 0;
    for (const auto [other, storage] : followers) {
      launch = std::max(launch, launch_of_[other] + (can_share_lane(task, tasks_[other], storage) ? 0 : 1));
    }
    while (launch < members_.size() && tasks_[members_[launch].front()].call) ++launch;
    if (launch == members_.size()) members_.emplace_back();

    members_[launch].push_back(number);
    launch_of_[number] = launch;
    for (const Follower& follower : followers) {
      if (launch_of_[follower.task] == launch) joined_to_[lane_of(follower.task)] = number;
    }
  }

  std::vector<Launch> finish(Table& table) {
    std::vector<Launch> launches;
    for (const std::vector<int>& members : std::views::reverse(members_)) {
      std::map<int, std::vector<const Task*>> lanes;
      for (const int number : std::views::reverse(members)) lanes[lane_of(number)].push_back(&tasks_[number]);
      launches.push_back(launch_of(lanes, table));
    }
    return launches;
  }

 private:
  int lane_of(int task) {
    while (joined_to_[task] != task) task = joined_to_[task] = joined_to_[joined_to_[task]];
    return task;
  }

  static Launch launch_of(const std::map<int, std::vector<const Task*>>& tasks_by_lane, Table& table) {
    Launch launch;
    std::vector<Lane> lanes;
    for (const auto& [lane, tasks] : tasks_by_lane) {
      std::vector<TaskEntry> entries;
      for (const Task* task : tasks) {
        launch.name += (launch.name.empty() ? "" : entries.empty() ? " | " : ", ") + task->name;
        launch.is_heavy |= is_heavy(task->entry.kind);
        launch.call = task->call;
        entries.push_back(task->entry);
      }
      lanes.push_back({launch.blocks, entries.front(), table.add(entries)});
      launch.blocks += static_cast<unsigned>(tasks.front()->blocks);
    }
    launch.lanes = table.add(lanes);
    return launch;
  }

  std::span<const Task> tasks_;
  std::vector<std::vector<int>> members_;  // of each launch, last first
  std::vector<std::size_t> launch_of_;
  std::vector<int> joined_to_;
};

}  // namespace

std::vector<Launch> pack_launches(std::span<const Task> tasks, std::span<const planner::Location> locations,
                                  Table& table) {
  Hazards hazards(locations);
  Packer packer(tasks);
  for (auto number = static_cast<int>(tasks.size()); number-- > 0;)
    packer.place(number, hazards.meet(number, tasks[number]));
  return packer.finish(table);
}

}  // namespace hayate::cuda
