#include "pool.hpp"

#include <array>
#include <new>
#include <utility>

namespace hayate::detail {
namespace {

constexpr std::size_t granule = 32;
constexpr std::size_t size_classes = 16;
#ifdef __SANITIZE_ADDRESS__
constexpr int blocks_per_class = 0;  // reuse would hide a use after free
#else
constexpr int blocks_per_class = 4096;
#endif

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* head = nullptr;
  int room = 0;
};

// Trivially destructible, since static tensors are freed after their thread's destructors have run.
struct ThreadPool {
  std::array<FreeList, size_classes> lists{};
  bool opened = false;
};
constinit thread_local ThreadPool pool;

struct PoolLifetime {
  PoolLifetime() {
    pool.opened = true;
    for (FreeList& list : pool.lists) list.room = blocks_per_class;
  }
  ~PoolLifetime() {
    for (FreeList& list : pool.lists) {
      while (list.head != nullptr) ::operator delete(std::exchange(list.head, list.head->next));
      list.room = 0;
    }
  }
};

std::size_t size_class(std::size_t bytes) { return (bytes - 1) / granule; }

}  // namespace

void* Pooled::operator new(std::size_t bytes) {  // NOLINT(misc-new-delete-overloads)
  const std::size_t index = size_class(bytes);
  if (index < size_classes) {
    if (FreeList& list = pool.lists[index]; list.head != nullptr) {
      ++list.room;
      return std::exchange(list.head, list.head->next);
    }
    if (!pool.opened) thread_local const PoolLifetime lifetime;
  }
  return ::operator new((index + 1) * granule);
}

void Pooled::operator delete(void* block, std::size_t bytes) noexcept {
  if (const std::size_t index = size_class(bytes); index < size_classes) {
    if (FreeList& list = pool.lists[index]; list.room > 0) {
      --list.room;
      list.head = ::new (block) FreeBlock{list.head};
      return;
    }
  }
  ::operator delete(block);
}

}  // namespace hayate::detail
