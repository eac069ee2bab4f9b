#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "buffer.hpp"
#include "hayate/backend/program.hpp"
#include "hayate/device.hpp"
#include "ref.hpp"

namespace hayate::detail {

class Tape;

struct Storage {
  Ref<Buffer> buffer;
  backend::Layout layout = backend::Layout::row_major;
};

/// An immutable array: either pending on a tape, or stored.
class Value : public Counted {
 public:
  Value(const Shape& value_shape, DType value_dtype, Device value_device, Tape& tape, backend::NodeId node)
      : shape(value_shape), dtype(value_dtype), device(value_device), node_(node), tape_(&tape) {}
  Value(const Shape& value_shape, DType value_dtype, Device value_device, Ref<Buffer> buffer)
      : shape(value_shape), dtype(value_dtype), device(value_device), storage_{std::move(buffer)} {}

  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(shape.numel()) * size_of(dtype); }

  /// The tape that will compute it, or null once it is stored.
  [[nodiscard]] Tape* pending_on() const { return tape_.load(std::memory_order_acquire); }
  [[nodiscard]] backend::NodeId node() const { return node_; }

  /// Locked, because any thread's plan may change a parameter's layout.
  [[nodiscard]] Storage storage() const {
    const std::lock_guard lock(mutex_);
    return storage_;
  }
  void store(Storage storage) {
    {
      const std::lock_guard lock(mutex_);
      std::swap(storage_, storage);
    }
    tape_.store(nullptr, std::memory_order_release);
  }

  /// Whether the caller's reference is the only way to reach the memory.
  [[nodiscard]] bool is_unshared() const { return has_one_owner() && storage_.buffer->has_one_owner(); }

  void mark_parameter() { is_parameter_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_parameter() const { return is_parameter_.load(std::memory_order_relaxed); }

  const Shape shape;
  const DType dtype;
  const Device device;

 private:
  std::atomic<bool> is_parameter_{false};
  backend::NodeId node_ = 0;
  std::atomic<Tape*> tape_{nullptr};
  mutable std::mutex mutex_;
  Storage storage_;
};

}  // namespace hayate::detail
