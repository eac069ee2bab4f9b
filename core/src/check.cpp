#include "check.hpp"

#include <algorithm>

namespace hayate::detail {

int checked_dim(std::string_view op, std::int64_t dim, const Shape& shape) {
  const int rank = std::max(shape.rank(), 1);
  if (dim < -rank || dim >= rank) fail(op, "dimension {} is out of range for shape {}", dim, shape);
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

std::bitset<max_rank> checked_dims(std::string_view op, const Dims& dims, const Shape& shape) {
  std::bitset<max_rank> named;
  for (const int given : dims) {
    const int dim = checked_dim(op, given, shape);
    if (named[dim]) fail(op, "dimension {} is named twice", dim);
    named.set(dim);
  }
  return dims.size() == 0 ? named.set() : named;
}

void check_shape(std::string_view op, const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) fail(op, "shape {} has a negative size", shape);
    // Zeros count as ones, so that no product of some of the sizes can overflow either.
    count *= std::max<std::int64_t>(size, 1);
    if (count > max_elements) fail(op, "shape {} is past the limit of {} elements", shape, max_elements);
  }
}

void check_floating(std::string_view op, const Tensor& tensor) {
  if (!is_floating(tensor.dtype())) {
    fail(op, "expected float32 or float64, got {}; convert it with to(float32)", tensor.dtype());
  }
}

void check_same_device(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.device() != b.device()) fail(op, "expected one device, got {} and {}", a.device(), b.device());
}

void check_alike(std::string_view op, const Tensor& a, const Tensor& b) {
  check_floating(op, a);
  check_same_device(op, a, b);
  if (a.dtype() != b.dtype()) fail(op, "expected one dtype, got {} and {}; convert with to()", a.dtype(), b.dtype());
}

Shape broadcast(std::string_view op, const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  Shape result = a_is_longer ? a : b;
  const Shape& shorter = a_is_longer ? b : a;
  const int added = result.rank() - shorter.rank();
  for (int dim = 0; dim < shorter.rank(); ++dim) {
    if (shorter[dim] == 1 || shorter[dim] == result[added + dim]) continue;
    if (result[added + dim] != 1) fail(op, "shapes {} and {} do not broadcast", a, b);
    result.set(added + dim, shorter[dim]);
  }
  return result;
}

}  // namespace hayate::detail
