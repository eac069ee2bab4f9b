#include "cpu/kernels/finish.hpp"

#include <cmath>
#include <type_traits>

#define HWY_TARGET_INCLUDE "cpu/kernels/finish.cpp"
#include "cpu/kernels/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/elementwise.inc"

template <Op activation, class T>
void finish_values(void* HWY_RESTRICT values, const void* addend, const void* gate, Index count) {
  for (Index i = 0; i < count; ++i) {
    T value = static_cast<T*>(values)[i];
    if (addend != nullptr) value += static_cast<const T*>(addend)[i];
    if constexpr (is_unary<activation>) value = unary<activation>(value);
    if constexpr (is_binary<activation>) value = binary<activation>(value, static_cast<const T*>(gate)[i]);
    static_cast<T*>(values)[i] = value;
  }
}

FinishLoop* finish_loop(Op activation, DType dtype) {
  return planner::with_real_type(dtype, [=]<class T>(T) {
    FinishLoop* loop = finish_values<Op::cast, T>;
    with_activation(activation, [&](auto known) HWY_ATTR { loop = finish_values<known(), T>; });
    return loop;
  });
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::FinishLoop* hayate::cpu::finish_loop(const planner::Finish& finish, DType dtype) {
  return finish.is_empty() ? nullptr : HAYATE_DISPATCH(finish_loop)(finish.activation, dtype);
}
#endif
