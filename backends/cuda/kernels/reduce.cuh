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

  static __device__ Partial empty() { return {identity<op, Value>(), unsigned{max_elements}}; }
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

  template <class Function>
  [[nodiscard]] __device__ Partial map(Function function) const {
    return {function(value), op == Op::add ? 0 : function(place)};
  }

  Value value;
  unsigned place;
};

struct ReduceTask {
  static constexpr TaskKind kind = TaskKind::reduce;
  static constexpr Index partial_bytes = 16;

  /// One thread's part in the work.
  struct Share {
    unsigned span;  ///< Of results, one for each group.
    unsigned part;
    unsigned result;
    unsigned member;  ///< Of its group.
    unsigned line;    ///< Where it reads, from `begin` to `end` in steps of the group.
    unsigned begin;
    unsigned end;
    unsigned reader_for;  ///< The thread that takes over what it has read.
  };

  __device__ void run(const Block& block) const {
    const Share share = share_of(block);
    with_storage_type(dtype, [&](auto type) {
      using T = decltype(type);
      if (op == Op::sum) return run_as<Op::add, T>(block, share);
      if (op == Op::amax || op == Op::argmax) return run_as<Op::maximum, T>(block, share);
      run_as<Op::minimum, T>(block, share);
    });
  }

  [[nodiscard]] __device__ Share share_of(const Block& block) const {
    Share share{};
    const unsigned per_block = threads_per_block / group;
    share.span = block.index() / parts;
    share.part = block.index() % parts;
    share.result = share.span * per_block + threadIdx.x / group;
    share.member = threadIdx.x % group;

    // While they read, adjacent threads take adjacent elements, which may belong to different results.
    const unsigned slot = inner == 1 ? threadIdx.x / group : threadIdx.x % per_block;
    const unsigned piece = inner == 1 ? share.member : threadIdx.x / per_block;
    const unsigned result = share.span * per_block + slot;
    share.reader_for = slot * group + piece;
    if (result >= results) return share;
    share.line = result / inner * count * inner + result % inner;
    share.begin = share.part * part_count + piece;
    share.end = share.part + 1 < parts ? (share.part + 1) * part_count : count;
    return share;
  }

  template <Op fold, class T>
  __device__ void run_as(const Block& block, const Share& share) const {
    using Own = Partial<fold, T>;
    static_assert(sizeof(Own) <= partial_bytes);
    const auto merge = [](const Own& a, const Own& b) { return Own::merge(a, b); };
    const bool has_result = share.result < results;
    Own total = across_group(read<Own>(block.at<T>(in), share), group, merge);

    if (parts > 1) {
      Own* of_result = block.at<Own>(partials) + (has_result ? share.result * parts : 0);
      if (has_result && share.member == 0) of_result[share.part] = total;
      if (!is_last_to_finish(block.ticket(tickets, share.span), parts)) return;
      total = Own::empty();
      HAYATE_ROLLED
      for (unsigned part = share.member; part < parts && has_result; part += group) {
        total = merge(total, {read_partial(&of_result[part].value), read_partial(&of_result[part].place)});
      }
      total = across_group(total, group, merge);
    }

    if (!has_result || share.member != 0) return;
    using Out = std::conditional_t<std::is_integral_v<T>, typename Own::Value, T>;
    if (op == Op::argmax || op == Op::argmin) {
      block.at<Index>(out)[share.result] = total.place;
    } else {
      block.at<Out>(out)[share.result] = static_cast<Out>(total.value);
    }
  }

  /// Leaves the pieces of each result with the adjacent threads of its group.
  template <class Own, class T>
  __device__ Own read(const T* data, const Share& share) const {
    Own total = Own::empty();
    HAYATE_OVERLAPPED
    for (unsigned i = share.begin; i < share.end; i += group)
      total = Own::merge(total, {data[share.line + i * inner], i});
    if (inner == 1 || group == 1) return total;

    Own* pieces = exchange<Own>();
    pieces[share.reader_for] = total;
    __syncthreads();
    total = pieces[threadIdx.x];
    __syncthreads();
    return total;
  }

  Op op;
  DType dtype;
  StorageId in;
  StorageId out;
  unsigned results;
  unsigned count;
  unsigned inner;
  unsigned group;
  unsigned parts;
  unsigned part_count;
  StorageId partials;
  Entries<unsigned> tickets;
};

inline void add_reduce_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const planner::Operand& input = primitive.inputs[0];
  const int first = primitive.node.attributes[0];
  const int last = primitive.node.attributes[1];
  ReduceTask task{};
  task.op = primitive.node.op;
  task.dtype = input.dtype;
  task.in = input.storage;
  task.out = primitive.output.storage;
  task.results = static_cast<unsigned>(primitive.output.shape.numel());
  task.count = static_cast<unsigned>(input.shape.product(first, last));
  task.inner = static_cast<unsigned>(input.shape.product(last, input.shape.rank()));

  const unsigned side_by_side = std::bit_ceil(std::min(task.inner, warp_size));
  task.group = std::min(group_for(task.count), threads_per_block / side_by_side);
  const Index per_block = threads_per_block / task.group;
  const Index spans = divide_up(task.results, per_block);
  constexpr Index least_per_thread = 16;
  const Index wanted_parts = std::max<Index>(4 * Index{tasks.multiprocessors()} / spans, 1);
  task.part_count = static_cast<unsigned>(std::max(divide_up(task.count, wanted_parts), least_per_thread * task.group));
  task.parts = static_cast<unsigned>(std::max<Index>(divide_up(task.count, task.part_count), 1));
  if (task.parts == 1) return tasks.note_local(tasks.add(task, spans), per_block, {task.out});

  task.partials = tasks.scratch(ReduceTask::partial_bytes * task.results * task.parts);
  task.tickets = tasks.tickets(spans);
  tasks.add(task, spans * task.parts).writes.push_back(task.partials);
}

}  // namespace hayate::cuda
