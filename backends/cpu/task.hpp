// The unit that CPU threads share out, and what it sees when it runs.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hayate/backend/backend.hpp"
#include "planner/planner.hpp"

namespace hayate::cpu {

using backend::Op;
using backend::ScalarWord;
using planner::StorageId;
using Index = std::int64_t;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index multiple) { return divide_up(count, multiple) * multiple; }

/// Keeps the first data fault until a read takes it.
class FaultFlag {
 public:
  void raise(const backend::DataFault& fault) {
    if (!raised_.exchange(true, std::memory_order_relaxed)) fault_ = fault;
  }
  [[nodiscard]] bool is_raised() const { return raised_.load(std::memory_order_relaxed); }
  std::optional<backend::DataFault> take() {
    return raised_.exchange(false, std::memory_order_relaxed) ? std::optional(fault_) : std::nullopt;
  }

 private:
  std::atomic<bool> raised_{false};
  backend::DataFault fault_{};
};

/// One run's addresses and scalars.
class Frame {
 public:
  Frame(std::span<const planner::Location> locations, const backend::RunArguments& arguments, FaultFlag& fault)
      : locations_(locations.data()),
        buffers_(arguments.buffers.data()),
        arena_(arguments.arena),
        scalars_(arguments.scalars.data()),
        step_(arguments.step),
        fault_(&fault) {}

  template <class T>
  [[nodiscard]] T* at(StorageId storage) const {
    const planner::Location& location = locations_[storage];
    void* base = location.buffer == planner::Location::arena ? arena_ : buffers_[location.buffer];
    return static_cast<T*>(static_cast<void*>(static_cast<std::byte*>(base) + location.offset));
  }
  [[nodiscard]] const ScalarWord* scalars(int first) const { return scalars_ + first; }

  void raise_fault(Op op, Index value = 0, Index limit = 0) const { fault_->raise({op, value, limit, step_}); }
  [[nodiscard]] bool is_frozen() const { return fault_->is_raised(); }

 private:
  const planner::Location* locations_;
  void* const* buffers_;
  void* arena_;
  const ScalarWord* scalars_;
  backend::StepNumber step_;
  FaultFlag* fault_;
};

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

struct Task {
  enum class Fault : std::uint8_t { ignores, raises, obeys };
  using Body = std::function<void(const Frame&, Part)>;

  std::string name;
  Body run;
  int parts = 1;
  std::vector<StorageId> reads;
  std::vector<StorageId> writes;
  Fault fault = Fault::ignores;
  bool starts_threads = false;  ///< It calls a library that does, so it runs outside the team.

  // From order_tasks(): the last earlier tasks that must be over before this one starts.
  int after_shared = -1;  ///< Among those of several parts.
  int after_single = -1;  ///< Among those of one part, which the first thread runs.
  bool is_awaited = false;
};

/// Collects the tasks of one of the planner's kernels.
class TaskBuilder {
 public:
  TaskBuilder(planner::Schedule& schedule, int kernel, int threads, std::vector<Task>& tasks)
      : schedule_(schedule), kernel_(kernel), threads_(threads), tasks_(tasks) {}

  [[nodiscard]] int threads() const { return threads_; }

  /// How many parts work of about this many cycles is worth, given that it divides into `items` at most.
  [[nodiscard]] int parts_for(double cycles, Index items) const {
    constexpr double cycles_per_part = 1500;  // a few times the cost of waiting for another core
    return static_cast<int>(
        std::max(1.0, std::min({cycles / cycles_per_part, static_cast<double>(items), 1.0 * threads_})));
  }

  StorageId scratch(std::size_t bytes) { return schedule_.add_scratch(bytes, kernel_); }

  /// A task with the kernel's name, reads and writes, which the caller may change until it adds another.
  Task& add(int parts, Task::Body body) {
    const planner::Kernel& kernel = schedule_.kernels[kernel_];
    return tasks_.emplace_back(Task{kernel.name, std::move(body), parts, kernel.reads, kernel.writes});
  }

 private:
  planner::Schedule& schedule_;
  int kernel_;
  int threads_;
  std::vector<Task>& tasks_;
};

/// Calls `visit` with a value of the C++ type that stores `dtype`; for bool, that is uint8.
template <class Visit>
auto with_storage_type(DType dtype, Visit visit) {
  switch (dtype) {
    case float32:
      return visit(float{});
    case float64:
      return visit(double{});
    case int64:
      return visit(std::int64_t{});
    default:
      return visit(std::uint8_t{});
  }
}

}  // namespace hayate::cpu
