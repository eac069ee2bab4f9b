// Ops that pick some of a tensor's slices.
#include <algorithm>

#include "hayate/ops/creation.hpp"
#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

int indexed_dim(std::string_view op, int dim, const Shape& shape) {
  if (shape.rank() == 0) fail(op, "expected at least one dimension, got a scalar");
  return checked_dim(op, dim, shape);
}

Shape resized(Shape shape, int dim, std::int64_t size) {
  shape.set(dim, size);
  return shape;
}

Tensor add_into_zeros(const Tensor& slices, int dim, const Tensor& index, const Shape& shape) {
  return record(Op::index_add, {slices, index}, shape, slices.dtype(), {dim});
}

}  // namespace

Tensor Tensor::slice(int dim, std::int64_t start, std::int64_t end, std::int64_t step) const {
  const Shape source = shape();
  dim = indexed_dim("slice", dim, source);
  if (step < 1) fail("slice", "expected a positive step, got {}", step);
  const std::int64_t size = source[dim];
  const auto clamped = [size](std::int64_t bound) {
    return std::clamp<std::int64_t>(bound < 0 ? bound + size : bound, 0, size);
  };
  start = clamped(start);
  step = std::min(step, max_elements);
  const std::int64_t count = (std::max<std::int64_t>(clamped(end) - start, 0) + step - 1) / step;
  if (count == size) return clone();

  Tensor result = record(Op::slice, {*this}, resized(source, dim, count), dtype(),
                         {dim, static_cast<std::int32_t>(step)}, {ScalarWord::of_integer(start)});
  if (wants_gradient(*this)) {
    attach_gradient(result, {this}, [=](const Tensor& gradient) {
      return add_into_zeros(gradient, dim, arange(count, {.device = gradient.device()}) * step + start, source);
    });
  }
  return result;
}

Tensor Tensor::select(int dim, std::int64_t index) const {
  dim = indexed_dim("select", dim, shape());
  const std::int64_t count = size(dim);
  if (index < -count || index >= count) {
    fail("select", "index {} is out of range for dimension {} of shape {}", index, dim, shape());
  }
  if (index < 0) index += count;
  return slice(dim, index, index + 1).squeeze(dim);
}

Tensor Tensor::index_select(int dim, const Tensor& index) const {
  const Shape source = shape();
  dim = indexed_dim("index_select", dim, source);
  if (index.dtype() != int64 || index.dim() > 1) {
    fail("index_select", "expected a vector of int64 as the index, got {} {}", index.dtype(), index.shape());
  }
  Tensor result = record(Op::index_select, {*this, index}, resized(source, dim, index.numel()), dtype(), {dim});
  if (wants_gradient(*this)) {
    attach_gradient(result, {this}, [dim, source, places = index.detach()](const Tensor& gradient) {
      return add_into_zeros(gradient, dim, places, source);
    });
  }
  return result;
}

}  // namespace hayate
