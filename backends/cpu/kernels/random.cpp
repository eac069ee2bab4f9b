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

using WordVector = hn::Vec<WordTag>;

// Each of Philox's rounds waits for the last, so independent vectors go through them side by side.
constexpr int vectors_at_once = 2 * (lanes == 16 ? 2 : 1);

struct Words {
  WordVector vectors[vectors_at_once];
};

HWY_INLINE Words operator^(Words a, const Words& b) {
  HAYATE_UNROLL
  for (int i = 0; i < vectors_at_once; ++i) a.vectors[i] = hn::Xor(a.vectors[i], b.vectors[i]);
  return a;
}

HWY_INLINE Words operator^(Words a, std::uint32_t b) {
  HAYATE_UNROLL
  for (WordVector& vector : a.vectors) vector = hn::Xor(vector, hn::Set(word_tag, b));
  return a;
}

HWY_INLINE WordVector high_halves(WordVector a, WordVector b) {
  const auto even = hn::ShiftRight<32>(hn::MulEven(a, b));
#if HWY_TARGET == HWY_SCALAR
  return hn::TruncateTo(word_tag, even);
#else
  const hn::RepartitionToWide<WordTag> pair_tag;
  const auto odd = hn::MulEven(hn::BitCast(word_tag, hn::ShiftRight<32>(hn::BitCast(pair_tag, a))), b);
  return hn::OddEven(hn::BitCast(word_tag, odd), hn::BitCast(word_tag, even));
#endif
}

HWY_INLINE void multiply_wide(const Words& a, std::uint32_t b, Words& high, Words& low) {
  HAYATE_UNROLL
  for (int i = 0; i < vectors_at_once; ++i) {
    high.vectors[i] = high_halves(a.vectors[i], hn::Set(word_tag, b));
    low.vectors[i] = hn::Mul(a.vectors[i], hn::Set(word_tag, b));
  }
}

#include "hayate/backend/philox.inc"

HWY_INLINE void store_uniform(WordVector bits, float* to) {
  const auto kept = hn::BitCast(hn::RebindToSigned<Floats>{}, hn::ShiftRight<uniform_discarded_bits>(bits));
  store(hn::Mul(hn::ConvertTo(floats, kept), splat(uniform_scale)), to);
}

// The elements wanted from one run.
struct Request {
  float* out;
  Index first;
  Index count;
};

constexpr Index vectors_per_run = philox_counters_per_run / lanes;
constexpr Index runs_at_once = divide_up(vectors_at_once, vectors_per_run);
using Requests = std::array<Request, runs_at_once>;

void fulfil(const Requests& requests, std::uint64_t draw, std::uint64_t seed) {
  float spare[runs_at_once][philox_run];
  for (Index done = 0; done < runs_at_once * vectors_per_run; done += vectors_at_once) {
    Words counters;
    Words zero;
    float* out[vectors_at_once];
    HAYATE_UNROLL
    for (int i = 0; i < vectors_at_once; ++i) {
      const Index run = (done + i) / vectors_per_run;
      const Index lane = (done + i) % vectors_per_run * lanes;
      const auto counter =
          static_cast<std::uint32_t>(requests[run].first / philox_run * philox_counters_per_run + lane);
      counters.vectors[i] = hn::Add(hn::Iota(word_tag, 0), hn::Set(word_tag, counter));
      zero.vectors[i] = hn::Zero(word_tag);
      out[i] = (requests[run].count == philox_run ? requests[run].out : spare[run]) + lane;
    }
    const auto block = philox(counters, zero, draw, seed);
    constexpr Index word_stride = philox_counters_per_run;
    HAYATE_UNROLL
    for (int i = 0; i < vectors_at_once; ++i) {
      store_uniform(block.w0.vectors[i], out[i]);
      store_uniform(block.w1.vectors[i], out[i] + word_stride);
      store_uniform(block.w2.vectors[i], out[i] + 2 * word_stride);
      store_uniform(block.w3.vectors[i], out[i] + 3 * word_stride);
    }
  }
  for (Index run = 0; run < runs_at_once; ++run) {
    const auto [out, first, count] = requests[run];
    if (count < philox_run) std::copy_n(spare[run] + first % philox_run, count, out);
  }
}

void fill_uniform(float* out, Index first, Index stride, Index rows, Index columns, std::uint64_t draw,
                  std::uint64_t seed) {
  Requests requests{};
  Index waiting = 0;
  for (Index row = 0; row < rows; ++row, first += stride) {
    for (Index next = first; next < first + columns;) {
      const Index count = std::min(philox_run - next % philox_run, first + columns - next);
      requests[waiting++] = {out, next, count};
      out += count;
      next += count;
      if (waiting < runs_at_once) continue;
      fulfil(requests, draw, seed);
      waiting = 0;
    }
  }
  if (waiting > 0) fulfil(requests, draw, seed);  // The stale ones write again what they wrote before.
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::UniformFill* hayate::cpu::uniform_fill() { return HAYATE_DISPATCH(fill_uniform); }
#endif
