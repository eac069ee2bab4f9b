#include "hayate/nn/norm.hpp"

#include <fmt/format.h>

#include "hayate/ops/creation.hpp"

namespace hayate::nn {

BatchNorm::BatchNorm(std::int64_t channels, const BatchNormLayerOptions& options) : options_(options) {
  if (channels < 1) throw Error("batch_norm", fmt::format("expected at least 1 channel, got {}", channels));
  if (options.affine) {
    weight = Parameter(ones({channels}));
    bias = Parameter(zeros({channels}));
  }
  if (options.track_running_stats) stats = {zeros({channels}), ones({channels}), zeros({}, {.dtype = int64})};
}

Tensor BatchNorm::normalize(const Tensor& input) {
  return batch_norm(input, stats, weight, bias,
                    {is_training() || !options_.track_running_stats, options_.momentum, options_.eps});
}

void BatchNorm::members(Visitor& visit) {
  visit("weight", weight);
  visit("bias", bias);
  visit("running_mean", stats.mean);
  visit("running_var", stats.var);
  visit("num_batches_tracked", stats.batches);
}

Tensor BatchNorm1d::forward(const Tensor& input) {
  if (input.dim() != 2 && input.dim() != 3) {
    throw Error("batch_norm", "expected input [N, C] or [N, C, L], got shape " + to_string(input.shape()));
  }
  return normalize(input);
}

Tensor BatchNorm2d::forward(const Tensor& input) {
  if (input.dim() != 4)
    throw Error("batch_norm", "expected images [N, C, H, W], got shape " + to_string(input.shape()));
  return normalize(input);
}

}  // namespace hayate::nn
