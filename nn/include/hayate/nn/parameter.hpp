#pragma once

#include <memory>

#include "hayate/tensor.hpp"

namespace hayate::nn {

namespace detail {
/// Calls release_cached_memory() when its last copy is destroyed. Declared before an object's tensors, it outlives
/// them, so the memory that they leave goes back to the system.
class MemoryRelease {
 public:
  MemoryRelease() = default;
  [[nodiscard]] static MemoryRelease armed();

 private:
  std::shared_ptr<void> copies_;
};
}  // namespace detail

/// A tensor that a module trains. Copies share one slot, as a Tensor's do, so assigning one to another ties them.
class Parameter : private detail::MemoryRelease, public Tensor {
 public:
  /// Undefined, as the bias of a layer that has none.
  Parameter() = default;
  /// A new leaf that starts at `value` and requires a gradient.
  explicit Parameter(const Tensor& value);
};

}  // namespace hayate::nn
