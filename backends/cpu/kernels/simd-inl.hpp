// What every kernel needs of Highway. Like Highway's own, this header is read once for each instruction set.
#if defined(HAYATE_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_SIMD_INL
#undef HAYATE_SIMD_INL
#else
#define HAYATE_SIMD_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "cpu/task.hpp"

#define HAYATE_FORMULA HWY_INLINE
#define HAYATE_UNROLL _Pragma("GCC unroll 16")
// Before a loop that waits on memory, so that more of its loads are in flight.
#define HAYATE_OVERLAPPED _Pragma("GCC unroll 4")
#define HAYATE_ALWAYS_INLINE __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats floats;
inline constexpr Index lanes = hn::MaxLanes(Floats{});

HWY_INLINE Vector zeros() { return hn::Zero(floats); }
HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(Vector vector, float* to) { hn::StoreU(vector, floats, to); }

// Highway doubts that AVX2's masked lanes never fault, but compilers rely on that too.
inline constexpr bool has_masked_moves = HWY_TARGET == HWY_AVX2 || (!HWY_MEM_OPS_MIGHT_FAULT && lanes > 1);

/// The first `count` lanes, and zeros. Memory past them is not touched.
HWY_INLINE Vector load_first(const float* from, Index count) {
  if (HWY_MEM_OPS_MIGHT_FAULT && count >= lanes) return load(from);
  if (has_masked_moves) return hn::MaskedLoad(hn::FirstN(floats, std::clamp<Index>(count, 0, lanes)), floats, from);
  Vector vector = zeros();  // by lanes, since a load from a padded copy would wait for the copy to reach the cache
  for (Index i = std::min(count, lanes); i-- > 0;) {
    vector = hn::IfThenElse(hn::FirstN(floats, i + 1), splat(from[i]), vector);
  }
  return vector;
}

HWY_INLINE void store_first(Vector vector, float* to, Index count) {
  if (count >= lanes) return store(vector, to);
  if (count <= 0) return;
  if (has_masked_moves) return hn::BlendedStore(vector, hn::FirstN(floats, count), floats, to);
  std::array<float, lanes> padded;
  store(vector, padded.data());
  HAYATE_UNROLL
  for (Index i = 0; i < lanes - 1; ++i) {
    if (i < count) to[i] = padded[i];
  }
}

/// out[i] = function(in[i]), a vector at a time.
template <class Function>
HWY_INLINE void transform(const float* in, float* out, Index count, Function function) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) store(function(load(in + i)), out + i);
  if (i < count) store_first(function(load_first(in + i, count - i)), out + i, count - i);
}

/// Notes whether every value shown to it is finite: x - x is zero for those and NaN for the rest.
class FiniteCheck {
 public:
  HWY_INLINE FiniteCheck() : seen_(zeros()) {}
  HWY_INLINE void add(Vector vector) { seen_ = hn::Or(seen_, hn::Sub(vector, vector)); }
  [[nodiscard]] HWY_INLINE bool passed() const { return hn::AllTrue(floats, hn::Eq(seen_, zeros())); }

 private:
  Vector seen_;
};

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
