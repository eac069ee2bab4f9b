#pragma once

#include <array>
#include <cstddef>
#include <mutex>

namespace hayate::cpu {

inline constexpr std::size_t cache_line = 64;

/// Blocks aligned to a cache line. Some freed ones are kept, since a step asks for the same sizes as the last.
class Allocator {
 public:
  void* allocate(std::size_t bytes);
  void deallocate(void* address, std::size_t bytes) noexcept;
  void trim() noexcept;

 private:
  struct FreeBlock {
    FreeBlock* next;
    std::size_t bytes;
  };

  void trim_locked() noexcept;

  std::mutex mutex_;
  std::array<FreeBlock*, 256> kept_{};  // by size class
  std::size_t kept_bytes_ = 0;
};

}  // namespace hayate::cpu
