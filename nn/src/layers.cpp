#include "hayate/nn/layers.hpp"

#include <fmt/format.h>

#include "default_parameters.hpp"
#include "hayate/core.hpp"

namespace hayate::nn {

Dense::Dense(std::int64_t in_features, std::int64_t out_features, DenseOptions options) {
  if (in_features < 1 || out_features < 1) {
    throw Error("dense",
                fmt::format("expected positive numbers of features, got {} in and {} out", in_features, out_features));
  }
  set_default_parameters(weight, options.bias ? &bias : nullptr, {out_features, in_features});
}

Tensor Dense::forward(const Tensor& input) {
  const Shape shape = input.shape();
  const std::int64_t in_features = weight.size(1);
  if (shape.rank() == 0 || shape[shape.rank() - 1] != in_features) {
    const bool fits_if_flat = shape.rank() > 2 && shape.product(1, shape.rank()) == in_features;
    throw Error("dense", fmt::format("expected {} input features, got shape {}{}", in_features, to_string(shape),
                                     fits_if_flat ? "; add Flatten before it" : ""));
  }
  return linear(input, weight, bias);
}

void Dense::members(Visitor& visit) {
  visit("weight", weight);
  visit("bias", bias);
}

Tensor ReLU::forward(const Tensor& input) { return relu(input); }

Tensor ReLU6::forward(const Tensor& input) { return relu6(input); }

Dropout::Dropout(double p) : p_(p) {
  if (!(p >= 0 && p <= 1)) throw Error("dropout", fmt::format("expected a probability from 0 to 1, got {}", p));
}

Tensor Dropout::forward(const Tensor& input) { return dropout(input, p_, is_training()); }

Tensor Flatten::forward(const Tensor& input) { return input.flatten(start_dim_, end_dim_); }

Tensor Softmax::forward(const Tensor& input) { return softmax(input, dim_); }

}  // namespace hayate::nn
