// out[outer, inner] from in[outer, count, inner]. A group of threads shares each result. Where results are too few to
// occupy the GPU, several blocks divide `count`.
#pragma once

#include <vector>

#include "cuda/kernels/cooperation.cuh"

namespace hayate::cuda {

/// A sum, or an extreme value and its first place. `op` is add, maximum or minimum.
template <Op op, class T>
struct Partial {
  using Value = Total<op, T>;

  static __device__ Partial empty() { return {identity<op, Value>(), max_elements}; }
  static __device__ Partial merge(const Partial& a, const Partial& b) {
    if constexpr (op == Op::add) {
      return {binary<op>(a.value, b.value), 0};
    } else {
      const bool a_is_first = a.place < b.place;
      const Partial first = a_is_first ? a : b;
      const Partial second = a_is_first ? b : a;
      return displaces<op>(second.value, first.value) ? second : first;
    }
  }

  Value value;
  Index place;
};

struct ReduceTask {
  static constexpr TaskKind kind = TaskKind::reduce;
  static constexpr Index partial_bytes = 16;

  __device__ void run(const Block& block) const {
    with_storage_type(dtype, [&](auto type) {
      using T = decltype(type);
      if (op == Op::sum) return run_as<Op::add, T>(block);
      if (op == Op::amax || op == Op::argmax) return run_as<Op::maximum, T>(block);
      run_as<Op::minimum, T>(block);
    });
  }

  template <Op fold, class T>
  __device__ void run_as(const Block& block) const {
    using Own = Partial<fold, T>;
    static_assert(sizeof(Own) == partial_bytes);
    const Index span = block.index() / parts;
    const Index result = span * (threads_per_block / group) + threadIdx.x / group;
    const unsigned member = threadIdx.x % group;
    Own total =
        across_group(fold_part<Own>(block, block.at<T>(in)), group, [](auto a, auto b) { return Own::merge(a, b); });

    if (parts > 1) {
      Own* of_result = block.at<Own>(partials) + (result < results ? result * parts : 0);
      if (result < results && member == 0) of_result[block.index() % parts] = total;
      if (!is_last_to_finish(block.at(tickets) + span, parts)) return;
      total = Own::empty();
      for (Index part = member; part < parts && result < results; part += group) {
        total = Own::merge(total, {read_partial(&of_result[part].value), read_partial(&of_result[part].place)});
      }
      total = across_group(total, group, [](auto a, auto b) { return Own::merge(a, b); });
    }

    if (result >= results || member != 0) return;
    using Out = std::conditional_t<std::is_integral_v<T>, typename Own::Value, T>;
    if (op == Op::argmax || op == Op::argmin) {
      block.at<Index>(out)[result] = total.place;
    } else {
      block.at<Out>(out)[result] = static_cast<Out>(total.value);
    }
  }

  /// Gives adjacent threads the pieces of one result.
  template <class Own, class T>
  __device__ Own fold_part(const Block& block, const T* data) const {
    // While they read, adjacent threads take adjacent elements, which may belong to different results.
    const unsigned per_block = threads_per_block / group;
    const unsigned slot = inner == 1 ? threadIdx.x / group : threadIdx.x % per_block;
    const unsigned member = inner == 1 ? threadIdx.x % group : threadIdx.x / per_block;
    const Index result = block.index() / parts * per_block + slot;
    Own total = Own::empty();
    if (result < results) {
      const Index line = result / inner * count * inner + result % inner;
      const Index begin = block.index() % parts * part_count;
      const Index end = begin + part_count < count ? begin + part_count : count;
      for (Index i = begin + member; i < end; i += group) total = Own::merge(total, {data[line + i * inner], i});
    }
    if (inner == 1 || group == 1) return total;

    Own* pieces = exchange<Own>();
    pieces[slot * group + member] = total;
    __syncthreads();
    total = pieces[threadIdx.x];
    __syncthreads();
    return total;
  }

  Op op;
  DType dtype;
  StorageId in;
  StorageId out;
  Index results;
  Index count;
  Index inner;
  int group;
  int parts;
  Index part_count;
  StorageId partials;
  Entries<unsigned> tickets;
};

inline void add_reduce_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const planner::Operand& input = primitive.inputs[0];
  const auto [first, last] = primitive.node.attributes;
  ReduceTask task{};
  task.op = primitive.node.op;
  task.dtype = input.dtype;
  task.in = input.storage;
  task.out = primitive.output.storage;
  task.results = primitive.output.shape.numel();
  task.count = input.shape.product(first, last);
  task.inner = input.shape.product(last, input.shape.rank());

  const auto side_by_side =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(task.inner, warp_size))));
  task.group = std::min(group_for(task.count), threads_per_block / side_by_side);
  const Index per_block = threads_per_block / task.group;
  const Index spans = divide_up(task.results, per_block);
  constexpr Index least_per_thread = 32;
  const Index wanted_parts = std::max<Index>(4 * Index{tasks.multiprocessors()} / spans, 1);
  task.part_count = std::max(divide_up(task.count, wanted_parts), least_per_thread * task.group);
  task.parts = static_cast<int>(std::max<Index>(divide_up(task.count, task.part_count), 1));
  if (task.parts == 1) return tasks.note_local(tasks.add(task, spans), per_block, {task.out});

  task.partials = tasks.scratch(task.results * task.parts * ReduceTask::partial_bytes);
  task.tickets = tasks.table().add(std::vector<unsigned>(spans));
  tasks.add(task, spans * task.parts).writes.push_back(task.partials);
}

}  // namespace hayate::cuda
