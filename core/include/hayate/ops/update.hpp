// The ops that optimizers are made of. Each update consumes the parameter's gradient and puts new values in the slots
// of the parameter and its state, which start undefined and follow the parameter's device and dtype.
//
// A data error met inside a kernel, such as a label out of range, freezes these updates and assign() on parameters.
// The next read throws it, which also ends the freeze.
#pragma once

#include <cstdint>

#include "hayate/tensor.hpp"

namespace hayate {

struct SgdOptions {
  double lr = 1e-3;
  double momentum = 0;
  double weight_decay = 0;
};

struct SgdState {
  Tensor momentum_buffer;
};

void sgd_update(Tensor& parameter, SgdState& state, const SgdOptions& options);

struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0;
};

struct AdamState {
  Tensor exp_avg;
  Tensor exp_avg_sq;
  Tensor step;  ///< An int64 scalar on the device, so that it freezes with the rest.
};

void adam_update(Tensor& parameter, AdamState& state, const AdamOptions& options);

struct BlendOptions {
  double keep;
  double gain;
};

/// average = keep * average + gain * value, with no graph, for running statistics and averaged weights. It adds one to
/// `count`, an int64 scalar, if that is given.
void blend_update(Tensor& average, const Tensor& value, const BlendOptions& options, Tensor* count = nullptr);

/// Flushes the updates of an optimizer's step. A data error names the step by this number, counted from 1; 0 says that
/// training has not begun.
void finish_step(std::int64_t step);

/// The same floating `loss`, without its graph. If it is not finite, that is a data error, so long as the result is
/// used or held until the flush.
[[nodiscard]] Tensor check_finite_loss(const Tensor& loss);

}  // namespace hayate
