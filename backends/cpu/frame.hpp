// What a task sees when it runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/allocator.hpp"
#include "hayate/backend/backend.hpp"
#include "planner/numbers.hpp"
#include "planner/planner.hpp"

namespace hayate::cpu {

using backend::Op;
using backend::ScalarWord;
using planner::divide_up;
using planner::Index;
using planner::round_up;
using planner::StorageId;
using planner::with_storage_type;

inline void prefetch(const void* start, Index bytes) {
  for (Index offset = 0; offset < bytes; offset += cache_line)
    __builtin_prefetch(static_cast<const char*>(start) + offset);
}

/// Keeps the first data fault until a read clears it.
class alignas(cache_line) FaultFlag {
 public:
  void raise(const backend::DataFault& fault) {
    if (!raised_.exchange(true, std::memory_order_relaxed)) fault_ = fault;
  }
  [[nodiscard]] bool is_raised() const { return raised_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::optional<backend::DataFault> standing() const {
    return is_raised() ? std::optional(fault_) : std::nullopt;
  }
  void clear() { raised_.store(false, std::memory_order_relaxed); }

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
    prefetch(static_cast<const void*>(buffers_.data()), static_cast<Index>(buffers_.size_bytes()));
    prefetch(scalars_.data(), static_cast<Index>(scalars_.size_bytes()));
    Frame frame = *this;
    if (index < std::ssize(*all_locations_)) frame.locations_ = (*all_locations_)[index].data();
    return frame;
  }

  template <class T>
  [[nodiscard]] T* at(StorageId storage) const {
    const planner::Location& location = locations_[storage];
    void* base = location.buffer == planner::Location::arena ? arena_ : buffers_[location.buffer];
    return reinterpret_cast<T*>(static_cast<std::byte*>(base) + location.offset);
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

}  // namespace hayate::cpu
