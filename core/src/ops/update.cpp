#include "hayate/ops/update.hpp"

#include "hayate/ops/creation.hpp"
#include "record.hpp"
#include "thread_tapes.hpp"

namespace hayate {

using namespace detail;

namespace {

Tensor consume_gradient(std::string_view op, const Tensor& parameter) {
  LeafNode* leaf = slot_of(parameter).leaf.get();
  if (leaf == nullptr) fail(op, "expected a leaf that requires a gradient");
  Tensor gradient = leaf->consume_gradient();
  if (!gradient.defined()) fail(op, "the parameter has no gradient; call backward() first");
  return gradient;
}

// Starts `state` at zero, or brings it to where its parameter has gone.
void prepare(std::string_view op, Tensor& state, const Shape& shape, DType dtype, Device device) {
  if (!state.defined()) state = zeros(shape, {dtype, device});
  if (value_of(state).shape != shape) fail(op, "expected state of shape {}, got {}", shape, state.shape());
  if (state.dtype() != dtype) state.move_to(dtype);
  if (state.device() != device) state.move_to(device);
}

void prepare(std::string_view op, Tensor& state, const Tensor& parameter) {
  const Value& value = value_of(parameter);
  prepare(op, state, value.shape, value.dtype, value.device);
}

constexpr auto real = ScalarWord::of_real;

}  // namespace

void sgd_update(Tensor& parameter, SgdState& state, const SgdOptions& options) {
  const std::initializer_list<ScalarWord> scalars{real(options.lr), real(options.momentum), real(options.weight_decay)};
  if (options.momentum == 0) return record_update(Op::sgd, consume_gradient("sgd", parameter), {&parameter}, scalars);
  prepare("sgd", state.momentum_buffer, parameter);
  record_update(Op::sgd, consume_gradient("sgd", parameter), {&parameter, &state.momentum_buffer}, scalars);
}

void adam_update(Tensor& parameter, AdamState& state, const AdamOptions& options) {
  prepare("adam", state.exp_avg, parameter);
  prepare("adam", state.exp_avg_sq, parameter);
  prepare("adam", state.step, {}, int64, parameter.device());
  record_update(
      Op::adam, consume_gradient("adam", parameter), {&parameter, &state.exp_avg, &state.exp_avg_sq, &state.step},
      {real(options.lr), real(options.beta1), real(options.beta2), real(options.eps), real(options.weight_decay)});
}

void blend_update(Tensor& average, const Tensor& value, const BlendOptions& options, Tensor* count) {
  check_floating("blend", value);
  if (average.defined() && average.requires_grad()) fail("blend", "expected an average that requires no gradient");
  prepare("blend", average, value);
  const std::initializer_list<ScalarWord> scalars{real(options.keep), real(options.gain)};
  if (count == nullptr) return record_update(Op::blend, value, {&average}, scalars);
  prepare("blend", *count, {}, int64, value.device());
  record_update(Op::blend, value, {&average, count}, scalars);
}

void finish_step(std::int64_t step) {
  for (Tape* tape : thread_tapes()) tape->flush_step(step);
}

Tensor check_finite_loss(const Tensor& loss) {
  check_floating("loss", loss);
  if (loss.numel() != 1) fail("loss", "expected one element, got shape {}", loss.shape());
  return record(Op::check_finite, {loss}, loss.shape(), loss.dtype());
}

}  // namespace hayate
