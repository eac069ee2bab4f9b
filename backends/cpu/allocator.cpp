#include "cpu/allocator.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>

#include "hayate/error.hpp"

namespace hayate::cpu {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool is_exact = true;  // rounding and reuse would hide a kernel's stray access
#else
constexpr bool is_exact = false;
#endif

constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;
constexpr std::size_t huge_page = std::size_t{2} << 20;

struct SizeClass {
  std::size_t index;
  std::size_t bytes;
};

// Four classes to each doubling. The slack of a large block is never touched, so it takes no memory.
SizeClass class_of(std::size_t bytes) {
  const std::size_t last = std::max(bytes, cache_line) - 1;
  const auto shift = static_cast<std::size_t>(std::bit_width(last)) - 3;
  return {4 * shift + (last >> shift) - 4, is_exact ? bytes : ((last >> shift) + 1) << shift};
}

bool is_mapped(std::size_t bytes) { return !is_exact && bytes >= huge_page / 2; }

// Mapped directly, so that freeing returns it to the system; on a huge page's boundary, for fewer faults and TLB
// misses.
void* map(std::size_t bytes) {
  void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  std::byte* block = static_cast<std::byte*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(block + bytes, huge_page - before);
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void* obtain(std::size_t bytes) {
  return is_mapped(bytes) ? map(bytes) : ::operator new(bytes, std::align_val_t{cache_line}, std::nothrow);
}

void release(void* block, std::size_t bytes) {
  if (is_mapped(bytes)) {
    munmap(block, bytes);
  } else {
    ::operator delete(block, std::align_val_t{cache_line});
  }
}

}  // namespace

void* Allocator::allocate(std::size_t bytes) {
  const SizeClass size = class_of(bytes);
  {
    const std::lock_guard lock(mutex_);
    if (FreeBlock*& head = kept_[size.index]; head != nullptr) {
      kept_bytes_ -= size.bytes;
      return std::exchange(head, head->next);
    }
  }
  void* block = obtain(size.bytes);
  if (block == nullptr) throw Error("cpu", fmt::format("out of memory, asking for {} bytes", bytes));
  return block;
}

void Allocator::deallocate(void* address, std::size_t bytes) noexcept {
  const SizeClass size = class_of(bytes);
  if (is_exact || size.bytes > max_kept_bytes) return release(address, size.bytes);
  const std::lock_guard lock(mutex_);
  if (kept_bytes_ + size.bytes > max_kept_bytes) trim_locked();
  kept_[size.index] = ::new (address) FreeBlock{kept_[size.index], size.bytes};
  kept_bytes_ += size.bytes;
}

void Allocator::trim() noexcept {
  const std::lock_guard lock(mutex_);
  trim_locked();
}

void Allocator::trim_locked() noexcept {
  for (FreeBlock*& head : kept_) {
    while (head != nullptr) {
      FreeBlock* block = std::exchange(head, head->next);
      release(block, block->bytes);
    }
  }
  kept_bytes_ = 0;
}

}  // namespace hayate::cpu
