#pragma once

#include <cmath>

#include "hayate/nn/init.hpp"
#include "hayate/nn/parameter.hpp"
#include "hayate/ops/creation.hpp"

namespace hayate::nn {

/// As PyTorch starts a weight [out, in, ...] and its bias, if there is one: uniform within 1 / sqrt(fan in).
inline void set_default_parameters(Parameter& weight, Parameter* bias, const Shape& shape) {
  weight = Parameter(zeros(shape));
  const double bound = 1 / std::sqrt(static_cast<double>(shape.product(1, shape.rank())));
  init::uniform(weight, -bound, bound);
  if (bias == nullptr) return;
  *bias = Parameter(zeros({shape[0]}));
  init::uniform(*bias, -bound, bound);
}

}  // namespace hayate::nn
