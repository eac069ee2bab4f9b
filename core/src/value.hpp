#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "buffer.hpp"
#include "hayate/backend/program.hpp"
#include "hayate/device.hpp"
#include "hayate/error.hpp"
#include "ref.hpp"

namespace hayate::detail {

class Tape;

struct Storage {
  Ref<Buffer> buffer;
  backend::Layout layout = backend::Layout::row_major;
};

/// Where a value was recorded.
struct Origin {
  Tape* tape = nullptr;     ///< Null for one that came from the host.
  std::uint64_t flush = 0;  ///< Which of that tape's flushes computes it.
  backend::NodeId node = 0;
};

/// An immutable array: pending on a tape, and then stored, or lost if there was no way to compute it.
class Value : public Counted {
 public:
  Value(const Shape& value_shape, DType value_dtype, Device value_device, const Origin& value_origin)
      : shape(value_shape), dtype(value_dtype), device(value_device), origin(value_origin), state_(State::pending) {}
  Value(const Shape& value_shape, DType value_dtype, Device value_device, Ref<Buffer> buffer)
      : shape(value_shape), dtype(value_dtype), device(value_device), storage_{std::move(buffer)} {}

  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(shape.numel()) * size_of(dtype); }

  /// The tape that will compute it, or null once it is stored or lost.
  [[nodiscard]] Tape* pending_on() const { return state() == State::pending ? origin.tape : nullptr; }
  void refuse_if_lost() const {
    if (state() == State::lost) throw Error("tensor", "an earlier error, such as lack of memory, left it uncomputed");
  }

  /// Locked, because any thread's plan may change a parameter's layout.
  [[nodiscard]] Storage storage() const {
    const std::lock_guard lock(mutex_);
    return storage_;
  }
  /// Without a buffer, the value is lost.
  void store(Storage storage) {
    const State next = storage.buffer ? State::stored : State::lost;
    {
      const std::lock_guard lock(mutex_);
      std::swap(storage_, storage);
    }
    state_.store(next, std::memory_order_release);
  }

  /// Whether the caller's reference is the only way to reach the memory.
  [[nodiscard]] bool is_unshared() const { return has_one_owner() && storage_.buffer->has_one_owner(); }

  void mark_parameter() { is_parameter_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_parameter() const { return is_parameter_.load(std::memory_order_relaxed); }

  const Shape shape;
  const DType dtype;
  const Device device;
  const Origin origin{};

 private:
  enum class State : std::uint8_t { pending, stored, lost };
  [[nodiscard]] State state() const { return state_.load(std::memory_order_acquire); }

  std::atomic<bool> is_parameter_{false};
  std::atomic<State> state_{State::stored};
  mutable std::mutex mutex_;
  Storage storage_;
};

}  // namespace hayate::detail
