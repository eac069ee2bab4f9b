#pragma once

#include "hayate/tensor.hpp"

namespace hayate {

/// The product of floating vectors and matrices. `a` may have leading batch dimensions; `b` may not.
[[nodiscard]] Tensor matmul(const Tensor& a, const Tensor& b);

/// input [..., in] times the transpose of weight [out, in], plus bias [out] if that is defined.
[[nodiscard]] Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias = {});

}  // namespace hayate
