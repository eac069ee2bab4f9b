// Initialisers, with the names and formulas of torch.nn.init. Each puts new values in the tensor's slot.
#pragma once

#include <cstdint>

#include "hayate/tensor.hpp"

namespace hayate::nn::init {

void zeros(Tensor& tensor);
void constant(Tensor& tensor, Scalar value);

void uniform(Tensor& tensor, double low = 0, double high = 1);

struct NormalOptions {
  double mean = 0;
  double std = 1;
};
void normal(Tensor& tensor, NormalOptions options = {});

struct TruncNormalOptions {
  double mean = 0;
  double std = 1;  ///< Before truncation.
  double a = -2;   ///< The bounds are values, as in PyTorch, and not multiples of `std`.
  double b = 2;
};
/// Normal, with whatever falls outside [a, b] drawn again.
void trunc_normal(Tensor& tensor, TruncNormalOptions options = {});

// The rest take weights shaped [out, in, ...].

/// Glorot and Bengio's: the variance is gain^2 * 2 / (fan_in + fan_out).
void xavier_uniform(Tensor& weight, double gain = 1);
void xavier_normal(Tensor& weight, double gain = 1);

enum class FanMode : std::uint8_t { fan_in, fan_out };
enum class Nonlinearity : std::uint8_t { linear, tanh, relu, leaky_relu };

struct KaimingOptions {
  double a = 0;  ///< leaky_relu's negative slope.
  FanMode mode = FanMode::fan_in;
  Nonlinearity nonlinearity = Nonlinearity::leaky_relu;
};
/// He et al.'s: the variance is gain^2 / fan, with the nonlinearity's gain. `linear` gives LeCun's 1 / fan_in.
void kaiming_uniform(Tensor& weight, KaimingOptions options = {});
void kaiming_normal(Tensor& weight, KaimingOptions options = {});

}  // namespace hayate::nn::init
