// Pools, a row of results at a time, with channels as the vectors.
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "planner/images.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/pool.cpp"
#include "cpu/kernels/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

using planner::Sliding;
using planner::Span;
using Mask = hn::Mask<Floats>;

// Two vectors as one value, which share a formula's loops and hide each other's latency.
template <class V>
struct Two {
  V low, high;
};
using Vectors = Two<Vector>;
using Masks = Two<Mask>;

HWY_INLINE Vectors operator+(Vectors a, Vectors b) { return {a.low + b.low, a.high + b.high}; }
HWY_INLINE Vectors operator/(Vectors a, Vectors b) { return {a.low / b.low, a.high / b.high}; }
HWY_INLINE Masks operator>(Vectors a, Vectors b) { return {a.low > b.low, a.high > b.high}; }
HWY_INLINE Masks operator==(Vectors a, Vectors b) { return {a.low == b.low, a.high == b.high}; }

HWY_INLINE Vector choose(Mask mask, Vector a, Vector b) { return hn::IfThenElse(mask, a, b); }
HWY_INLINE Vectors choose(Masks mask, Vectors a, Vectors b) {
  return {choose(mask.low, a.low, b.low), choose(mask.high, a.high, b.high)};
}
HWY_INLINE Mask or_nan(Mask mask, Vector x) { return hn::Or(mask, hn::IsNaN(x)); }
HWY_INLINE Masks or_nan(Masks mask, Vectors x) { return {or_nan(mask.low, x.low), or_nan(mask.high, x.high)}; }
HWY_INLINE double choose(bool condition, double a, double b) { return condition ? a : b; }
HWY_INLINE bool or_nan(bool condition, double x) { return condition || std::isnan(x); }

#include "formulas/pool.inc"

// Some adjacent channels of each pixel of an image. Called with a number, it spreads that over them.
template <class T, bool is_whole>
struct Channels {
  static constexpr Index most = 2 * lanes;
  using Value = Vectors;

  HWY_INLINE Vectors operator()(float number) const { return {splat(number), splat(number)}; }
  static HWY_INLINE Vectors read(const float* from) { return {load(from), load(from + lanes)}; }
  static HWY_INLINE void write(Vectors value, float* to) {
    store(value.low, to);
    store(value.high, to + lanes);
  }
};

// Of those left over, as many as a vector holds.
template <>
struct Channels<float, false> {
  using Value = Vector;

  HWY_INLINE Vector operator()(float number) const { return splat(number); }
  HWY_INLINE Vector read(const float* from) const { return load_first(from, count); }
  HWY_INLINE void write(Vector value, float* to) const { store_first(value, to, count); }

  Index count;
};

template <>
struct Channels<double, true> {
  static constexpr Index most = 1;
  using Value = double;

  double operator()(double number) const { return number; }
  static double read(const double* from) { return *from; }
  static void write(double value, double* to) { *to = value; }
};

struct Axis {
  Axis(const planner::Slide& slide, bool is_forward) {
    for (int i = 0; i < (is_forward ? slide.outputs : slide.inputs); ++i) {
      spans.push_back(is_forward ? slide.inputs_of(i) : slide.outputs_over(i));
    }
    for (int i = 0; i < slide.outputs; ++i) divisors.push_back(slide.divisor(i));
  }

  std::vector<Span> spans;  // by result
  std::vector<int> divisors;
};

template <Op op, class T>
struct Pooling {
  static constexpr bool is_forward = op == Op::max_pool || op == Op::avg_pool;

  void operator()(const Share& share) const {
    const Sliding geometry = pool;  // a copy, which the stores cannot alias
    const Index channels = geometry.in_channels;
    const Index source_floats = channels * (is_forward ? geometry.input_pixels() : geometry.output_pixels());
    const auto width = static_cast<int>(columns.spans.size());
    const T* sources = share.at<T>(source);
    const T* all_places = share.at<T>(places);
    T* results = share.at<T>(result);
    T* new_places = share.at<T>(second);
    for (Index line = share.units.begin; line < share.units.end; ++line) {
      const Index image = line / std::ssize(rows.spans) * source_floats;
      const auto row = static_cast<int>(line % std::ssize(rows.spans));
      const Span down = rows.spans[row];
      for (int column = 0; column < width; ++column) {
        const Span across = columns.spans[column];
        const Index first = (line * width + column) * channels;
        const auto pool_from = [&](Index c, auto some) HWY_ATTR HAYATE_ALWAYS_INLINE {
          const auto read = [&](int pixel) HWY_ATTR { return some.read(sources + image + c + pixel * channels); };
          const auto divisor = [&](int i, int j) { return rows.divisors[i] * columns.divisors[j]; };
          using V = typename decltype(some)::Value;
          T* to = results + first + c;
          if constexpr (op == Op::max_pool) {
            const Maximum<V> best = max_pool_at<V>(geometry, down, across, read, some);
            some.write(best.value, to);
            if (new_places != nullptr) some.write(best.place, new_places + first + c);
          } else if constexpr (op == Op::max_pool_backward) {
            const auto place = [&](int pixel) HWY_ATTR { return some.read(all_places + image + c + pixel * channels); };
            some.write(max_pool_gradient_at<V>(geometry, down, across, row * width + column, read, place, some), to);
          } else if constexpr (op == Op::avg_pool) {
            some.write(avg_pool_at<V>(geometry, down, across, divisor(row, column), read, some), to);
          } else {
            some.write(avg_pool_gradient_at<V>(geometry, down, across, divisor, read, some), to);
          }
        };
        Index c = 0;
        for (constexpr Index most = Channels<T, true>::most; c + most <= channels; c += most) {
          pool_from(c, Channels<T, true>{});
        }
        if constexpr (std::is_same_v<T, float>) {
          for (; c < channels; c += lanes) pool_from(c, Channels<T, false>{channels - c});
        }
      }
      share.finish(line * width * channels, width * channels);
    }
  }

  Sliding pool;
  StorageId source, places, result, second;
  Axis rows{pool.rows, is_forward};
  Axis columns{pool.columns, is_forward};
};

template <Op op>
Stage pool_stage(const planner::Primitive& primitive) {
  Stage stage{.units_per_image = primitive.output.shape[2],
              .cycles = static_cast<double>(primitive.inputs[0].shape.numel() + primitive.output.shape.numel()) / 3};
  planner::with_real_type(primitive.node.dtype, [&]<class T>(T) {
    stage.run = Pooling<op, T>{sliding_of(primitive), primitive.storage_of(0), primitive.storage_of(1),
                               primitive.output.storage, primitive.second};
  });
  return stage;
}

Stage any_pool_stage(const planner::Primitive& primitive) {
  switch (primitive.node.op) {
    case Op::max_pool:
      return pool_stage<Op::max_pool>(primitive);
    case Op::max_pool_backward:
      return pool_stage<Op::max_pool_backward>(primitive);
    case Op::avg_pool:
      return pool_stage<Op::avg_pool>(primitive);
    default:
      return pool_stage<Op::avg_pool_backward>(primitive);
  }
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void hayate::cpu::add_pool_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.output.shape.numel() > 0) tasks.add(HAYATE_DISPATCH(any_pool_stage)(primitive));
}
#endif
