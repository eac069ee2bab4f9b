// The unit that CPU threads share out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cpu/frame.hpp"

namespace hayate::cpu {

using planner::FaultRole;

struct Range {
  Index begin = 0;
  Index end = 0;
  [[nodiscard]] Index size() const { return end - begin; }
};

/// One of a task's shares. The plan fixes their number, so results do not depend on how many threads turn up.
struct Part {
  int index = 0;
  int count = 1;
  [[nodiscard]] Range of(Index items) const {
    return count == 1 ? Range{0, items} : Range{items * index / count, items * (index + 1) / count};
  }
};

/// Work whose results are the same however it is shared out.
struct Work {
  double cycles;        ///< Roughly, on one thread.
  Index items;          ///< The most parts that it can have.
  int least_parts = 1;  ///< To stay with the threads that hold its data.
};

inline int parts_for(const Work& work, int threads) {
  constexpr double cycles_per_part = 2500;  // a few times the cost of waiting for another core
  const double worthwhile = std::max(work.cycles / cycles_per_part, 1.0 * work.least_parts);
  return static_cast<int>(std::max(1.0, std::min({worthwhile, static_cast<double>(work.items), 1.0 * threads})));
}

struct Task {
  using Body = std::function<void(const Frame&, Part)>;

  std::string name;
  Body run;
  int parts = 1;
  std::vector<StorageId> reads;
  std::vector<StorageId> writes;
  std::optional<double> cycles{};               ///< Roughly, on one thread; none if its parts cannot be run as one.
  StorageId read_by_all = planner::no_storage;  ///< What every part reads the whole of.
  FaultRole fault = FaultRole::ignores;
  bool starts_threads = false;  ///< It calls a library that does, so it runs outside the team.

  bool is_replicated = false;  ///< From Replication: each thread does all of it, into memory of its own.

  // From order_tasks(): the last earlier tasks that must be over before this one starts.
  int after_shared = -1;  ///< Among those of several parts.
  int after_single = -1;  ///< Among those of one part, which the first thread runs.
  bool is_awaited = false;
};

}  // namespace hayate::cpu
