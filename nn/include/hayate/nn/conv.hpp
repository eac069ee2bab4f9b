#pragma once

#include <cstdint>

#include "hayate/nn/module.hpp"
#include "hayate/ops/conv.hpp"

namespace hayate::nn {

struct Conv2dOptions {
  Size2d stride = 1;
  Size2d padding = 0;
  Size2d dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
};

/// [N, in, H, W] to [N, out, H', W']. Its parameters start uniform within 1 / sqrt(in / groups * the kernel's area).
class Conv2d : public Module {
 public:
  Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel, const Conv2dOptions& options = {});

  Tensor forward(const Tensor& input) override;

  Parameter weight;  ///< [out, in / groups, height, width]
  Parameter bias;    ///< [out], or undefined

 protected:
  void members(Visitor& visit) override;

 private:
  ConvOptions options_;
};

}  // namespace hayate::nn
