#pragma once

#include <cstddef>

namespace hayate::detail {

/// A base for the small objects that every op makes. Each thread keeps those it frees, so that a loop which has run
/// once does not call the allocator again.
struct Pooled {
  static void* operator new(std::size_t bytes);  // NOLINT(misc-new-delete-overloads): the sized delete is its pair
  static void operator delete(void* block, std::size_t bytes) noexcept;
};

}  // namespace hayate::detail
