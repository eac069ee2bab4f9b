// Products too small to repay a launch of their own. A block makes a 32 x 32 tile of the result and hands it to a chain
// or an update. Its four groups of 64 threads each take every fourth step of the inner dimension, with 4 x 4 sums per
// thread. Where tiles are too few to occupy the GPU, several blocks divide a tile's inner dimension.
#pragma once

#include "cuda/kernels/sink.cuh"

namespace hayate::cuda {

static_assert(tile_side * tile_side == elements_per_block);

/// Heavy tasks need many registers, so a launch with one keeps half as many blocks resident as another.
inline constexpr int heavy_blocks_per_multiprocessor = 2;

/// How much of the inner dimension is in shared memory at a time.
constexpr int slab_depth(std::size_t element_bytes) { return static_cast<int>(256 / element_bytes); }

/// An operand as [outer, inner]: the left one's rows, or the right one's columns. It has fewer than 2^31 elements,
/// and indices of 32 bits halve the instructions of the product's loop.
struct ProductOperand {
  StorageId storage;
  unsigned outer;
  unsigned outer_stride;
  unsigned inner_stride;
};

inline ProductOperand operand_of(const planner::Operand& operand, bool outer_is_first) {
  const auto rows = static_cast<unsigned>(operand.shape[0]);
  const auto columns = static_cast<unsigned>(operand.shape[1]);
  if (outer_is_first) return {operand.storage, rows, columns, 1};
  return {operand.storage, columns, 1, columns};
}

/// [inner][outer], with a spare quad in each line so that writing down a column spreads over the memory banks.
template <class T>
using Slab = Quad<T>[slab_depth(sizeof(T))][tile_side / 4 + 1];

static_assert(2 * std::max(sizeof(Slab<float>), sizeof(Slab<double>)) <= sizeof(OperandMemory));

/// One thread's part in copying an operand to shared memory. The next slab waits in registers while the last is used.
template <class T>
class SlabLoader {
 public:
  static constexpr int depth = slab_depth(sizeof(T));

  __device__ SlabLoader(const ProductOperand& operand, const Block& block, unsigned first_outer)
      : operand_(operand), data_(block.at<T>(operand.storage)), first_outer_(first_outer) {}

  __device__ void fetch(unsigned first_inner, unsigned inner_end) {
    for (int i = 0; i < count; ++i) {
      const unsigned outer = first_outer_ + outer_of(i);
      const unsigned inner = first_inner + inner_of(i);
      const bool is_inside = outer < operand_.outer && inner < inner_end;
      held_[i] = is_inside ? data_[outer * operand_.outer_stride + inner * operand_.inner_stride] : T{0};
    }
  }
  __device__ void put(Slab<T>& slab) const {
    for (int i = 0; i < count; ++i) slab[inner_of(i)][outer_of(i) / 4].at[outer_of(i) % 4] = held_[i];
  }

 private:
  static constexpr int count = depth * tile_side / threads_per_block;

  // Adjacent threads read adjacent elements, whichever way the operand lies.
  static __device__ unsigned place(int i) { return i * threads_per_block + threadIdx.x; }
  [[nodiscard]] __device__ unsigned outer_of(int i) const {
    return operand_.inner_stride == 1 ? place(i) / depth : place(i) % tile_side;
  }
  [[nodiscard]] __device__ unsigned inner_of(int i) const {
    return operand_.inner_stride == 1 ? place(i) % depth : place(i) / tile_side;
  }

  ProductOperand operand_;
  const T* data_;
  unsigned first_outer_;
  T held_[count]{};
};

struct ProductTask {
  static constexpr TaskKind kind = TaskKind::product;
  static constexpr int groups = 4;
  static constexpr int group_threads = threads_per_block / groups;

  __device__ void run(const Block& block) const {
    with_real_type(dtype, [&](auto type) { run_as<decltype(type)>(block); });
  }

  template <class T>
  __device__ void run_as(const Block& block) const {
    const unsigned tile = block.index() / parts;
    const unsigned part = block.index() % parts;
    const unsigned top = tile / tiles_across * tile_side;
    const unsigned left = tile % tiles_across * tile_side;
    Quad<T> sums;
    multiply(block, top, left, part, sums);
    if (parts > 1 && !add_other_parts(block, tile, part, sums)) return;

    const unsigned row = top + threadIdx.x * elements_per_thread / tile_side;
    const unsigned column = left + threadIdx.x * elements_per_thread % tile_side;
    const int count = row < a.outer ? static_cast<int>(b.outer - column) : 0;
    sink.take(block, {row * b.outer + column, count}, sums, tile == 0);
  }

  /// Leaves each thread with its quad of the tile, in row-major order, over this block's part.
  template <class T>
  __device__ void multiply(const Block& block, unsigned top, unsigned left, unsigned part, Quad<T>& sums) const {
    constexpr unsigned depth = SlabLoader<T>::depth;
    std::byte* memory = shared_memory<OperandMemory>().bytes;
    auto* slabs = reinterpret_cast<Slab<T>*>(memory);
    const unsigned group = threadIdx.x / group_threads;
    const unsigned quad_row = threadIdx.x % group_threads / (tile_side / 4);
    const unsigned quad_column = threadIdx.x % (tile_side / 4);
    const unsigned begin = part * part_depth;
    const unsigned end = part + 1 < parts ? begin + part_depth : inner;

    SlabLoader<T> rows(a, block, top);
    SlabLoader<T> columns(b, block, left);
    rows.fetch(begin, end);
    columns.fetch(begin, end);
    T own[4][4]{};
    for (unsigned start = begin; start < end; start += depth) {
      rows.put(slabs[0]);
      columns.put(slabs[1]);
      __syncthreads();
      rows.fetch(start + depth, end);
      columns.fetch(start + depth, end);
      // Four steps at a time, so that their loads overlap. Past the end, the slabs hold zeros.
      HAYATE_ROLLED
      for (unsigned first = 0; first < depth && start + first < end; first += 4 * groups) {
        for (unsigned turn = 0; turn < 4; ++turn) {
          const Quad<T> x = slabs[0][first + turn * groups + group][quad_row];
          const Quad<T> y = slabs[1][first + turn * groups + group][quad_column];
          for (int i = 0; i < 4; ++i) {
            for (int j = 0; j < 4; ++j) own[i][j] += x.at[i] * y.at[j];
          }
        }
      }
      __syncthreads();
    }

    T* totals = reinterpret_cast<T*>(memory);
    for (unsigned turn = 0; turn < groups; ++turn) {
      for (int i = 0; i < 4 && turn == group; ++i) {
        const unsigned line = (4 * quad_row + i) * tile_side + 4 * quad_column;
        for (int j = 0; j < 4; ++j) totals[line + j] = turn == 0 ? own[i][j] : totals[line + j] + own[i][j];
      }
      __syncthreads();
    }
    sums = reinterpret_cast<const Quad<T>*>(totals)[threadIdx.x];
  }

  /// Says whether this block is the one that now has the tile's whole sums.
  template <class T>
  __device__ bool add_other_parts(const Block& block, unsigned tile, Index part, Quad<T>& sums) const {
    T* of_tile = block.at<T>(partials) + Index{tile} * parts * elements_per_block + threadIdx.x;
    for (int k = 0; k < elements_per_thread; ++k) {
      of_tile[part * elements_per_block + k * Index{threads_per_block}] = sums.at[k];
      sums.at[k] = 0;
    }
    if (!is_last_to_finish(block.ticket(tickets, tile), parts)) return false;
    for (unsigned other = 0; other < parts; ++other, of_tile += elements_per_block) {
      for (int k = 0; k < elements_per_thread; ++k) sums.at[k] += read_partial(&of_tile[k * Index{threads_per_block}]);
    }
    return true;
  }

  DType dtype;
  ProductOperand a;
  ProductOperand b;
  unsigned inner;
  unsigned tiles_across;
  unsigned parts;
  unsigned part_depth;
  StorageId partials;
  Entries<unsigned> tickets;
  Sink sink;
};

inline void add_product_task(const planner::Product& product, TaskBuilder& tasks) {
  ProductTask task{};
  task.dtype = product.a.dtype;
  task.a = operand_of(product.a, !product.transpose_a);
  task.b = operand_of(product.b, product.transpose_b);
  task.inner = static_cast<unsigned>(product.inner());

  // An empty result still takes a block, which counts an update's step.
  task.tiles_across = static_cast<unsigned>(std::max<Index>(divide_up(task.b.outer, tile_side), 1));
  const Index tiles = task.tiles_across * std::max<Index>(divide_up(task.a.outer, tile_side), 1);
  const auto element_bytes = static_cast<Index>(size_of(task.dtype));
  const Index depth = slab_depth(size_of(task.dtype));
  const Index wanted_parts =
      std::max<Index>(heavy_blocks_per_multiprocessor * Index{tasks.multiprocessors()} / tiles, 1);
  task.part_depth = static_cast<unsigned>(depth * std::max<Index>(divide_up(task.inner, depth * wanted_parts), 2));
  task.parts = static_cast<unsigned>(std::max<Index>(divide_up(task.inner, task.part_depth), 1));
  if (task.parts > 1) {
    task.partials = tasks.scratch(tiles * task.parts * elements_per_block * element_bytes);
    task.tickets = tasks.tickets(tiles);
  }

  task.sink = encode(product.sink, tasks.table());
  Task& added = tasks.add(task, tiles * task.parts);
  if (task.parts > 1) added.writes.push_back(task.partials);
  if (task.sink.update.count > 0) added.fault = planner::FaultRole::obeys;
}

}  // namespace hayate::cuda
