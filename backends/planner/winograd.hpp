#pragma once

#include "planner/images.hpp"

namespace hayate::planner {

/// Whether formulas/winograd.inc can compute a convolution.
constexpr bool suits_winograd(const Sliding& conv) {
  const auto is_plain = [](const Slide& slide) { return slide.stride == 1 && slide.dilation == 1; };
  return conv.groups == 1 && is_plain(conv.rows) && is_plain(conv.columns) && conv.rows.kernel == conv.columns.kernel &&
         (conv.rows.kernel == 3 || conv.rows.kernel == 5);
}

/// The convolution that gives the input's gradient of one with stride 1, once its filters are turned half round and
/// their channels exchanged. Its padding may be negative.
constexpr Sliding reversed(Sliding conv) {
  std::swap(conv.in_channels, conv.out_channels);
  for (Slide* slide : {&conv.rows, &conv.columns}) {
    std::swap(slide->inputs, slide->outputs);
    slide->padding = slide->extent() - 1 - slide->padding;
  }
  return conv;
}

}  // namespace hayate::planner
