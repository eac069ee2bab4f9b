#include "hayate/nn/conv.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "default_parameters.hpp"

namespace hayate::nn {

Conv2d::Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel, const Conv2dOptions& options)
    : options_{options.stride, options.padding, options.dilation, options.groups} {
  if (std::min({in_channels, out_channels, kernel.height, kernel.width}) < 1) {
    throw Error("conv2d", fmt::format("expected positive sizes, got {} channels in, {} out and a {} x {} kernel",
                                      in_channels, out_channels, kernel.height, kernel.width));
  }
  if (options.groups < 1 || in_channels % options.groups != 0 || out_channels % options.groups != 0) {
    throw Error("conv2d", fmt::format("{} groups do not divide both {} channels in and {} out", options.groups,
                                      in_channels, out_channels));
  }
  set_default_parameters(weight, options.bias ? &bias : nullptr,
                         {out_channels, in_channels / options.groups, kernel.height, kernel.width});
}

Tensor Conv2d::forward(const Tensor& input) { return conv2d(input, weight, bias, options_); }

void Conv2d::members(Visitor& visit) {
  visit("weight", weight);
  visit("bias", bias);
}

}  // namespace hayate::nn
