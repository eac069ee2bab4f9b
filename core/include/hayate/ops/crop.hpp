#pragma once

#include "hayate/tensor.hpp"

namespace hayate {

/// A window of `size` from each of images [N, C, H, W], with zeros where it passes the edge. `top` and `left` are
/// int64, and `mirrored` is bool and reverses the window's columns. Each has one element, or one for each image.
[[nodiscard]] Tensor crop(const Tensor& images, const Tensor& top, const Tensor& left, Size2d size,
                          const Tensor& mirrored = {});

}  // namespace hayate
