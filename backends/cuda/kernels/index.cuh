// Between whole[outer, size, inner] and picked[outer, count, inner], through index[count].
#pragma once

#include "cuda/kernels/block.cuh"

namespace hayate::cuda {

struct IndexTask {
  static constexpr TaskKind kind = TaskKind::index;

  __device__ void run(const Block& block) const {
    with_storage_type(dtype, [&](auto type) {
      if (op == Op::index_select) return select<decltype(type)>(block);
      add_into<decltype(type)>(block);
    });
  }

  template <class T>
  __device__ void select(const Block& block) const {
    const Index* places = block.at<Index>(index) + (start_scalar < 0 ? 0 : block.scalars(start_scalar)->integer());
    const Elements elements = Elements::of(block, elements_per_block, outer * count * inner);
    if (elements.count <= 0) return;
    const T* whole = block.at<T>(in);
    // Null for an index that is out of range.
    const auto source_of = [&](unsigned element) -> const T* {
      const unsigned slice = element / inner;
      const Index place = places[slice % count];
      return accepts(block, place) ? whole + (Index{slice / count} * size + place) * inner + element % inner : nullptr;
    };
    Quad<T> picked{};
    if (inner % elements_per_thread != 0) {
      picked = quad_of([&](int k) {
        const T* source = k < elements.count ? source_of(elements.first + k) : nullptr;
        return source == nullptr ? T{} : *source;
      });
    } else if (const T* source = source_of(elements.first)) {
      picked = load_quad(source, elements_per_thread);
    }
    store_quad(picked, block.at<T>(out) + elements.first, elements.count);
  }

  // Each slice of the whole has one owner, so repeated indices add up in order, with no atomics. A thread is one owner
  // for one column, and looks through all of the index.
  template <class T>
  __device__ void add_into(const Block& block) const {
    const Index thread = Index{block.index()} * threads_per_block + threadIdx.x;
    const Index plane = thread / inner / owners;
    if (plane >= outer) return;
    const auto owner = static_cast<unsigned>(thread / inner % owners);
    const Index* places = block.at<Index>(index);
    T* whole = block.at<T>(out) + plane * size * inner + thread % inner;
    const Index first_picked = plane * count * inner + thread % inner;

    HAYATE_ROLLED
    for (Index place = owner; place < size; place += owners) whole[place * inner] = T{};
    HAYATE_ROLLED
    for (Index i = 0; i < count; ++i) {
      const Index place = places[i];
      if (!accepts(block, place) || (static_cast<unsigned>(place) & (owners - 1)) != owner) continue;
      whole[place * inner] = binary<Op::add>(whole[place * inner], block.at<T>(in)[first_picked + i * inner]);
    }
  }

  [[nodiscard]] __device__ bool accepts(const Block& block, Index place) const {
    const bool is_inside = place >= 0 && place < size;
    if (!is_inside) block.raise_fault(Op::index_select, place, size);
    return is_inside;
  }

  Op op;
  DType dtype;
  StorageId in;
  StorageId index;
  StorageId out;
  int start_scalar;
  unsigned outer;
  unsigned size;
  unsigned count;
  unsigned inner;
  unsigned owners;  ///< A power of two.
};

inline void add_index_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const planner::Node& node = primitive.node;
  const bool selects = node.op == Op::index_select;
  const Shape& whole = selects ? primitive.inputs[0].shape : node.shape;
  const Shape& picked = selects ? node.shape : primitive.inputs[0].shape;
  const int dim = node.attributes[0];
  IndexTask task{node.op,
                 node.dtype,
                 primitive.inputs[0].storage,
                 primitive.inputs[1].storage,
                 primitive.output.storage,
                 node.attributes[1] != 0 ? node.first_scalar : -1,
                 static_cast<unsigned>(whole.product(0, dim)),
                 static_cast<unsigned>(whole[dim]),
                 static_cast<unsigned>(picked[dim]),
                 static_cast<unsigned>(whole.product(dim + 1, whole.rank())),
                 1};
  Index blocks = divide_up(picked.numel(), elements_per_block);
  if (!selects) {
    const Index columns = Index{task.outer} * task.inner;
    const Index resident_threads = Index{tasks.multiprocessors()} * 2 * threads_per_block;
    task.owners = std::bit_floor(static_cast<unsigned>(std::clamp<Index>(resident_threads / columns, 1, task.size)));
    blocks = divide_up(columns * task.owners, threads_per_block);
  }
  Task& added = tasks.add(task, blocks);
  added.fault = planner::FaultRole::raises;
  if (selects) tasks.note_local(added, elements_per_block, {task.out});
}

}  // namespace hayate::cuda
