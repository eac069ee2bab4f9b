#include "hayate/ops/creation.hpp"

#include <cmath>

#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

ScalarWord word_of(Scalar value, DType dtype) {
  if (is_floating(dtype)) return ScalarWord::of_real(value.real());
  if (dtype == boolean) return ScalarWord::of_integer(value.real() != 0 ? 1 : 0);
  if (!is_floating(value.dtype())) return ScalarWord::of_integer(value.integer());
  if (!(std::abs(value.real()) < 0x1p63)) fail("full", "{} does not fit in {}", value.real(), dtype);
  return ScalarWord::of_integer(static_cast<std::int64_t>(value.real()));
}

Tensor filled(std::string_view op, const Shape& shape, Scalar value, TensorOptions options) {
  check_shape(op, shape);
  const DType dtype = options.dtype.value_or(value.dtype());
  return generate(Op::constant, shape, dtype, options.device, {word_of(value, dtype)});
}

}  // namespace

Tensor full(const Shape& shape, Scalar value, TensorOptions options) {
  if (options.dtype == uint8 && !(value.real() > -1 && value.real() <= UINT8_MAX)) {
    fail("full", "{} does not fit in uint8", value.real());
  }
  return filled("full", shape, value, options);
}

Tensor zeros(const Shape& shape, TensorOptions options) { return filled("zeros", shape, 0.0, options); }
Tensor ones(const Shape& shape, TensorOptions options) { return filled("ones", shape, 1.0, options); }

Tensor full_like(const Tensor& other, Scalar value) {
  return full(other.shape(), value, {other.dtype(), other.device()});
}
Tensor zeros_like(const Tensor& other) { return full_like(other, 0); }
Tensor ones_like(const Tensor& other) { return full_like(other, 1); }

Tensor arange(std::int64_t end, TensorOptions options) {
  return generate(Op::arange, {end}, int64, options.device, {}).to(options.dtype.value_or(int64));
}

}  // namespace hayate
