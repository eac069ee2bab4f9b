// Highway's functions, extended from their valid ranges to every float. Read once for each instruction set.
#if defined(HAYATE_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_MATH_INL
#undef HAYATE_MATH_INL
#else
#define HAYATE_MATH_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>

#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector keep_nan(Vector x, Vector result) { return hn::IfThenElse(hn::Eq(x, x), result, x); }

HWY_INLINE Vector clamp(Vector x, float limit) { return hn::Min(hn::Max(x, splat(-limit)), splat(limit)); }

HWY_INLINE Vector vector_exp(Vector x) { return keep_nan(x, hn::Exp(floats, clamp(x, 103))); }

HWY_INLINE Vector vector_tanh(Vector x) { return keep_nan(x, hn::Tanh(floats, clamp(x, 20))); }

HWY_INLINE Vector vector_log(Vector x) {
  const auto is_ordinary = hn::And(hn::Gt(x, zeros()), hn::Lt(x, splat(infinity)));
  // The root is right for the others, NaN and infinity, but for zero.
  const Vector ordinary = hn::Log(floats, hn::IfThenElse(is_ordinary, x, splat(1)));
  if (hn::AllTrue(floats, is_ordinary)) return ordinary;
  return hn::IfThenElse(is_ordinary, ordinary, hn::IfThenElse(hn::Eq(x, zeros()), splat(-infinity), hn::Sqrt(x)));
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
