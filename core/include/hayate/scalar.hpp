#pragma once

#include <concepts>
#include <cstdint>

#include "hayate/dtype.hpp"

namespace hayate {

/// A plain number beside a tensor, as in `x * 0.5`. It remembers whether it was a bool, an integer or a real.
class Scalar {
 public:
  // NOLINTBEGIN(google-explicit-constructor): numbers convert silently, as they do in Python
  template <std::integral T>
  Scalar(T value)
      : real_(static_cast<double>(value)),
        integer_(static_cast<std::int64_t>(value)),
        dtype_(std::same_as<T, bool> ? boolean : int64) {}
  template <std::floating_point T>
  Scalar(T value) : real_(static_cast<double>(value)), dtype_(float32) {}
  // NOLINTEND(google-explicit-constructor)

  /// The dtype that a tensor made from this number alone has.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] double real() const { return real_; }
  /// Exact, where the number is not floating.
  [[nodiscard]] std::int64_t integer() const { return integer_; }

 private:
  double real_;
  std::int64_t integer_ = 0;
  DType dtype_;
};

}  // namespace hayate
