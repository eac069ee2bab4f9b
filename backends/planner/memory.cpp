#include <algorithm>
#include <iterator>
#include <map>

#include "planner/planner.hpp"

namespace hayate::planner {
namespace {

class Arena {
 public:
  explicit Arena(std::size_t reuse_above) : reuse_above_(reuse_above) {}

  std::size_t take(std::size_t bytes) {
    if (size_ + bytes > reuse_above_) {
      for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
        const auto [offset, room] = *gap;
        if (room < bytes && offset + room < size_) continue;  // the last gap can grow
        gaps_.erase(gap);
        if (room > bytes) gaps_.emplace(offset + bytes, room - bytes);
        size_ = std::max(size_, offset + bytes);
        return offset;
      }
    }
    size_ += bytes;
    return size_ - bytes;
  }

  void give_back(std::size_t offset, std::size_t bytes) {
    if (bytes == 0) return;
    auto next = gaps_.lower_bound(offset);
    if (next != gaps_.end() && next->first == offset + bytes) {
      bytes += next->second;
      next = gaps_.erase(next);
    }
    if (next != gaps_.begin() && std::prev(next)->first + std::prev(next)->second == offset) {
      std::prev(next)->second += bytes;
    } else {
      gaps_.emplace(offset, bytes);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t reuse_above_;
  std::map<std::size_t, std::size_t> gaps_;  // offset to bytes
  std::size_t size_ = 0;
};

}  // namespace

MemoryPlan plan_memory(const Schedule& schedule, std::size_t alignment, std::size_t reuse_above) {
  MemoryPlan plan;
  for (const Storage& storage : schedule.storages) {
    plan.locations.push_back({.buffer = storage.input >= 0 ? storage.input : Location::arena, .bytes = storage.bytes});
  }
  for (const Schedule::Result& result : schedule.results) {
    Location& location = plan.locations[result.storage];
    if (location.buffer == Location::arena) {
      location.buffer = schedule.input_count + static_cast<int>(plan.needs.fresh_bytes.size());
      plan.needs.fresh_bytes.push_back(location.bytes);
    }
    plan.needs.results.push_back({result.node, location.buffer, result.layout});
  }

  std::vector<std::vector<Location*>> born(schedule.kernels.size());
  std::vector<std::vector<Location*>> dying(schedule.kernels.size());
  for (std::size_t id = 0; id < schedule.storages.size(); ++id) {
    Location& location = plan.locations[id];
    if (location.buffer != Location::arena) continue;
    location.bytes = (location.bytes + alignment - 1) / alignment * alignment;
    born[schedule.storages[id].first_kernel].push_back(&location);
    dying[schedule.storages[id].last_kernel].push_back(&location);
  }
  Arena arena(reuse_above);
  for (std::size_t kernel = 0; kernel < schedule.kernels.size(); ++kernel) {
    for (Location* location : born[kernel]) location->offset = arena.take(location->bytes);
    for (const Location* location : dying[kernel]) arena.give_back(location->offset, location->bytes);
  }
  plan.needs.arena_bytes = arena.size();
  return plan;
}

}  // namespace hayate::planner
