// What the ops on images share.
#pragma once

#include <string_view>

#include "hayate/backend/window.hpp"
#include "record.hpp"

namespace hayate::detail {

using backend::Window;
using backend::WindowAxis;

/// Applies `op` to floating `input` as [N, C, H, W]. One image [C, H, W] gives one image.
template <class Apply>
Tensor on_images(std::string_view op, const Tensor& input, Apply apply) {
  const Shape shape = input.shape();
  if (shape.rank() != 3 && shape.rank() != 4) {
    fail(op, "expected images [N, C, H, W] or one image [C, H, W], got shape {}", shape);
  }
  if (shape.product(shape.rank() - 3, shape.rank()) == 0) fail(op, "the images of shape {} are empty", shape);
  check_floating(op, input);
  return shape.rank() == 4 ? apply(input) : apply(input.unsqueeze(0)).squeeze(0);
}

/// Refuses sizes that are out of range.
Window checked_window(std::string_view op, Size2d kernel, Size2d stride, Size2d padding, Size2d dilation);

/// The shape that `window` makes of `images`, with `channels`. Refuses a window that is larger than a padded image.
Shape slid_shape(std::string_view op, const Shape& images, std::int64_t channels, const Window& window,
                 bool ceil_mode = false);

}  // namespace hayate::detail
