// Pools over input [N, C, H, W], or one image [C, H, W]. Padding may be at most half of the kernel.
#pragma once

#include <optional>

#include "hayate/tensor.hpp"

namespace hayate {

struct MaxPoolOptions {
  std::optional<Size2d> stride{};  ///< By default, the kernel's size.
  Size2d padding = 0;              ///< It is never the maximum.
  Size2d dilation = 1;
  bool ceil_mode = false;  ///< Keep a last window that hangs over the edge.
};

/// NaN where the window holds one. An image may have at most 2^24 pixels.
[[nodiscard]] Tensor max_pool2d(const Tensor& input, Size2d kernel, const MaxPoolOptions& options = {});

struct AvgPoolOptions {
  std::optional<Size2d> stride{};
  Size2d padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
};

[[nodiscard]] Tensor avg_pool2d(const Tensor& input, Size2d kernel, const AvgPoolOptions& options = {});

/// Averages over windows that cover the image and give a result of `size`.
[[nodiscard]] Tensor adaptive_avg_pool2d(const Tensor& input, Size2d size);

}  // namespace hayate
