// The handle, and moving values between it and the host.
#include "hayate/tensor.hpp"

#include <memory>
#include <vector>

#include "hayate/ops/creation.hpp"
#include "record.hpp"
#include "thread_tapes.hpp"

namespace hayate {

using detail::Buffer;
using detail::Ref;
using detail::Value;
using detail::value_of;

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
  const Value& value = value_of(converted);
  if (detail::Tape* tape = value.pending_on()) tape->flush();
  detail::synchronize_and_check(detail::tape_for(value.device));

  const detail::Storage storage = value.storage();
  if (storage.layout != backend::Layout::row_major) {
    detail::record(backend::Op::cast, {converted}, value.shape, as).read(as, destination);
  } else if (value.bytes() > 0) {
    backend::backend_for(value.device).copy_to_host(destination, storage.buffer->address(), value.bytes());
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

Tensor Tensor::to(Device target) const {
  if (target == device()) return clone();
  backend::Backend& backend = backend::backend_for(target);
  const Value& source = value_of(*this);
  std::vector<std::byte> host(source.bytes());
  read(source.dtype, host.data());
  Ref buffer(new Buffer(backend, host.size()));
  backend.copy_to_device(buffer->address(), host.data(), host.size());
  Ref value(new Value(source.shape, source.dtype, target, std::move(buffer)));
  return detail::with_identity_gradient(detail::TensorAccess::wrap(std::move(value)), *this);
}

}  // namespace hayate
