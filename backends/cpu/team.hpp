#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/contention.hpp"
#include "cpu/task.hpp"

namespace hayate::cpu {

/// Runs tasks on OpenMP's threads, a whole run of them in one parallel region.
class Team {
 public:
  /// Adds each task's time on the first thread, waiting included, to `seconds` unless that is empty.
  void run(std::span<const Task> tasks, int threads, const Frame& frame, std::span<double> seconds);

 private:
  // What one thread tells the others, on a cache line of its own.
  struct alignas(2 * cache_line) Progress {
    std::atomic<std::int64_t> finished{0};  // tasks, over all runs
    ContentionGovernor::Clock::duration stalled{};
  };
  struct Region;
  class Worker;

  void run_region(Region& region, int threads);

  std::vector<Progress> progress_;
  std::int64_t earlier_tasks_ = 0;
  ContentionGovernor governor_;
};

}  // namespace hayate::cpu
