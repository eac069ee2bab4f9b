// Ops that rearrange elements without looking at them.
#include <algorithm>
#include <numeric>

#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

using Order = std::array<std::int64_t, max_rank>;

Dims first_of(const Order& order, int rank) { return Dims{std::span{order.data(), static_cast<std::size_t>(rank)}}; }

Shape with_inferred_size(Shape shape, const Shape& source) {
  const Shape asked = shape;
  const auto* open = std::ranges::find(asked, -1);
  const auto dim = static_cast<int>(open - asked.begin());
  if (std::ranges::count_if(asked, [](int size) { return size < 0; }) > (open == asked.end() ? 0 : 1)) {
    fail("reshape", "expected no negative size but one -1, got {}", asked);
  }
  if (open != asked.end()) shape.set(dim, 1);
  check_shape("reshape", shape);
  if (open != asked.end()) {
    if (shape.numel() == 0) fail("reshape", "the -1 in {} could be any size, for shape {}", asked, source);
    shape.set(dim, source.numel() / shape.numel());
  }
  if (shape.numel() != source.numel()) {
    fail("reshape", "shape {} has {} elements, which do not fit shape {}", source, source.numel(), asked);
  }
  return shape;
}

// `shape` with dimensions `first` up to `last` replaced by `sizes`.
Shape spliced(const Shape& shape, int first, int last, std::initializer_list<std::int64_t> sizes) {
  Shape result;
  for (int dim = 0; dim < first; ++dim) result.push_back(shape[dim]);
  for (const std::int64_t size : sizes) result.push_back(size);
  for (int dim = last; dim < shape.rank(); ++dim) result.push_back(shape[dim]);
  return result;
}

}  // namespace

Tensor Tensor::reshape(const Shape& target) const {
  const Shape source = shape();
  const Shape resolved = with_inferred_size(target, source);
  if (resolved == source) return clone();
  Tensor result = record(Op::reshape, {*this}, resolved, dtype());
  if (wants_gradient(*this)) {
    attach_gradient(result, {this}, [source](const Tensor& gradient) { return gradient.reshape(source); });
  }
  return result;
}

Tensor Tensor::flatten(int start_dim, int end_dim) const {
  const Shape source = shape();
  const int first = checked_dim("flatten", start_dim, source);
  const int last = checked_dim("flatten", end_dim, source) + 1;
  if (first >= last) fail("flatten", "start_dim {} is after end_dim {}, for shape {}", start_dim, end_dim, source);
  return reshape(source.rank() == 0 ? Shape{1} : spliced(source, first, last, {source.product(first, last)}));
}

Tensor Tensor::squeeze(int dim) const {
  const Shape source = shape();
  dim = checked_dim("squeeze", dim, source);
  return source.rank() > 0 && source[dim] == 1 ? reshape(spliced(source, dim, dim + 1, {})) : clone();
}

Tensor Tensor::unsqueeze(int dim) const {
  const Shape source = shape();
  const int places = source.rank() + 1;
  if (dim < -places || dim >= places) fail("unsqueeze", "dimension {} is out of range for shape {}", dim, source);
  if (dim < 0) dim += places;
  return reshape(spliced(source, dim, dim, {1}));
}

Tensor Tensor::permute(const Dims& dims) const {
  const Shape source = shape();
  if (dims.size() != source.rank()) {
    fail("permute", "expected {} dimensions for shape {}, got {}", source.rank(), source, dims.size());
  }
  Shape permuted;
  std::int32_t packed = 0;
  Order inverse;
  inverse.fill(-1);
  for (const int named : dims) {
    const int from = checked_dim("permute", named, source);
    if (inverse[from] >= 0) fail("permute", "dimension {} is named twice", from);
    inverse[from] = permuted.rank();
    packed |= from << (4 * permuted.rank());
    permuted.push_back(source[from]);
  }
  if (std::ranges::is_sorted(first_of(inverse, source.rank()))) return clone();

  Tensor result = record(Op::permute, {*this}, permuted, dtype(), {packed});
  if (wants_gradient(*this)) {
    attach_gradient(result, {this}, [back = first_of(inverse, source.rank())](const Tensor& gradient) {
      return gradient.permute(back);
    });
  }
  return result;
}

Tensor Tensor::transpose(int dim0, int dim1) const {
  Order order;
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[checked_dim("transpose", dim0, shape())], order[checked_dim("transpose", dim1, shape())]);
  return permute(first_of(order, dim()));
}

Tensor Tensor::t() const {
  if (dim() > 2) fail("t", "expected at most two dimensions, got shape {}; use transpose()", shape());
  return transpose(0, -1);
}

Tensor Tensor::expand(const Shape& target) const {
  const Shape source = shape();
  const int added = target.rank() - source.rank();
  Shape resolved = target;
  for (int dim = 0; dim < source.rank(); ++dim) {
    if (added >= 0 && target[added + dim] == -1) resolved.set(added + dim, source[dim]);
    if (added < 0 || (source[dim] != 1 && source[dim] != resolved[added + dim])) {
      fail("expand", "shape {} does not broadcast to {}", source, target);
    }
  }
  if (resolved == source) return clone();
  check_shape("expand", resolved);
  return with_identity_gradient(record(Op::cast, {*this}, resolved, dtype()), *this);
}

}  // namespace hayate
