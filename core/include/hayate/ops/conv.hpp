#pragma once

#include <cstdint>

#include "hayate/tensor.hpp"

namespace hayate {

struct ConvOptions {
  Size2d stride = 1;
  Size2d padding = 0;  ///< Zeros, on both sides.
  Size2d dilation = 1;
  std::int64_t groups = 1;
};

/// Correlates input [N, C, H, W], or one image [C, H, W], with weight [K, C / groups, R, S], and adds bias [K] if that
/// is defined.
[[nodiscard]] Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                            const ConvOptions& options = {});

}  // namespace hayate
