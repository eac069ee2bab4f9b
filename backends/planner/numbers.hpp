// Arithmetic on sizes, and the C++ type of a dtype. All of it is constexpr, so that a GPU's kernels can call it too.
#pragma once

#include <cstdint>

#include "hayate/dtype.hpp"

namespace hayate::planner {

using Index = std::int64_t;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }
constexpr Index round_up(Index count, Index multiple) { return divide_up(count, multiple) * multiple; }

/// Calls `visit` with a value of the C++ type that stores `dtype`; for bool, that is uint8.
template <class Visit>
constexpr auto with_storage_type(DType dtype, Visit visit) {
  switch (dtype) {
    case float32:
      return visit(float{});
    case float64:
      return visit(double{});
    case int64:
      return visit(std::int64_t{});
    default:
      return visit(std::uint8_t{});
  }
}

/// The same for a floating dtype.
template <class Visit>
constexpr auto with_real_type(DType dtype, Visit visit) {
  return dtype == float32 ? visit(float{}) : visit(double{});
}

}  // namespace hayate::planner
