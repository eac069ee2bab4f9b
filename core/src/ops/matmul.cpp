#include "hayate/ops/matmul.hpp"

#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

// The product of two matrices, each of which may be read transposed.
Tensor product(const Tensor& a, bool flip_a, const Tensor& b, bool flip_b) {
  Tensor result = record(Op::matmul, {a, b}, {a.size(flip_a ? 1 : 0), b.size(flip_b ? 0 : 1)}, a.dtype(),
                         {flip_a ? 1 : 0, flip_b ? 1 : 0});
  const bool wants_a = wants_gradient(a);
  const bool wants_b = wants_gradient(b);
  if (wants_a || wants_b) {
    attach_gradient(result, {&a, &b}, [=, p = saved_if(wants_b, a), q = saved_if(wants_a, b)](const Tensor& g) {
      Gradients gradients;
      if (wants_a) gradients[0] = flip_a ? product(q, flip_b, g, true) : product(g, false, q, !flip_b);
      if (wants_b) gradients[1] = flip_b ? product(g, true, p, flip_a) : product(p, !flip_a, g, false);
      return gradients;
    });
  }
  return result;
}

// [..., features] as [rows, features].
Tensor as_rows(const Tensor& x) {
  return x.dim() == 2 ? x : x.reshape({x.shape().product(0, x.dim() - 1), x.size(-1)});
}

// [rows, outputs] with the leading dimensions that as_rows took from `x`.
Tensor with_batch_of(const Tensor& x, const Tensor& rows) {
  if (x.dim() == 2) return rows;
  Shape shape = x.shape();
  shape.set(shape.rank() - 1, rows.size(1));
  return rows.reshape(shape);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.dim() < 1 || b.dim() < 1 || b.dim() > 2) {
    fail("matmul", "expected a vector, matrix or batch of them, then a vector or matrix; got shapes {} and {}",
         a.shape(), b.shape());
  }
  if (a.size(-1) != b.size(0)) {
    fail("matmul", "cannot multiply shapes {} and {}: the inner sizes {} and {} differ", a.shape(), b.shape(),
         a.size(-1), b.size(0));
  }
  check_alike("matmul", a, b);
  if (b.dim() == 2) return with_batch_of(a, product(as_rows(a), false, b, false));
  if (a.dim() == 1) return (a * b).sum();
  return with_batch_of(a, product(as_rows(a), false, b.unsqueeze(1), false)).squeeze(-1);
}

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  if (weight.dim() != 2) fail("linear", "expected a weight of shape [out, in], got {}", weight.shape());
  if (input.dim() < 1 || input.size(-1) != weight.size(1)) {
    fail("linear", "expected {} input features for a weight of shape {}, got shape {}", weight.size(1), weight.shape(),
         input.shape());
  }
  check_alike("linear", input, weight);
  if (bias.defined()) {
    if (bias.shape() != Shape{weight.size(0)}) {
      fail("linear", "expected a bias of shape [{}], got {}", weight.size(0), bias.shape());
    }
    check_alike("linear", input, bias);
  }
  const Tensor rows = product(as_rows(input), false, weight, true);
  return with_batch_of(input, bias.defined() ? rows + bias : rows);
}

}  // namespace hayate
