#include "cpu/team.hpp"

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "cpu/denormals.hpp"

namespace hayate::cpu {

using Clock = ContentionGovernor::Clock;

struct Team::Region {
  Frame frame;
  const Task* tasks;
  int first;
  int last;
  std::span<double> seconds;
  Progress* progress = nullptr;
  std::int64_t earlier_tasks = 0;
  int most_parts = 1;
  Clock::time_point start{};
  Clock::time_point end{};  // of the first thread's work
  std::atomic<int> inside{0};
};

class Team::Worker {
 public:
  Worker(Region& region, int index, int count) : region_(region), index_(index), count_(count) {}

  // Part p of a task falls to thread p modulo the team's size. With each product split the same way step after step,
  // a weight's panel stays in one core's cache.
  void run() {
    const FlushDenormals flush_denormals;
    const Frame frame = index_ == 0 ? region_.frame : region_.frame.for_thread(index_);
    if (count_ > 1) note_wait(region_.start);
    const bool is_timed = index_ == 0 && !region_.seconds.empty();
    Clock::time_point mark = is_timed ? Clock::now() : Clock::time_point{};
    const auto charge = [&](int number) {
      const Clock::time_point before = std::exchange(mark, Clock::now());
      region_.seconds[number] += std::chrono::duration<double>(mark - before).count();
    };

    for (int number = region_.first; number < region_.last; ++number) {
      const Task& task = region_.tasks[number];
      if (index_ < task.parts) {
        if (count_ > 1) wait_for(task);
        if (is_timed && count_ > 1 && task.after_shared >= region_.first) charge(task.after_shared);
        if (task.is_replicated) {
          task.run(frame, {});
        } else {
          for (int part = index_; part < task.parts; part += count_) task.run(frame, {part, task.parts});
        }
      }
      if (count_ > 1 && task.is_awaited) announce(number);
      if (is_timed) charge(number);
    }
    if (count_ > 1) finish();
  }

  // OpenMP's own synchronisation is invisible to ThreadSanitizer, so the region is ordered by `inside` as well, and the
  // few words that OpenMP passes to its threads are not watched.
  __attribute__((no_sanitize("thread"))) static void fork(Region& region, int threads) {
#pragma omp parallel num_threads(threads)
    enter(region);
  }

  [[gnu::noinline]] static void enter(Region& region) {
    region.inside.load(std::memory_order_acquire);
    const int index = omp_get_thread_num();
    const int count = std::min(omp_get_num_threads(), region.most_parts);
    if (index < count) Worker(region, index, count).run();
    region.inside.fetch_sub(1, std::memory_order_release);
  }

 private:
  void wait_for(const Task& task) {
    if (task.after_shared >= std::max(region_.first, all_finished_)) wait_for_all(task.after_shared);
    if (index_ != 0 && task.after_single >= region_.first) wait_for(0, task.after_single);
  }

  void wait_for_all(int task) {
    for (int other = 0; other < count_; ++other) {
      if (other != index_) wait_for(other, task);
    }
    all_finished_ = task + 1;
  }

  // Spins for about as long as an uneven split takes, then lets other work have the core.
  void wait_for(int other, int task) {
    constexpr int spins_before_yielding = 2000;
    const std::atomic<std::int64_t>& finished = region_.progress[other].finished;
    for (int spins = 0; finished.load(std::memory_order_acquire) <= region_.earlier_tasks + task;) {
      if (spins < spins_before_yielding) {
        ++spins;
        hwy::Pause();
      } else {
        const Clock::time_point before = Clock::now();
        std::this_thread::yield();
        note_wait(before);
      }
    }
  }

  void announce(int task) const {
    region_.progress[index_].finished.store(region_.earlier_tasks + task + 1, std::memory_order_release);
  }

  void note_wait(Clock::time_point since) {
    if (const Clock::duration waited = Clock::now() - since; waited >= ContentionGovernor::stall) stalled_ += waited;
  }

  // The first thread waits here, where it can yield, rather than in OpenMP's barrier, which only spins.
  void finish() {
    if (index_ == 0) {
      wait_for_all(region_.last - 1);
      region_.end = Clock::now();
    }
    region_.progress[index_].stalled = stalled_;
    announce(region_.last - 1);
  }

  Region& region_;
  int index_;
  int count_;
  int all_finished_ = 0;
  Clock::duration stalled_{};
};

void Team::run(std::span<const Task> tasks, int threads, const Frame& frame, std::span<double> seconds) {
  const auto count = static_cast<int>(tasks.size());
  // Counted first, so that if a library's call throws, the next run does not take this one's progress for its own.
  const std::int64_t earlier_tasks = std::exchange(earlier_tasks_, earlier_tasks_ + count);
  for (int first = 0; first < count;) {
    Region region{.frame = frame, .tasks = tasks.data(), .first = first, .last = first + 1, .seconds = seconds};
    region.earlier_tasks = earlier_tasks;
    region.most_parts = tasks[first].parts;
    while (!tasks[first].starts_threads && region.last < count && !tasks[region.last].starts_threads) {
      region.most_parts = std::max(region.most_parts, tasks[region.last++].parts);
    }
    run_region(region, threads);
    first = region.last;
  }
}

void Team::run_region(Region& region, int threads) {
  if (region.most_parts > 1) {
    region.start = Clock::now();
    threads = governor_.team_size(threads, region.start);
  }
  if (region.most_parts == 1 || threads == 1) return Worker(region, 0, 1).run();

  if (std::ssize(progress_) < threads) progress_ = std::vector<Progress>(threads);
  region.progress = progress_.data();
  region.inside.store(threads, std::memory_order_release);
  // The whole team even for fewer parts, since OpenMP ends the threads that a region leaves out.
  Worker::fork(region, threads);
  region.inside.load(std::memory_order_acquire);

  if (region.end == Clock::time_point{}) return;  // OpenMP gave one thread, as it does inside the user's own region
  const Clock::time_point now = Clock::now();
  Clock::duration stalled = now - region.end;
  for (int index = 0; index < std::min(threads, region.most_parts); ++index) {
    stalled = std::max(stalled, progress_[index].stalled);
  }
  governor_.report(stalled, now);
}

}  // namespace hayate::cpu
