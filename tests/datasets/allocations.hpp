#pragma once

#include <cstddef>

namespace hayate::test {

struct Allocations {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

/// All that this thread has asked of operator new.
Allocations allocations_so_far();

template <class Action>
Allocations allocations_of(const Action& action) {
  const Allocations before = allocations_so_far();
  action();
  const Allocations after = allocations_so_far();
  return {after.count - before.count, after.bytes - before.bytes};
}

}  // namespace hayate::test
