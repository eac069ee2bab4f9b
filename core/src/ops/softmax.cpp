#include "hayate/ops/softmax.hpp"

#include <algorithm>
#include <limits>

#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

// The primitives take rows. Along another dimension, reductions over it are faster than two transposes.
Tensor across_rows(Op op, const Tensor& x, int dim) {
  const Tensor shifted = x - x.amax(dim, true);
  const Tensor terms = exp(shifted);
  const Tensor total = terms.sum(dim, true);
  return op == Op::softmax ? terms / total : shifted - log(total);
}

Tensor along(Op op, const Tensor& x, int dim) {
  check_floating(name_of(op), x);
  const bool is_last = checked_dim(name_of(op), dim, x.shape()) >= x.dim() - 1 || x.numel() == 0;
  Tensor result = is_last ? record(op, {x}, x.shape(), x.dtype()) : across_rows(op, x.detach(), dim);
  if (wants_gradient(x)) {
    attach_gradient(result, {&x}, [=, y = result.detach()](const Tensor& g) {
      if (is_last) return record(Op::softmax_backward, {y, g}, y.shape(), y.dtype(), {op == Op::log_softmax ? 1 : 0});
      if (op == Op::softmax) return y * (g - (g * y).sum(dim, true));
      const Tensor total = g.sum(dim, true);
      return g - exp(y) * total;
    });
  }
  return result;
}

Tensor against_probabilities(const Tensor& logits, const Tensor& probabilities, int class_dim) {
  const Tensor logs = log_softmax(logits, class_dim);
  // An impossible class that the target rules out adds nothing, where 0 * -inf would be NaN.
  const Tensor ruled_out = logical_and(probabilities == 0, logs == -std::numeric_limits<double>::infinity());
  return -(probabilities * where(ruled_out, 0, logs)).sum(class_dim);
}

// logits [batch, classes], labels [batch].
Tensor against_labels(const Tensor& logits, const Tensor& labels) {
  Tensor result = record(Op::cross_entropy, {logits, labels}, labels.shape(), logits.dtype());
  if (wants_gradient(logits)) {
    attach_gradient(result, {&logits}, [x = logits.detach(), y = labels.detach()](const Tensor& gradient) {
      return record(Op::cross_entropy_backward, {x, y, gradient}, x.shape(), x.dtype());
    });
  }
  return result;
}

}  // namespace

Tensor softmax(const Tensor& x, int dim) { return along(Op::softmax, x, dim); }
Tensor log_softmax(const Tensor& x, int dim) { return along(Op::log_softmax, x, dim); }
Tensor Tensor::softmax(int dim) const { return hayate::softmax(*this, dim); }
Tensor Tensor::log_softmax(int dim) const { return hayate::log_softmax(*this, dim); }

Tensor logsumexp(const Tensor& x, const Dims& dims, bool keepdim) {
  checked_dims("logsumexp", dims, x.shape());
  const Tensor real = x.to(std::max(x.dtype(), float32));
  if (x.numel() == 0) return log(real.sum(dims, keepdim));
  const Tensor peak = real.detach().amax(dims, true);
  const Tensor shift = where(isfinite(peak), peak, 0);
  const Tensor total = exp(real - shift).sum(dims, keepdim);
  return log(total) + shift.reshape(total.shape());
}

Tensor cross_entropy_per_sample(const Tensor& logits, const Tensor& target) {
  constexpr std::string_view op = "cross_entropy";
  check_floating(op, logits);
  check_same_device(op, logits, target);
  const Shape shape = logits.shape();
  if (shape.rank() == 0) fail(op, "expected logits of shape [batch, classes], got a scalar");
  const int class_dim = shape.rank() == 1 ? 0 : 1;

  if (is_floating(target.dtype())) {
    if (target.shape() != shape) {
      fail(op, "expected int64 labels, or probabilities shaped as the logits {}; got {} {}", shape, target.dtype(),
           target.shape());
    }
    return against_probabilities(logits, target, class_dim);
  }

  Shape samples;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    if (dim != class_dim) samples.push_back(shape[dim]);
  }
  if (target.shape() != samples || target.dtype() == boolean) {
    fail(op, "expected int64 labels of shape {} for logits of shape {}, got {} {}", samples, shape, target.dtype(),
         target.shape());
  }
  const Tensor labels = target.to(int64);
  if (shape.rank() == 2) return against_labels(logits, labels);
  const std::int64_t classes = shape[class_dim];
  const Tensor rows = shape.rank() == 1 ? logits : logits.flatten(2).transpose(1, 2);
  return against_labels(rows.reshape({samples.numel(), classes}), labels.flatten()).reshape(samples);
}

}  // namespace hayate
