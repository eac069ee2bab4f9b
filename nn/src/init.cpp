#include "hayate/nn/init.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <string_view>

#include "hayate/core.hpp"

namespace hayate::nn::init {
namespace {

// Redrawing takes about log(elements) / share rounds, where `share` of all draws land within the bounds.
constexpr double least_share_within_bounds = 0.001;

void overwrite(Tensor& tensor, const Tensor& values) {
  const NoGrad no_grad;
  tensor.assign(values);
}

TensorOptions floating_like(std::string_view op, const Tensor& tensor) {
  if (!is_floating(tensor.dtype())) {
    throw Error(op, fmt::format("expected a floating tensor, got {}", to_string(tensor.dtype())));
  }
  return {.dtype = tensor.dtype(), .device = tensor.device()};
}

Tensor normal_like(std::string_view op, const Tensor& tensor, NormalOptions options) {
  if (!std::isfinite(options.mean) || !std::isfinite(options.std) || options.std < 0) {
    throw Error(op, fmt::format("expected a finite mean and std >= 0, got {} and {}", options.mean, options.std));
  }
  return randn(tensor.shape(), floating_like(op, tensor)) * options.std + options.mean;
}

void uniform_with_std(Tensor& tensor, double std) {
  const double bound = std::numbers::sqrt3 * std;
  uniform(tensor, -bound, bound);
}

double fan(std::string_view op, const Tensor& weight, FanMode mode) {
  const Shape shape = weight.shape();
  if (shape.rank() < 2 || shape.numel() == 0) {
    throw Error(op, fmt::format("expected weights shaped [out, in, ...], got shape {}", to_string(shape)));
  }
  return static_cast<double>(shape[mode == FanMode::fan_in ? 1 : 0] * shape.product(2, shape.rank()));
}

double xavier_std(std::string_view op, const Tensor& weight, double gain) {
  return gain * std::sqrt(2 / (fan(op, weight, FanMode::fan_in) + fan(op, weight, FanMode::fan_out)));
}

double gain_of(const KaimingOptions& options) {
  switch (options.nonlinearity) {
    case Nonlinearity::tanh:
      return 5.0 / 3;
    case Nonlinearity::relu:
      return std::numbers::sqrt2;
    case Nonlinearity::leaky_relu:
      return std::sqrt(2 / (1 + options.a * options.a));
    case Nonlinearity::linear:
      break;
  }
  return 1;
}

double kaiming_std(std::string_view op, const Tensor& weight, const KaimingOptions& options) {
  return gain_of(options) / std::sqrt(fan(op, weight, options.mode));
}

}  // namespace

void zeros(Tensor& tensor) { constant(tensor, 0); }

void constant(Tensor& tensor, Scalar value) { overwrite(tensor, full_like(tensor, value)); }

void uniform(Tensor& tensor, double low, double high) {
  if (!std::isfinite(high - low) || low > high) {
    throw Error("uniform", fmt::format("expected finite bounds with low <= high, got {} and {}", low, high));
  }
  overwrite(tensor, rand(tensor.shape(), floating_like("uniform", tensor)) * (high - low) + low);
}

void normal(Tensor& tensor, NormalOptions options) { overwrite(tensor, normal_like("normal", tensor, options)); }

void trunc_normal(Tensor& tensor, TruncNormalOptions options) {
  const auto draw = [&] { return normal_like("trunc_normal", tensor, {.mean = options.mean, .std = options.std}); };
  const auto share_below = [&](double x) {
    return std::erfc((options.mean - x) / options.std / std::numbers::sqrt2) / 2;
  };

  Tensor values = draw();
  if (!(share_below(options.b) - share_below(options.a) >= least_share_within_bounds)) {
    throw Error("trunc_normal", fmt::format("almost no draw with mean {} and std {} lies in [{}, {}]", options.mean,
                                            options.std, options.a, options.b));
  }
  const auto outside = [&] { return logical_or(values<options.a, values> options.b); };
  while (outside().any().item<bool>()) values = where(outside(), draw(), values);
  overwrite(tensor, values);
}

void xavier_uniform(Tensor& weight, double gain) {
  uniform_with_std(weight, xavier_std("xavier_uniform", weight, gain));
}

void xavier_normal(Tensor& weight, double gain) { normal(weight, {.std = xavier_std("xavier_normal", weight, gain)}); }

void kaiming_uniform(Tensor& weight, KaimingOptions options) {
  uniform_with_std(weight, kaiming_std("kaiming_uniform", weight, options));
}

void kaiming_normal(Tensor& weight, KaimingOptions options) {
  normal(weight, {.std = kaiming_std("kaiming_normal", weight, options)});
}

}  // namespace hayate::nn::init
