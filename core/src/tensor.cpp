// The handle, and moving values between it and the host.
#include "hayate/tensor.hpp"

#include <cmath>
#include <memory>
#include <utility>

#include "hayate/ops/creation.hpp"
#include "record.hpp"
#include "thread_tapes.hpp"

namespace hayate {

using detail::Buffer;
using detail::Ref;
using detail::Value;
using detail::value_of;

namespace {

// Waits for the value, and throws any data error.
Ref<Buffer> row_major_buffer(const Tensor& tensor) {  // NOLINT(misc-no-recursion): a cast's result is row-major
  const Value& value = value_of(tensor);
  detail::Tape& own = detail::tape_for(value.device);
  if (detail::Tape* origin = value.origin.tape; origin != nullptr && origin != &own) origin->lend(value);
  detail::synchronize_and_check(own);
  value.refuse_if_lost();

  detail::Storage storage = value.storage();
  if (storage.layout == backend::Layout::row_major) return std::move(storage.buffer);
  return row_major_buffer(detail::record(backend::Op::cast, {tensor}, value.shape, value.dtype));
}

}  // namespace

void detail::TensorAccess::refuse_undefined() {
  throw Error("tensor", "this handle is undefined: it was default-constructed or moved from");
}

Tensor::Tensor(const Tensor& other) noexcept : slot_(other.slot_) {
  if (slot_ != nullptr) slot_->add_owner();
}

void Tensor::release() noexcept {
  if (slot_->drop_owner()) delete slot_;
}

Shape Tensor::shape() const { return value_of(*this).shape; }
DType Tensor::dtype() const { return value_of(*this).dtype; }
Device Tensor::device() const { return value_of(*this).device; }
int Tensor::dim() const { return value_of(*this).shape.rank(); }
std::int64_t Tensor::numel() const { return value_of(*this).shape.numel(); }

std::int64_t Tensor::size(int dim) const {
  const Shape& sizes = value_of(*this).shape;
  if (sizes.rank() == 0) detail::fail("size", "a scalar has no dimension {}", dim);
  return sizes[detail::checked_dim("size", dim, sizes)];
}

Tensor detail::adopt(std::shared_ptr<void> owner, void* data, std::size_t count, DType dtype, const Shape& shape) {
  check_shape("tensor", shape);
  if (std::cmp_not_equal(count, shape.numel())) {
    fail("tensor", "shape {} takes {} values, got {}", shape, shape.numel(), count);
  }
  Ref buffer(new Buffer(std::move(owner), data, count * size_of(dtype)));
  return TensorAccess::wrap(Ref(new Value(shape, dtype, {}, std::move(buffer))));
}

void Tensor::read(DType as, void* destination) const {
  const Tensor converted = detach().to(as);
  const Ref<Buffer> buffer = row_major_buffer(converted);
  const std::size_t bytes = value_of(converted).bytes();
  if (bytes > 0) backend::backend_for(device()).copy_to_host(destination, buffer->address(), bytes);
}

void Tensor::check_fits(double value, int bits, bool is_signed) {
  const double limit = std::ldexp(1.0, bits);
  if (!(value < limit && std::trunc(value) >= (is_signed ? -limit : 0))) {
    detail::fail("item", "{} does not fit in the integer type asked for", value);
  }
}

Scalar Tensor::read_scalar() const {
  if (numel() != 1) detail::fail("item", "expected one element, got shape {}; use to_vector()", shape());
  const auto read_as = [this](auto number) {
    read(dtype(), &number);
    return Scalar(number);
  };
  switch (dtype()) {
    case float32:
      return read_as(float{});
    case float64:
      return read_as(double{});
    case int64:
      return read_as(std::int64_t{});
    default:
      return read_as(std::uint8_t{});
  }
}

Tensor Tensor::to(Device target) const {  // NOLINT(misc-no-recursion): one side of each further call is the CPU
  if (target == device()) return clone();
  if (!target.is_cpu() && !device().is_cpu()) return to(Device{}).to(target);

  const Value& source = value_of(*this);
  const Ref<Buffer> from = row_major_buffer(*this);
  Ref to(new Buffer(backend::backend_for(target), source.bytes()));
  if (target.is_cpu()) {
    backend::backend_for(source.device).copy_to_host(to->address(), from->address(), source.bytes());
  } else {
    backend::backend_for(target).copy_to_device(to->address(), from->address(), source.bytes());
  }
  Ref value(new Value(source.shape, source.dtype, target, std::move(to)));
  return detail::with_identity_gradient(detail::TensorAccess::wrap(std::move(value)), *this);
}

}  // namespace hayate
