// Local response normalisation, a few pixels at a time. Their terms are laid out with zeros between pixels, so that a
// window's sum is a run of shifted loads.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/lrn.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

#include "formulas/norm.inc"

template <class T>
class Responding {
 public:
  explicit Responding(const planner::Primitive& primitive)
      : primitive_(primitive),
        size_(primitive.node.attributes[0]),
        channels_(primitive.output.shape[1]),
        before_(std::min<Index>(LocalResponse<T>::before(size_), channels_ - 1)),
        after_(std::min<Index>(LocalResponse<T>::after(size_), channels_ - 1)),
        gap_(round_up(before_, strip)),
        stride_(round_up(channels_, strip) + gap_),
        pixels_(divide_up(1024, stride_)),
        room_(round_up(pixels_ * channels_, strip) + strip) {}

  [[nodiscard]] Index workspace_bytes() const { return (3 * room_ + padded_count()) * Index{sizeof(T)}; }

  void operator()(const Share& share) const {
    const bool is_forward = primitive_.node.op == Op::lrn;
    const LocalResponse<T> rule(share.frame.scalars(primitive_.node.first_scalar), size_);
    const T* first = share.at<T>(primitive_.storage_of(0));
    const T* images = share.at<T>(primitive_.storage_of(is_forward ? 0 : 1));
    T* ratios = share.at<T>(is_forward ? primitive_.second : primitive_.storage_of(2));
    T* out = share.at<T>(primitive_.output.storage);
    auto* bases = reinterpret_cast<T*>(share.workspace);
    T* factors = bases + room_;
    T* gathered = factors + room_;
    T* padded = gathered + room_;
    std::fill_n(padded, padded_count(), T{0});

    for (Index pixel = share.units.begin; pixel < share.units.end; pixel += pixels_) {
      const Index pixels = std::min(pixels_, share.units.end - pixel);
      const Index start = pixel * channels_;
      const Index count = pixels * channels_;
      const T* x = images + start;
      sum_products(x, x, pixels, before_, padded, bases);
      find_factors(rule, bases, factors, count);
      if (is_forward) {
        for (Index i = 0; i < count; ++i) out[start + i] = x[i] * factors[i];
        for (Index i = 0; i < count && ratios != nullptr; ++i) ratios[start + i] = x[i] * factors[i] / bases[i];
      } else {
        const T* g = first + start;
        sum_products(g, ratios + start, pixels, after_, padded, gathered);
        for (Index i = 0; i < count; ++i) out[start + i] = rule.gradient(g[i], x[i], factors[i], gathered[i]);
      }
      share.finish(start, count);
    }
  }

 private:
  [[nodiscard]] Index padded_count() const { return gap_ + pixels_ * stride_; }

  // Of a * b over the window that begins `back` channels before each. It may write a vector past the end.
  void sum_products(const T* a, const T* b, Index pixels, Index back, T* HWY_RESTRICT padded,
                    T* HWY_RESTRICT sums) const {
    const hn::ScalableTag<T> tag;
    constexpr Index step = hn::MaxLanes(tag);
    const Index channels = channels_;
    const Index taps = before_ + 1 + after_;
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      T* terms = padded + gap_ + pixel * stride_;
      for (Index c = 0; c < channels; ++c) terms[c] = a[pixel * channels + c] * b[pixel * channels + c];
    }
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      const T* terms = padded + gap_ + pixel * stride_ - back;
      for (Index c = 0; c < channels; c += step) {
        auto sum = hn::LoadU(tag, terms + c);
        for (Index tap = 1; tap < taps; ++tap) sum = hn::Add(sum, hn::LoadU(tag, terms + c + tap));
        hn::StoreU(sum, tag, sums + pixel * channels + c);
      }
    }
  }

  // Turns sums of squares into bases too.
  static void find_factors(const LocalResponse<T> rule, T* HWY_RESTRICT bases, T* HWY_RESTRICT factors, Index count) {
    for (Index i = 0; i < count; ++i) bases[i] = rule.base(bases[i]);
    if (rule.has_usual_beta()) {
      for (Index i = 0; i < count; ++i) factors[i] = rule.usual_factor(bases[i]);
      return;
    }
    if constexpr (std::is_same_v<T, float>) {
      if (rule.k > 0 && rule.gain >= 0 && rule.beta != 0) {
        const auto power = [&](Vector base)
                               HWY_ATTR { return vector_exp(hn::Mul(splat(-rule.beta), vector_log(base))); };
        return transform(bases, factors, count, power);
      }
    }
    for (Index i = 0; i < count; ++i) factors[i] = rule.factor(bases[i]);
  }

  planner::Primitive primitive_;
  int size_;
  Index channels_, before_, after_, gap_, stride_, pixels_, room_;
};

Stage lrn_stage(const planner::Primitive& primitive) {
  return planner::with_real_type(primitive.node.dtype, [&]<class T>(T) {
    const Responding<T> responding(primitive);
    return Stage{.units_per_image = primitive.output.shape.product(2, 4),
                 .cycles = 2.0 * static_cast<double>(primitive.output.shape.numel()),
                 .workspace_bytes = responding.workspace_bytes(),
                 .run = responding};
  });
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void hayate::cpu::add_lrn_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  tasks.add(HAYATE_DISPATCH(lrn_stage)(primitive));
}
#endif
