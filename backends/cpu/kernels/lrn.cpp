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
        pixels_(round_up(divide_up(1024, stride_), at_once)),
        room_(round_up(pixels_ * channels_, strip) + strip) {}

  [[nodiscard]] Index workspace_bytes() const { return (3 * room_ + padded_count()) * Index{sizeof(T)}; }

  void operator()(const Share& share) const {
    const bool is_forward = primitive_.node.op == Op::lrn;
    const LocalResponse<T> rule(share.frame.scalars(primitive_.node.first_scalar), size_);
    const T* first = share.at<T>(primitive_.storage_of(0));
    const T* images = share.at<T>(primitive_.storage_of(is_forward ? 0 : 1));
    T* ratios = share.at<T>(is_forward ? primitive_.second : primitive_.storage_of(2));
    T* out = share.at<T>(primitive_.output.storage);
    auto* squares = reinterpret_cast<T*>(share.workspace);
    T* factors = squares + room_;
    T* gathered = factors + room_;
    T* padded = gathered + room_;
    std::fill_n(padded, padded_count(), T{0});

    for (Index pixel = share.units.begin; pixel < share.units.end; pixel += pixels_) {
      const Index pixels = std::min(pixels_, share.units.end - pixel);
      const Index start = pixel * channels_;
      const Index count = pixels * channels_;
      const T* x = images + start;
      const T* g = first + start;
      sum_products(x, x, pixels, before_, padded, squares);
      if (!is_forward) sum_products(g, ratios + start, pixels, after_, padded, gathered);
      const auto respond = [&](auto factor_at) HWY_ATTR {
        if (is_forward) {
          normalize(rule, factor_at, x, squares, out + start, ratios == nullptr ? nullptr : ratios + start, count);
        } else {
          differentiate(rule, factor_at, g, x, gathered, out + start, count);
        }
      };
      if (rule.has_usual_beta()) {
        respond([=](Index i) HWY_ATTR { return rule.usual_factor(rule.base(squares[i])); });
      } else {
        find_powers(rule, squares, factors, count);
        respond([=](Index i) HWY_ATTR { return factors[i]; });
      }
      share.finish(start, count);
    }
  }

 private:
  static constexpr int at_once = 4;  // pixels whose windows are summed together, to hide the additions' latency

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
    // From the last channels, since their vector may run into the next pixel's first.
    for (Index c = (channels - 1) / step * step; c >= 0; c -= step) {
      for (Index pixel = 0; pixel < pixels; pixel += at_once) {
        const T* terms = padded + gap_ + pixel * stride_ - back + c;
        hn::Vec<decltype(tag)> own[at_once];
        for (int i = 0; i < at_once; ++i) own[i] = hn::LoadU(tag, terms + i * stride_);
        for (Index tap = 1; tap < taps; ++tap) {
          for (int i = 0; i < at_once; ++i) own[i] = hn::Add(own[i], hn::LoadU(tag, terms + i * stride_ + tap));
        }
        for (int i = 0; i < at_once; ++i) hn::StoreU(own[i], tag, sums + (pixel + i) * channels + c);
      }
    }
  }

  // The roots are taken in these loops, so that loads and stores go on while the divider works.

  template <class Factor>
  static void normalize(const LocalResponse<T> rule, Factor factor_at, const T* x, const T* squares,
                        T* HWY_RESTRICT out, T* HWY_RESTRICT ratios, Index count) {
    for (Index i = 0; i < count; ++i) {
      out[i] = x[i] * factor_at(i);
      if (ratios != nullptr) ratios[i] = out[i] / rule.base(squares[i]);
    }
  }

  template <class Factor>
  static void differentiate(const LocalResponse<T> rule, Factor factor_at, const T* g, const T* x, const T* gathered,
                            T* HWY_RESTRICT out, Index count) {
    for (Index i = 0; i < count; ++i) out[i] = rule.gradient(g[i], x[i], factor_at(i), gathered[i]);
  }

  static void find_powers(const LocalResponse<T> rule, const T* squares, T* factors, Index count) {
    for (Index i = 0; i < count; ++i) factors[i] = rule.base(squares[i]);
    if constexpr (std::is_same_v<T, float>) {
      if (rule.k > 0 && rule.gain >= 0 && rule.beta != 0) {
        const auto power = [&](Vector base)
                               HWY_ATTR { return vector_exp(hn::Mul(splat(-rule.beta), vector_log(base))); };
        return transform(factors, factors, count, power);
      }
    }
    for (Index i = 0; i < count; ++i) factors[i] = rule.factor(factors[i]);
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
