#include "plan_cache.hpp"

#include <chrono>

namespace hayate::detail {

PlanCache::Key PlanCache::key_of(const backend::Program& program) {
  return {{reinterpret_cast<const char*>(program.nodes.data()), program.nodes.size_bytes()}, program.settings};
}

const std::shared_ptr<const backend::Plan>& PlanCache::find(const backend::Program& program, backend::Stream& stream) {
  const Key key = key_of(program);
  // A training loop asks for the newest plan again, and comparing is several times faster than hashing.
  if (!entries_.empty() && key_of(entries_.front()) == key) {
    ++counts_.plan_hits;
  } else if (const auto found = index_.find(key); found != index_.end()) {
    ++counts_.plan_hits;
    entries_.splice(entries_.begin(), entries_, found->second);
  } else {
    const auto start = std::chrono::steady_clock::now();
    entries_.push_front({{program.nodes.begin(), program.nodes.end()}, program.settings, stream.prepare(program)});
    index_.emplace(key_of(entries_.front()), entries_.begin());
    if (entries_.size() > capacity) {
      index_.erase(key_of(entries_.back()));
      entries_.pop_back();
    }
    ++counts_.plan_misses;
    counts_.planning_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return entries_.front().plan;
}

void PlanCache::add_to(ExecutionStats& stats) const {
  stats.plan_hits += counts_.plan_hits;
  stats.plan_misses += counts_.plan_misses;
  stats.planning_seconds += counts_.planning_seconds;
  stats.cached_plans += static_cast<std::int64_t>(entries_.size());
}

}  // namespace hayate::detail
