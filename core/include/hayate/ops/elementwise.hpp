// Elementwise ops, with PyTorch's broadcasting and type promotion.
#pragma once

#include <type_traits>

#include "hayate/tensor.hpp"

namespace hayate {

/// An argument that may be a tensor or a plain number. At least one argument of an op must be a tensor.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor): both `x * y` and `x * 0.5`
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  Operand(Scalar scalar) : scalar_(scalar) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : scalar_(number) {}
  // NOLINTEND(google-explicit-constructor)

  /// Null for a number.
  [[nodiscard]] const Tensor* tensor() const { return tensor_; }
  [[nodiscard]] Scalar scalar() const { return scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_ = 0;
};

[[nodiscard]] Tensor operator-(const Tensor& x);
[[nodiscard]] Tensor abs(const Tensor& x);
[[nodiscard]] Tensor square(const Tensor& x);
[[nodiscard]] Tensor sqrt(const Tensor& x);
[[nodiscard]] Tensor exp(const Tensor& x);
[[nodiscard]] Tensor log(const Tensor& x);
[[nodiscard]] Tensor sin(const Tensor& x);
[[nodiscard]] Tensor cos(const Tensor& x);
[[nodiscard]] Tensor tanh(const Tensor& x);
[[nodiscard]] Tensor relu(const Tensor& x);
/// Clamped to [0, 6].
[[nodiscard]] Tensor relu6(const Tensor& x);

[[nodiscard]] Tensor operator+(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator-(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator*(const Operand& a, const Operand& b);
/// True division: integers give float32.
[[nodiscard]] Tensor operator/(const Operand& a, const Operand& b);
/// NaN if either is.
[[nodiscard]] Tensor maximum(const Operand& a, const Operand& b);
[[nodiscard]] Tensor minimum(const Operand& a, const Operand& b);

[[nodiscard]] Tensor operator==(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator!=(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator<(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator<=(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator>(const Operand& a, const Operand& b);
[[nodiscard]] Tensor operator>=(const Operand& a, const Operand& b);

[[nodiscard]] Tensor logical_not(const Tensor& x);
[[nodiscard]] Tensor logical_and(const Tensor& a, const Tensor& b);
[[nodiscard]] Tensor logical_or(const Tensor& a, const Tensor& b);
[[nodiscard]] Tensor isnan(const Tensor& x);
[[nodiscard]] Tensor isfinite(const Tensor& x);

/// `a` where the bool `condition` holds, else `b`.
[[nodiscard]] Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

}  // namespace hayate
