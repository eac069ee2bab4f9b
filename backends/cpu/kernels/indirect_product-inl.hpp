// The product inside every convolution. Read once for each instruction set.
#if defined(HAYATE_INDIRECT_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_INDIRECT_PRODUCT_INL
#undef HAYATE_INDIRECT_PRODUCT_INL
#else
#define HAYATE_INDIRECT_PRODUCT_INL
#endif

#include <span>

#include "cpu/kernels/simd-inl.hpp"
#include "cpu/stage.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

/// c[i, :width] = sum over k of a[rows[i] + columns[k]] * b[k, :width]. The two tables of offsets let `a` be the
/// patches of a padded image, or their transpose, with no copy. `width` is at most a panel, and `b` is padded to whole
/// vectors.
struct IndirectProduct {
  const float* a;
  std::span<const int> rows;
  std::span<const int> columns;
  const float* b;
  Index b_stride;
  float* c;
  Index c_stride;
  Index width;
  bool adds = false;            ///< To what `c` holds.
  const float* bias = nullptr;  ///< A row to start from otherwise.
  const int* places = nullptr;  ///< The row of `c` for each i, if that is not i.
};

void multiply(const IndirectProduct& product, Lookahead& lookahead);

/// Of the vector at `offset` in each slot's sums, in order.
HWY_INLINE Vector sum_of_slots(const SlotSums& sums, Index offset) {
  Vector sum = load(sums.of<float>(0) + offset);
  for (int slot = 1; slot < sums.slots; ++slot) sum = hn::Add(sum, load(sums.of<float>(slot) + offset));
  return sum;
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
