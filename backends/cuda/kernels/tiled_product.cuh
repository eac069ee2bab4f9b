// Float32 products that fill the GPU, but are too short for cuBLASLt's launches to pay. Sums go to memory as
// [part, batch, rows, columns], or straight to an update.
#pragma once

#include "cuda/kernels/tile.cuh"

namespace hayate::cuda {

struct TiledProductTask {
  static constexpr TaskKind kind = TaskKind::tiled_product;

  __device__ void run(const Block& block) const { tiling.height == 64 ? run_as<64>(block) : run_as<128>(block); }

  template <unsigned height>
  __device__ void run_as(const Block& block) const {
    const Tiling::Place place = tiling.place_of(block);
    const auto reader = [&](const ProductOperand& operand) {
      return MatrixReader(operand, block.at<float>(operand.storage) + Index{place.batch} * operand.outer * tiling.inner,
                          tiling.inner);
    };
    Tile<height> tile(place.top, place.left);
    tile.multiply(reader(a), reader(b), place.begin, place.end);
    Elements elements[Tile<height>::rows];
    tile.place(a.outer, b.outer, elements);
    if constexpr (height == 64) {
      if (update.count > 0) return block.at(update)->run(block, elements, tile.sums, block.index() == 0);
    }
    tile.store(block.at<float>(out) + Index{place.part * tiling.batches.value + place.batch} * a.outer * b.outer,
               elements);
  }

  ProductOperand a;
  ProductOperand b;
  Tiling tiling;
  StorageId out = no_storage;
  Entries<UpdateCode> update{};
};

/// `batches` of them lie one after another in each storage. The tasks' names begin with `prefix`.
inline void add_tiled_product(const planner::Product& product, Index batches, const std::string& prefix,
                              TaskBuilder& tasks) {
  const auto* update = std::get_if<planner::Update>(&product.sink);
  const auto* memory = std::get_if<planner::Operand>(&product.sink);
  const bool is_tall =
      update == nullptr && planner::round_up(product.rows(), 128) * 4 <= planner::round_up(product.rows(), 64) * 5;
  TiledProductTask task{operand_of(product.a, !product.transpose_a), operand_of(product.b, product.transpose_b),
                        Tiling::of(batches, product.rows(), product.columns(), product.inner(), is_tall ? 128 : 64,
                                   tasks.multiprocessors())};
  const Index parts = task.tiling.parts();
  const Index count = batches * product.rows() * product.columns();
  const bool is_final = parts == 1 && (update != nullptr || memory != nullptr);
  if (!is_final) {
    task.out = tasks.scratch(parts * count * Index{sizeof(float)});
  } else if (update != nullptr) {
    task.update = encode(*update, tasks.table());
  } else {
    task.out = memory->storage;
  }

  Task& multiply = tasks.add(task, task.tiling.blocks());
  multiply.name = prefix + multiply.name;
  multiply.reads = {product.a.storage, product.b.storage};
  if (task.out == no_storage) {
    multiply.fault = planner::FaultRole::obeys;
    if (update->step_before != no_storage) multiply.reads.push_back(update->step_before);
  } else {
    multiply.writes = {task.out};
  }
  if (is_final) return;
  Task& total = add_sum_of_parts(task.out, parts, count, product.sink, tasks);
  if (memory == nullptr) return;
  total.reads = {task.out};
  total.writes = {memory->storage};
}

}  // namespace hayate::cuda
