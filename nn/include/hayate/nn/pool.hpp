// The pools of hayate/ops/pool.hpp, as layers.
#pragma once

#include "hayate/nn/module.hpp"
#include "hayate/ops/pool.hpp"

namespace hayate::nn {

class MaxPool2d : public Module {
 public:
  explicit MaxPool2d(Size2d kernel, const MaxPoolOptions& options = {}) : kernel_(kernel), options_(options) {}

  Tensor forward(const Tensor& input) override { return max_pool2d(input, kernel_, options_); }

 private:
  Size2d kernel_;
  MaxPoolOptions options_;
};

class AvgPool2d : public Module {
 public:
  explicit AvgPool2d(Size2d kernel, const AvgPoolOptions& options = {}) : kernel_(kernel), options_(options) {}

  Tensor forward(const Tensor& input) override { return avg_pool2d(input, kernel_, options_); }

 private:
  Size2d kernel_;
  AvgPoolOptions options_;
};

class AdaptiveAvgPool2d : public Module {
 public:
  explicit AdaptiveAvgPool2d(Size2d size) : size_(size) {}

  Tensor forward(const Tensor& input) override { return adaptive_avg_pool2d(input, size_); }

 private:
  Size2d size_;
};

}  // namespace hayate::nn
