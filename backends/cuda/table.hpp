// A plan's description of its tasks, which the host writes once and the GPU reads on every run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "planner/numbers.hpp"

namespace hayate::cuda {

using planner::divide_up;
using planner::Index;

/// Consecutive objects in a table.
template <class T>
struct Entries {
  std::uint32_t offset = 0;
  int count = 0;
};

class Table {
 public:
  template <class T>
  Entries<T> add(const std::vector<T>& objects) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto offset = static_cast<std::size_t>(planner::round_up(std::ssize(bytes_), alignof(T)));
    bytes_.resize(offset + objects.size() * sizeof(T));
    if (!objects.empty()) std::memcpy(&bytes_[offset], objects.data(), objects.size() * sizeof(T));
    return {static_cast<std::uint32_t>(offset), static_cast<int>(objects.size())};
  }

  /// Pads it to a multiple, and gives its size.
  std::uint32_t align(std::uint32_t multiple) {
    bytes_.resize(static_cast<std::size_t>(planner::round_up(std::ssize(bytes_), multiple)));
    return static_cast<std::uint32_t>(bytes_.size());
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

enum class TaskKind : std::uint8_t {
  chain,
  update,
  reduce,
  index,
  softmax,
  check,
  crop,
  pool,
  channel_sums,
  normalize,
  lrn,
  sum_of_parts,
  conv_element,
  // These need twice the registers.
  product,
  tiled_product,
  patch_product,
  sparse_gradient,
  winograd
};

constexpr bool is_heavy(TaskKind kind) { return kind >= TaskKind::product; }

/// A block copies a task's description, with the arrays that it points to, into shared memory before it runs the task.
struct alignas(16) TaskEntry {
  static constexpr std::uint32_t alignment = 16;
  static constexpr std::uint32_t most_bytes = 6144;

  TaskKind kind;
  std::uint32_t begin;
  std::uint32_t description;
  std::uint32_t end;
};

/// Tasks that the same blocks run one after another. A launch runs its lanes side by side.
struct Lane {
  unsigned first_block;
  TaskEntry first_task;  ///< Again, to save a trip to memory.
  Entries<TaskEntry> tasks;
};

}  // namespace hayate::cuda
