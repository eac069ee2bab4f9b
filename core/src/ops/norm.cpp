#include "hayate/ops/norm.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "hayate/ops/creation.hpp"
#include "hayate/ops/elementwise.hpp"
#include "hayate/ops/update.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

constexpr auto real = ScalarWord::of_real;

// [N, C, ...] as images.
Tensor as_images(const Tensor& x) {
  const Shape shape = x.shape();
  return shape.rank() == 4 ? x : x.reshape({shape[0], shape[1], shape.product(2, shape.rank()), 1});
}

void check_batch_norm(const Tensor& input, const RunningStats& stats, const Tensor& weight, const Tensor& bias,
                      const BatchNormOptions& options) {
  constexpr std::string_view op = "batch_norm";
  const Shape shape = input.shape();
  if (shape.rank() < 2) fail(op, "expected input of shape [N, C, ...], got {}", shape);
  check_floating(op, input);
  for (const Tensor* each : {&stats.mean, &stats.var, &weight, &bias}) {
    if (!each->defined()) continue;
    if (each->dim() != 1) fail(op, "expected statistics and parameters of shape [C], got {}", each->shape());
    if (each->size(0) != shape[1]) fail(op, "expected {} channels, got shape {}", each->size(0), shape);
    check_alike(op, input, *each);
  }
  if (stats.mean.defined() != stats.var.defined()) fail(op, "expected both running statistics or neither");
  if (!stats.mean.defined() && !options.training) fail(op, "expected running statistics outside training");
  if (stats.mean.defined() && (stats.mean.requires_grad() || stats.var.requires_grad())) {
    fail(op, "expected running statistics that require no gradient");
  }
  if (!(options.eps >= 0 && std::isfinite(options.eps) && options.momentum >= 0 && options.momentum <= 1)) {
    fail(op, "expected a finite eps >= 0 and a momentum from 0 to 1, got {} and {}", options.eps, options.momentum);
  }
  if (options.training && shape[0] * shape.product(2, shape.rank()) == 1) {
    fail(op, "training needs more than one value in each channel, got shape {}; drop a last batch of one sample",
         shape);
  }
}

void update_stats(RunningStats& stats, const Tensor& mean, const Tensor& variance, double count, double momentum) {
  blend_update(stats.mean, mean, {1 - momentum, momentum}, stats.batches.defined() ? &stats.batches : nullptr);
  blend_update(stats.var, variance, {1 - momentum, momentum * count / (count - 1)});
}

// An empty batch has no statistics, but its parameters still get their gradients of zero.
Tensor pass_empty(Tensor x, const Tensor& weight, const Tensor& bias) {
  const Shape along_channels{x.size(1), 1, 1};
  if (weight.defined()) x = x * weight.reshape(along_channels);
  return bias.defined() ? x + bias.reshape(along_channels) : x;
}

// The input's gradient passes through the statistics only if they are the batch's own.
struct NormalizeRule {
  Gradients operator()(const Tensor& g) const {
    const auto [of_weight, of_bias] =
        record_both(Op::normalize_sums, {g, x, mean, variance}, mean.shape(), g.dtype(), {}, {real(eps)});
    if (is_of_batch) {
      return {record(Op::normalize_backward, {g, x, mean, variance, weight, of_weight, of_bias}, g.shape(), g.dtype(),
                     {}, {real(eps)}),
              of_weight, of_bias};
    }
    const Tensor zero = zeros_like(mean);
    return {record(Op::normalize, {g, zero, variance, weight, zero}, g.shape(), g.dtype(), {}, {real(eps)}), of_weight,
            of_bias};
  }

  Tensor x, mean, variance, weight;
  double eps;
  bool is_of_batch;
};

}  // namespace

Tensor batch_norm(const Tensor& input, RunningStats& stats, const Tensor& weight, const Tensor& bias,
                  const BatchNormOptions& options) {
  check_batch_norm(input, stats, weight, bias, options);
  const Tensor x = as_images(input);
  if (input.numel() == 0) return pass_empty(x, weight, bias).reshape(input.shape());
  const Shape channels{x.size(1)};
  Tensor mean = stats.mean;
  Tensor variance = stats.var;
  if (options.training) {
    std::tie(mean, variance) = record_both(Op::channel_moments, {x}, channels, x.dtype());
    const std::int64_t count = x.numel() / x.size(1);
    if (stats.mean.defined()) update_stats(stats, mean, variance, static_cast<double>(count), options.momentum);
  }

  const Tensor scale = weight.defined() ? weight : ones_like(mean);
  const Tensor shift = bias.defined() ? bias : zeros_like(mean);
  Tensor result =
      record(Op::normalize, {x, mean, variance, scale, shift}, x.shape(), x.dtype(), {}, {real(options.eps)});
  if (wants_gradient(x) || wants_gradient(scale) || wants_gradient(shift)) {
    attach_gradient(
        result, {&x, &scale, &shift},
        NormalizeRule{x.detach(), mean.detach(), variance.detach(), scale.detach(), options.eps, options.training});
  }
  return result.reshape(input.shape());
}

Tensor local_response_norm(const Tensor& input, std::int64_t size, const LocalResponseOptions& options) {
  constexpr std::string_view op = "local_response_norm";
  if (input.dim() < 3) fail(op, "expected input of shape [N, C, L, ...], got {}", input.shape());
  check_floating(op, input);
  if (size < 1 || size > max_elements) fail(op, "expected a size from 1 to {}, got {}", max_elements, size);
  if (!std::isfinite(options.alpha) || !std::isfinite(options.beta) || !std::isfinite(options.k)) {
    fail(op, "expected finite alpha, beta and k, got {}, {} and {}", options.alpha, options.beta, options.k);
  }
  if (input.numel() == 0) return input.clone();

  const Tensor x = as_images(input);
  const backend::Attributes attributes{static_cast<std::int32_t>(size)};
  auto results = record_both(Op::lrn, {x}, x.shape(), x.dtype(), attributes,
                             {real(options.alpha), real(options.beta), real(options.k)});
  if (wants_gradient(x)) {
    attach_gradient(results.first, {&x}, [=, images = x.detach(), ratios = results.second](const Tensor& g) {
      return record(Op::lrn_backward, {g, images, ratios}, g.shape(), g.dtype(), attributes,
                    {real(options.alpha), real(options.beta), real(options.k)});
    });
  }
  return results.first.reshape(input.shape());
}

}  // namespace hayate
