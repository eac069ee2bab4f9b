// Applies an optimizer's rule to vectors of weights. Read once for each instruction set.
#if defined(HAYATE_UPDATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HAYATE_UPDATE_INL
#undef HAYATE_UPDATE_INL
#else
#define HAYATE_UPDATE_INL
#endif

#include <array>
#include <cmath>

#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {

HWY_INLINE Vector square_root(Vector x) { return hn::Sqrt(x); }
HWY_INLINE double square_root(double x) { return std::sqrt(x); }

#include "formulas/update.inc"

/// An update's tensors in one run: the parameter, then its moments.
template <class T>
struct UpdateTargets {
  UpdateTargets(const planner::Update& update, const Frame& frame) : data{frame.at<T>(update.parameter.storage)} {
    for (std::size_t i = 0; i < update.moments.size(); ++i) data[i + 1] = frame.at<T>(update.moments[i]);
  }

  std::array<T*, 3> data;
};

/// Sets the flag of a strip of weights in panels, and clears those of its moments, which nothing has checked.
template <class Rule>
HWY_INLINE void set_finite_flags(const UpdateTargets<float>& targets, Index flag_offset, bool are_weights_finite) {
  for (int i = 0; i <= Rule::moments; ++i) {
    reinterpret_cast<std::uint8_t*>(targets.data[i])[flag_offset] = i == 0 && are_weights_finite ? 1 : 0;
  }
}

/// Takes a rule's step, without its decay, for `count` weights at `offset`, a vector's worth at most. Returns them.
template <class Rule>
HWY_INLINE Vector step_vector(const Rule& rule, Vector gradient, const UpdateTargets<float>& targets, Index offset,
                              Index count) {
  Vector values[1 + Rule::moments];
  HAYATE_UNROLL
  for (int i = 0; i <= Rule::moments; ++i) {
    values[i] = count == lanes ? load(targets.data[i] + offset) : load_first(targets.data[i] + offset, count);
  }
  rule.step(gradient, values[0], values + 1);
  HAYATE_UNROLL
  for (int i = 0; i <= Rule::moments; ++i) store_first(values[i], targets.data[i] + offset, count);
  return values[0];
}

/// Updates adjacent vectors of weights, of `count` each, and shows them to `finite`. One test for decay serves them
/// all, since a branch in each step would cost registers that AVX2 does not have.
template <int vectors, class Rule>
HWY_INLINE void update_vectors(const Rule& rule, Vector (&gradients)[vectors], const UpdateTargets<float>& targets,
                               Index offset, FiniteCheck& finite, Index count = lanes) {
  if (rule.decay.is_on) {
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) {
      const float* weights = targets.data[0] + offset + j * lanes;
      gradients[j] = rule.decay.added_to(gradients[j], count == lanes ? load(weights) : load_first(weights, count));
    }
  }
  // A sum is finite only if its terms are. If it overflows, a later product merely does not skip zeros.
  Vector sum = step_vector(rule, gradients[0], targets, offset, count);
  HAYATE_UNROLL
  for (int j = 1; j < vectors; ++j) {
    sum = hn::Add(sum, step_vector(rule, gradients[j], targets, offset + j * lanes, count));
  }
  finite.add(sum);
}

/// Counts the step and calls `visit` with the update's rule for V, unless a data fault has frozen training.
template <class V, class Visit>
HWY_INLINE void with_rule(const planner::Update& update, const Frame& frame, Part part, Visit visit) {
  const bool is_frozen = frame.is_frozen();
  std::int64_t step = 0;
  if (update.step_before != planner::no_storage) {
    step = *frame.at<std::int64_t>(update.step_before) + (is_frozen ? 0 : 1);
    if (part.index == 0) *frame.at<std::int64_t>(update.step_after) = step;
  }
  if (is_frozen) return;

  const ScalarWord* scalars = frame.scalars(update.first_scalar);
  const auto spread = [](double value) HWY_ATTR {
    if constexpr (std::is_same_v<V, double>) {
      return value;
    } else {
      return splat(static_cast<float>(value));
    }
  };
  with_rule_type<V>(update.op, static_cast<int>(update.moments.size()),
                    [&]<class Rule>(std::type_identity<Rule>) HWY_ATTR { visit(Rule(scalars, step, spread)); });
}

}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
