// Optimizers' updates, from a stored gradient or from a product's sums.
#pragma once

#include <new>

#include "cuda/kernels/block.cuh"

namespace hayate::cuda {

struct UpdateCode {
  /// `gradient(k)` is that of element k. Every thread of the block must call this, and one block must count the step.
  template <class T, class Gradient>
  __device__ void run(const Block& block, const Elements& elements, Gradient gradient, bool counts_step) const {
    const bool is_frozen = block.is_frozen();
    std::int64_t step = 0;
    if (step_before != no_storage) {
      step = *block.at<std::int64_t>(step_before) + (is_frozen ? 0 : 1);
      if (counts_step && threadIdx.x == 0) *block.at<std::int64_t>(step_after) = step;
    }
    if (is_frozen) return;
    with_rule_type<T>(op, moments,
                      [&](auto type) { apply<typename decltype(type)::type, T>(block, elements, gradient, step); });
  }

  template <class Rule, class T, class Gradient>
  __device__ void apply(const Block& block, const Elements& elements, Gradient gradient, std::int64_t step) const {
    T* data[1 + Rule::moments];
    T values[elements_per_thread][1 + Rule::moments]{};
    T gradients[elements_per_thread]{};
    for (int i = 0; i <= Rule::moments; ++i) data[i] = block.at<T>(targets[i]);
    for (int k = 0; k < elements_per_thread; ++k) {
      if (elements.at[k] == Elements::none) continue;
      gradients[k] = gradient(k);
      for (int i = 0; i <= Rule::moments; ++i) values[k][i] = data[i][elements.at[k]];
    }
    // Made by one thread, while the loads are in flight: it takes float64, which most GPUs are slow at.
    Rule* made = exchange<Rule>();
    if (threadIdx.x == 0)
      ::new (made) Rule(block.scalars(first_scalar), step, [](double x) { return static_cast<T>(x); });
    __syncthreads();
    const Rule rule = *made;
    __syncthreads();

    for (int k = 0; k < elements_per_thread; ++k) {
      if (elements.at[k] == Elements::none) continue;
      apply_rule(rule, gradients[k], values[k][0], values[k] + 1);
      for (int i = 0; i <= Rule::moments; ++i) data[i][elements.at[k]] = values[k][i];
    }
  }

  Op op;
  int first_scalar;
  int moments;
  StorageId targets[3];  ///< The parameter, then its moments.
  StorageId step_before;
  StorageId step_after;
};

inline UpdateCode encode(const planner::Update& update) {
  UpdateCode code{
      update.op,          update.first_scalar, static_cast<int>(update.moments.size()), {update.parameter.storage},
      update.step_before, update.step_after};
  std::ranges::copy(update.moments, code.targets + 1);
  return code;
}

struct UpdateTask {
  static constexpr TaskKind kind = TaskKind::update;

  __device__ void run(const Block& block) const {
    const Elements elements = Elements::of(block, share, count);
    with_real_type(dtype, [&](auto type) {
      using T = decltype(type);
      const T* stored = block.at<T>(gradient);
      code.run<T>(block, elements, [&](int k) { return stored[elements.at[k]]; }, block.index() == 0);
    });
  }

  UpdateCode code;
  DType dtype;
  StorageId gradient;
  Index count;
  Index share;
};

}  // namespace hayate::cuda
