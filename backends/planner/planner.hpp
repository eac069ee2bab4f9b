// The planning that all backends share. It sees only the program, and takes time linear in its length.
#pragma once

#include <cstddef>
#include <vector>

#include "hayate/backend/backend.hpp"
#include "planner/images.hpp"
#include "planner/kernel.hpp"

namespace hayate::planner {

/// What a backend's kernels can do.
class Target {
 public:
  virtual ~Target() = default;
  /// Whether this product can hand its result to a chain.
  [[nodiscard]] virtual bool fuses_product(const Node& product) const = 0;
  /// Whether the product that makes the gradient of a parameter in this layout can also apply its update.
  [[nodiscard]] virtual bool fuses_update(Layout parameter) const = 0;
  /// Whether a chain should keep a register for each value that is the same for all its elements.
  [[nodiscard]] virtual bool hoists_invariants() const = 0;
  /// The layout in which to keep a parameter that is a product's right operand.
  [[nodiscard]] virtual Layout weight_layout(const Node& weight, bool transposed) const = 0;
  /// The layout for a value that a product's chain makes, if all its readers can take it.
  [[nodiscard]] virtual Layout activation_layout(const Node& value) const = 0;
  /// Whether a primitive can, as products and their chains always do.
  [[nodiscard]] virtual bool reads_activation_layout(const Node& primitive) const = 0;
  /// Whether a convolution's weight gradient is best made straight from the gradient of the max-pool after it, where
  /// about `nonzeros` of each channel in each image are not zero.
  [[nodiscard]] virtual bool reads_pooled_gradient(const Sliding& conv, DType dtype, double nonzeros) const = 0;
  /// Whether a primitive on images of this shape is best given them row-major, where they all lie so.
  [[nodiscard]] virtual bool reads_planes(Op /*op*/, const Shape& /*images*/) const { return false; }
  /// Whether a weight's panels hold its elements and no padding, so that work which ignores their order can go straight
  /// through them. Products must then be able to write such panels.
  [[nodiscard]] virtual bool has_dense_panels(const Operand& /*weight*/) const { return false; }
  [[nodiscard]] virtual std::size_t bytes_of(const Operand& operand) const = 0;
};

struct Storage {
  std::size_t bytes = 0;
  int input = -1;  ///< Its number, if it is one of the run's input buffers.
  int first_kernel = 0;
  int last_kernel = 0;
};

struct Schedule {
  struct Result {
    NodeId node;
    StorageId storage;
    Layout layout;
  };

  /// Working memory for a range of kernels.
  StorageId add_scratch(std::size_t bytes, int first_kernel, int last_kernel) {
    storages.push_back({.bytes = bytes, .first_kernel = first_kernel, .last_kernel = last_kernel});
    return static_cast<StorageId>(storages.size()) - 1;
  }

  std::vector<Kernel> kernels;
  std::vector<Storage> storages;
  std::vector<Result> results;
  int input_count = 0;
};

/// Fuses ops into kernels, chooses layouts, and decides what is overwritten in place.
Schedule make_schedule(const backend::Program& program, const Target& target);

struct Location {
  static constexpr int arena = -1;
  int buffer = arena;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  [[nodiscard]] bool overlaps(const Location& other) const {
    return buffer == other.buffer && offset < other.offset + other.bytes && other.offset < offset + bytes;
  }
};

struct MemoryPlan {
  backend::MemoryNeeds needs;
  std::vector<Location> locations;  ///< Of each storage.
};

/// Gives each result a buffer and everything else a place in the arena, given that kernels take effect in order.
/// Sharing memory makes unrelated kernels wait for each other, so none is reused until the arena is past `reuse_above`.
MemoryPlan plan_memory(const Schedule& schedule, std::size_t alignment, std::size_t reuse_above = std::size_t{2} << 20);

}  // namespace hayate::planner
