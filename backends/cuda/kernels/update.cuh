// Optimizers' updates, from a stored gradient or from a product's sums.
#pragma once

#include <new>

#include "cuda/kernels/block.cuh"

namespace hayate::cuda {

struct UpdateCode {
  /// Every thread of the block must call this, and one block must count the step.
  template <class T, int quads>
  __device__ void run(const Block& block, const Elements (&elements)[quads], const Quad<T> (&gradients)[quads],
                      bool counts_step) const {
    with_rule_type<T>(
        op, moments, [&](auto type) { apply<typename decltype(type)::type>(block, elements, gradients, counts_step); });
  }

  template <class Rule, class T, int quads>
  __device__ void apply(const Block& block, const Elements (&elements)[quads], const Quad<T> (&gradients)[quads],
                        bool counts_step) const {
    T* data[1 + Rule::moments];
    Quad<T> values[quads][1 + Rule::moments];
    HAYATE_UNROLL
    for (int i = 0; i <= Rule::moments; ++i) {
      data[i] = block.at<T>(targets[i]);
      HAYATE_UNROLL
      for (int j = 0; j < quads; ++j) values[j][i] = load_quad(data[i] + elements[j].first, elements[j].count);
    }
    // Made by one thread, while the loads are in flight: it takes float64, which most GPUs are slow at.
    const bool is_frozen = block.is_frozen();
    Rule* made = exchange<Rule>();
    if (threadIdx.x == 0) {
      const std::int64_t step =
          step_before == no_storage ? 0 : *block.at<std::int64_t>(step_before) + (is_frozen ? 0 : 1);
      if (step_before != no_storage && counts_step) *block.at<std::int64_t>(step_after) = step;
      if (!is_frozen) ::new (made) Rule(block.scalars(first_scalar), step, [](double x) { return static_cast<T>(x); });
    }
    if (is_frozen) return;
    __syncthreads();
    const Rule rule = *made;
    __syncthreads();

    HAYATE_UNROLL
    for (int j = 0; j < quads; ++j) {
      HAYATE_UNROLL
      for (int k = 0; k < elements_per_thread; ++k) {
        T own[1 + Rule::moments];
        for (int i = 0; i <= Rule::moments; ++i) own[i] = values[j][i].at[k];
        if (k < elements[j].count) apply_rule(rule, gradients[j].at[k], own[0], own + 1);
        for (int i = 0; i <= Rule::moments; ++i) values[j][i].at[k] = own[i];
      }
      HAYATE_UNROLL
      for (int i = 0; i <= Rule::moments; ++i) store_quad(values[j][i], data[i] + elements[j].first, elements[j].count);
    }
  }

  Op op;
  int first_scalar;
  int moments;
  StorageId targets[3];  ///< The parameter, then its moments.
  StorageId step_before;
  StorageId step_after;
};

inline Entries<UpdateCode> encode(const planner::Update& update, Table& table) {
  UpdateCode code{
      update.op,          update.first_scalar, static_cast<int>(update.moments.size()), {update.parameter.storage},
      update.step_before, update.step_after};
  std::ranges::copy(update.moments, code.targets + 1);
  return table.add(std::vector{code});
}

/// Not inlined, so that the tasks which update one quad in each thread share one copy.
template <class T>
__device__ __noinline__ void run_update(Entries<UpdateCode> code, Block block, Elements elements, Quad<T> gradient,
                                        bool counts_step) {
  const Elements all_elements[] = {elements};
  const Quad<T> gradients[] = {gradient};
  block.at(code)->run(block, all_elements, gradients, counts_step);
}

struct UpdateTask {
  static constexpr TaskKind kind = TaskKind::update;

  __device__ void run(const Block& block) const {
    const Elements elements = Elements::of(block, share, count);
    with_real_type(dtype, [&](auto type) {
      const auto* stored = block.at<decltype(type)>(gradient) + elements.first;
      run_update(code, block, elements, load_quad(stored, elements.count), block.index() == 0);
    });
  }

  Entries<UpdateCode> code;
  DType dtype;
  StorageId gradient;
  unsigned count;
  unsigned share;
};

}  // namespace hayate::cuda
