// Updates from a stored gradient.
#include <algorithm>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/panels.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/update.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

// Says whether the new weights are finite.
template <class Rule>
bool update_range(Rule rule, const float* gradient, UpdateTargets<float> targets, Range range) {
  FiniteCheck finite;
  Index i = range.begin;
  const auto update = [&](Vector vector, Index count) HWY_ATTR HAYATE_ALWAYS_INLINE {
    Vector gradients[] = {vector};
    update_vectors(rule, gradients, targets, i, finite, count);
  };
  for (; i + lanes <= range.end; i += lanes) update(load(gradient + i), lanes);
  if (i < range.end) update(load_first(gradient + i, range.end - i), range.end - i);
  return finite.passed();
}

void update_float32(const planner::Update& update, const Frame& frame, Part part) {
  const float* gradient = frame.at<float>(update.gradient);
  const UpdateTargets<float> targets(update, frame);
  with_rule<Vector>(update, frame, part, [&]<class Rule>(const Rule& rule) HWY_ATTR {
    if (!planner::is_in_panels(update.parameter.layout)) {
      const Index count = update.parameter.shape.numel();
      const Range strips = part.of(divide_up(count, strip));
      update_range(rule, gradient, targets, {strips.begin * strip, std::min(strips.end * strip, count)});
      return;
    }
    const Panels panels(update.parameter);
    panels.for_each_piece(part, frame.direction(), [&](Index panel, Range rows) HWY_ATTR {
      for (Index row = rows.begin; row < rows.end; row += strip) {
        const Range range{panels.offset(panel, row), panels.offset(panel, std::min(row + strip, rows.end))};
        set_finite_flags<Rule>(targets, panels.flag_offset(panel, row), update_range(rule, gradient, targets, range));
      }
    });
  });
}

void update_float64(const planner::Update& update, const Frame& frame, Part part) {
  const double* gradient = frame.at<double>(update.gradient);
  const UpdateTargets<double> targets(update, frame);
  const Range range = part.of(update.parameter.shape.numel());
  with_rule<double>(update, frame, part, [&]<class Rule>(Rule rule) HWY_ATTR {
    for (Index i = range.begin; i < range.end; ++i) {
      double values[1 + Rule::moments];
      for (int j = 0; j <= Rule::moments; ++j) values[j] = targets.data[j][i];
      apply_rule(rule, gradient[i], values[0], values + 1);
      for (int j = 0; j <= Rule::moments; ++j) targets.data[j][i] = values[j];
    }
  });
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hayate::cpu {

void add_tasks(const planner::Update& update, TaskBuilder& tasks) {
  const Index count = update.parameter.shape.numel();
  auto* run = update.parameter.dtype == float32 ? HAYATE_DISPATCH(update_float32) : HAYATE_DISPATCH(update_float64);
  const Work work{static_cast<double>(count) / 2, divide_up(count, strip), tasks.column_parts(update.gradient)};
  Task& task = tasks.add(work, [run, update](const Frame& frame, Part part) { run(update, frame, part); });
  task.fault = FaultRole::obeys;
}

}  // namespace hayate::cpu
#endif
