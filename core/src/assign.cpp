// Putting a new value in a tensor's slot.
#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {
namespace {

using detail::Slot;
using detail::slot_of;

void take_over(Tensor& target, const Tensor& source) {
  Slot& slot = slot_of(target);
  slot.value = slot_of(source).value;
  slot.node = slot_of(source).node;
  if (slot.node) slot.leaf = {};
}

template <class Destination>
void convert_slot(Tensor& tensor, Destination destination) {
  detail::LeafNode* leaf = slot_of(tensor).leaf.get();
  if (leaf == nullptr) return take_over(tensor, tensor.to(destination));

  const Tensor converted = tensor.detach().to(destination);
  detail::check_floating("move_to", converted);
  if (leaf->has_gradient()) leaf->set_gradient(leaf->gradient().to(destination));
  leaf->dtype = converted.dtype();
  leaf->device = converted.device();
  slot_of(tensor).value = slot_of(converted).value;
  slot_of(tensor).value->mark_parameter();
}

Tensor& assign_result(Tensor& target, const Tensor& result) {
  const bool would_truncate = is_floating(result.dtype()) ? !is_floating(target.dtype())
                                                          : target.dtype() == boolean && result.dtype() != boolean;
  if (would_truncate) detail::fail("assign", "a {} result does not fit a {} tensor", result.dtype(), target.dtype());
  return target.assign(result);
}

}  // namespace

Tensor& Tensor::assign(const Tensor& source) & {
  const bool is_parameter = slot_of(*this).is_trainable();
  if (is_parameter && is_grad_enabled()) {
    detail::fail("assign", "this leaf requires a gradient, so it can be written only under NoGrad");
  }
  if (detail::broadcast("assign", shape(), source.shape()) != shape()) {
    detail::fail("assign", "shape {} does not fit in shape {}", source.shape(), shape());
  }
  const Tensor fitted = source.to(device()).to(dtype()).expand(shape());
  if (is_parameter) {
    detail::record_update(backend::Op::assign, fitted, {this}, {});
  } else if (is_grad_enabled()) {
    take_over(*this, fitted);
  } else {
    slot_->value = fitted.slot_->value;
  }
  return *this;
}

Tensor& Tensor::move_to(Device device) & {
  convert_slot(*this, device);
  return *this;
}

Tensor& Tensor::move_to(DType dtype) & {
  convert_slot(*this, dtype);
  return *this;
}

Tensor& Tensor::operator+=(const Tensor& other) & { return assign_result(*this, *this + other); }
Tensor& Tensor::operator-=(const Tensor& other) & { return assign_result(*this, *this - other); }
Tensor& Tensor::operator*=(const Tensor& other) & { return assign_result(*this, *this * other); }
Tensor& Tensor::operator/=(const Tensor& other) & { return assign_result(*this, *this / other); }
Tensor& Tensor::operator+=(Scalar other) & { return assign_result(*this, *this + other); }
Tensor& Tensor::operator-=(Scalar other) & { return assign_result(*this, *this - other); }
Tensor& Tensor::operator*=(Scalar other) & { return assign_result(*this, *this * other); }
Tensor& Tensor::operator/=(Scalar other) & { return assign_result(*this, *this / other); }

}  // namespace hayate
