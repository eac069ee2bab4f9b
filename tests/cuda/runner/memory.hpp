#pragma once

#include <cstddef>
#include <cstdint>

namespace hayate::runner {

enum class MemoryKind : std::uint8_t { pageable, pinned, device };

struct Place {
  MemoryKind kind = MemoryKind::pageable;
  int device = -1;  // for device memory

  bool is_on(int index) const { return kind == MemoryKind::device && device == index; }
};

/// Where `bytes` bytes at `address` lie. Refuses a range that starts in an allocation and runs past its end.
Place locate(const void* address, std::size_t bytes);

}  // namespace hayate::runner
