// The softmax family over x[rows, classes]. A group of threads shares each row.
#pragma once

#include "cuda/kernels/cooperation.cuh"

namespace hayate::cuda {

struct SoftmaxTask {
  static constexpr TaskKind kind = TaskKind::softmax;

  __device__ void run(const Block& block) const {
    with_real_type(dtype, [&](auto type) { run_as<decltype(type)>(block); });
  }

  template <class T>
  __device__ void run_as(const Block& block) const {
    const Index row = Index{block.index()} * (threads_per_block / group) + threadIdx.x / group;
    const Index member = threadIdx.x % group;
    const Index end = row < rows ? classes : 0;  // Spare threads still take part in the exchanges.
    const T* x = block.at<T>(logits) + row * end;
    if (op == Op::softmax_backward) return write_gradient(block, row * end, member, end, x);

    T shift = identity<Op::maximum, T>();
    for (Index i = member; i < end; i += group) shift = binary<Op::maximum>(shift, x[i]);
    shift = across_group(shift, group, [](T a, T b) { return binary<Op::maximum>(a, b); });
    Total<Op::add, T> total = 0;
    HAYATE_ROLLED
    for (Index i = member; i < end; i += group) total += std::exp(x[i] - shift);
    const auto sum = static_cast<T>(across_group(total, group, [](auto a, auto b) { return a + b; }));
    if (row >= rows) return;

    const Index label = labels == no_storage ? 0 : block.at<Index>(labels)[row];
    const bool is_sound = label >= 0 && label < classes;
    if (!is_sound && member == 0) block.raise_fault(op, label, classes);
    if (op == Op::cross_entropy) {
      if (member == 0)
        block.at<T>(out)[row] = is_sound ? cross_entropy_of(x[label] - shift, sum) : loss_of_bad_label<T>();
      return;
    }
    T* result = block.at<T>(out) + row * classes;
    HAYATE_ROLLED
    for (Index i = member; i < classes; i += group) {
      if (op == Op::softmax) {
        result[i] = std::exp(x[i] - shift) / sum;
      } else if (op == Op::log_softmax) {
        result[i] = -cross_entropy_of(x[i] - shift, sum);
      } else {
        const T slope = cross_entropy_slope(std::exp(x[i] - shift), sum, i == label);
        result[i] = is_sound ? slope * block.at<T>(gradient)[row] : gradient_of_bad_label<T>();
      }
    }
  }

  template <class T>
  __device__ void write_gradient(const Block& block, Index first, Index member, Index end, const T* y) const {
    const T* g = block.at<T>(gradient) + first;
    double total = 0;
    HAYATE_ROLLED
    for (Index i = member; i < end; i += group) total += softmax_term(is_log, y[i], g[i]);
    const auto sum = static_cast<T>(across_group(total, group, [](double a, double b) { return a + b; }));
    HAYATE_ROLLED
    for (Index i = member; i < end; i += group)
      block.at<T>(out)[first + i] = softmax_slope(is_log, is_log ? std::exp(y[i]) : y[i], g[i], sum);
  }

  Op op;
  DType dtype;
  StorageId logits;
  StorageId labels;
  StorageId gradient;
  StorageId out;
  Index rows;
  Index classes;
  unsigned group;
  bool is_log;  ///< For softmax_backward.
};

inline void add_softmax_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const auto input = [&](std::size_t i) {
    return i < primitive.inputs.size() ? primitive.inputs[i].storage : no_storage;
  };
  const Shape& shape = primitive.inputs[0].shape;
  const Index rows = shape.product(0, shape.rank() - 1);
  const Index classes = shape.rank() == 0 ? 1 : shape[shape.rank() - 1];
  SoftmaxTask task{primitive.node.op,
                   primitive.node.dtype,
                   input(0),
                   input(1),
                   input(2),
                   primitive.output.storage,
                   rows,
                   classes,
                   group_for(classes),
                   primitive.node.attributes[0] != 0};
  if (task.op == Op::softmax_backward) std::swap(task.labels, task.gradient);
  Task& added = tasks.add(task, divide_up(rows, threads_per_block / task.group));
  if (task.labels != no_storage) added.fault = planner::FaultRole::raises;
}

}  // namespace hayate::cuda
