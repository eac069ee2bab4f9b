#include <algorithm>
#include <array>

#include "cpu/kernels/elementwise.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/random.cpp"
#include "cpu/kernels/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

using WordTag = hn::RebindToUnsigned<Floats>;
constexpr WordTag word_tag;

struct Words {
  hn::Vec<WordTag> vector;
};

HWY_INLINE Words operator^(Words a, Words b) { return {hn::Xor(a.vector, b.vector)}; }
HWY_INLINE Words operator^(Words a, std::uint32_t b) { return {hn::Xor(a.vector, hn::Set(word_tag, b))}; }

HWY_INLINE void multiply_wide(Words a, std::uint32_t b, Words& high, Words& low) {
  const auto factor = hn::Set(word_tag, b);
  const auto even = hn::MulEven(a.vector, factor);
#if HWY_TARGET == HWY_SCALAR
  high.vector = hn::TruncateTo(word_tag, hn::ShiftRight<32>(even));
  low.vector = hn::TruncateTo(word_tag, even);
#else
  const hn::RepartitionToWide<WordTag> pair_tag;
  const auto odd = hn::MulEven(hn::BitCast(word_tag, hn::ShiftRight<32>(hn::BitCast(pair_tag, a.vector))), factor);
  high.vector = hn::OddEven(hn::BitCast(word_tag, odd), hn::BitCast(word_tag, hn::ShiftRight<32>(even)));
  low.vector = hn::Mul(a.vector, factor);
#endif
}

#include "hayate/backend/philox.inc"

HWY_INLINE void store_uniform(Words bits, float* to) {
  const auto kept = hn::BitCast(hn::RebindToSigned<Floats>{}, hn::ShiftRight<uniform_discarded_bits>(bits.vector));
  store(hn::Mul(hn::ConvertTo(floats, kept), splat(uniform_scale)), to);
}

HWY_INLINE void fill_run(float* out, Index run, std::uint64_t draw, std::uint64_t seed) {
  constexpr Index word_stride = philox_counters_per_run;
  for (Index i = 0; i < philox_counters_per_run; i += lanes) {
    const Words counters{hn::Iota(word_tag, static_cast<std::uint32_t>(run * philox_counters_per_run + i))};
    const auto block = philox(counters, Words{hn::Zero(word_tag)}, draw, seed);
    store_uniform(block.w0, out + i);
    store_uniform(block.w1, out + word_stride + i);
    store_uniform(block.w2, out + 2 * word_stride + i);
    store_uniform(block.w3, out + 3 * word_stride + i);
  }
}

void fill_uniform(float* out, Index first, Index count, std::uint64_t draw, std::uint64_t seed) {
  std::array<float, philox_run> spare;
  while (count > 0) {
    const Index skipped = first % philox_run;
    const Index taken = std::min(philox_run - skipped, count);
    fill_run(taken == philox_run ? out : spare.data(), first / philox_run, draw, seed);
    if (taken < philox_run) std::copy_n(spare.data() + skipped, taken, out);
    out += taken;
    first += taken;
    count -= taken;
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::UniformFill* hayate::cpu::uniform_fill() { return HAYATE_DISPATCH(fill_uniform); }
#endif
