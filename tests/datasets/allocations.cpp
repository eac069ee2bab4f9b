#include "datasets/allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {
thread_local hayate::test::Allocations total;
}  // namespace

hayate::test::Allocations hayate::test::allocations_so_far() { return total; }

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++total.count;
  total.bytes += size;
  return std::malloc(std::max<std::size_t>(size, 1));
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, const std::nothrow_t& /*tag*/) noexcept { std::free(memory); }
