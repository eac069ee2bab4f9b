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

#include "cpu/allocator.hpp"
#include "hayate/backend/backend.hpp"
#include "planner/planner.hpp"

namespace hayate::cpu {

using backend::Op;
using backend::ScalarWord;
using planner::StorageId;
using Index = std::int64_t;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index multiple) { return divide_up(count, multiple) * multiple; }

inline void prefetch(const void* start, Index bytes) {
  for (Index offset = 0; offset < bytes; offset += cache_line)
    __builtin_prefetch(static_cast<const char*>(start) + offset);
}

/// Keeps the first data fault until a read takes it.
class alignas(cache_line) FaultFlag {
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

/// Of each storage, for each thread if they have replicas, and otherwise once for all.
using Locations = std::vector<std::vector<planner::Location>>;

/// Through a weight's panels. Runs of a plan alternate, so that each starts on what the last left in cache.
enum class Direction : std::uint8_t { forwards, backwards };

/// One run's addresses and scalars.
class Frame {
 public:
  Frame(const Locations& locations, const backend::RunArguments& arguments, FaultFlag& fault, Direction direction)
      : all_locations_(&locations),
        locations_(locations.front().data()),
        buffers_(arguments.buffers),
        arena_(arguments.arena),
        scalars_(arguments.scalars),
        step_(arguments.step),
        fault_(&fault),
        direction_(direction) {}

  /// What another thread than the first sees.
  [[nodiscard]] Frame for_thread(int index) const {
    prefetch(buffers_.data(), static_cast<Index>(buffers_.size_bytes()));
    prefetch(scalars_.data(), static_cast<Index>(scalars_.size_bytes()));
    Frame frame = *this;
    if (index < std::ssize(*all_locations_)) frame.locations_ = (*all_locations_)[index].data();
    return frame;
  }

  template <class T>
  [[nodiscard]] T* at(StorageId storage) const {
    const planner::Location& location = locations_[storage];
    void* base = location.buffer == planner::Location::arena ? arena_ : buffers_[location.buffer];
    return static_cast<T*>(static_cast<void*>(static_cast<std::byte*>(base) + location.offset));
  }
  [[nodiscard]] const ScalarWord* scalars(int first) const { return scalars_.data() + first; }

  [[nodiscard]] Direction direction() const { return direction_; }

  void raise_fault(Op op, Index value = 0, Index limit = 0) const { fault_->raise({op, value, limit, step_}); }
  [[nodiscard]] bool is_frozen() const { return fault_->is_raised(); }

 private:
  const Locations* all_locations_;
  const planner::Location* locations_;
  std::span<void* const> buffers_;
  void* arena_;
  std::span<const ScalarWord> scalars_;
  backend::StepNumber step_;
  FaultFlag* fault_;
  Direction direction_;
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
  double cycles = 0;  ///< Roughly, on one thread. Unknown if zero, for a task whose parts cannot be run as one.
  StorageId read_by_all = planner::no_storage;  ///< What every part reads the whole of.
  Fault fault = Fault::ignores;
  bool starts_threads = false;  ///< It calls a library that does, so it runs outside the team.

  bool is_replicated = false;  ///< From replicate_tasks(): each thread does all of it, into memory of its own.

  // From order_tasks(): the last earlier tasks that must be over before this one starts.
  int after_shared = -1;  ///< Among those of several parts.
  int after_single = -1;  ///< Among those of one part, which the first thread runs.
  bool is_awaited = false;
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
