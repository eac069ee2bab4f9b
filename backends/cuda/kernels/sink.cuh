// Where a product's sums go, and the task that first adds them up if several blocks have each made a part.
#pragma once

#include <variant>

#include "cuda/kernels/chain.cuh"
#include "cuda/kernels/cooperation.cuh"
#include "cuda/kernels/update.cuh"

namespace hayate::cuda {

using SinkChoice = decltype(planner::Product::sink);

/// One of memory, a chain and an update.
struct Sink {
  /// Every thread of the block must call this, and one block must be the first.
  template <class T>
  __device__ void take(const Block& block, Elements elements, const Quad<T>& sums, bool is_first_block) const {
    if (update.count > 0) return run_update(update, block, elements, sums, is_first_block);
    if (chain.count == 0) return store_quad(sums, block.at<T>(memory) + elements.first, elements.count);
    Register product;
    product.fill([&](int k) { return sums.at[k]; });
    run_chain(chain, block, elements, &product);
  }

  StorageId memory = no_storage;
  Entries<ChainCode> chain{};
  Entries<UpdateCode> update{};
};

inline Sink encode(const SinkChoice& sink, Table& table) {
  if (const auto* update = std::get_if<planner::Update>(&sink)) return {.update = encode(*update, table)};
  if (const auto* chain = std::get_if<planner::Chain>(&sink)) return {.chain = encode(*chain, table)};
  return {.memory = std::get<planner::Operand>(sink).storage};
}

/// Adds up float32 [parts, count]. A group of threads shares each quad.
struct SumOfPartsTask {
  static constexpr TaskKind kind = TaskKind::sum_of_parts;

  __device__ void run(const Block& block) const {
    const unsigned member = threadIdx.x & (group - 1);
    const unsigned first = (block.index() * threads_per_block + threadIdx.x) / group * elements_per_thread;
    const int present = static_cast<int>(count - first);
    const float* from = block.at<float>(partials) + first;
    Quad<float> sums{};
    if (count % elements_per_thread == 0 && present > 0) {
      HAYATE_OVERLAPPED
      for (unsigned part = member; part < parts; part += group) {
        sums = sums + *reinterpret_cast<const Quad<float>*>(from + Index{part} * count);
      }
    } else {
      for (unsigned part = member; part < parts; part += group)
        sums = sums + load_quad(from + Index{part} * count, present);
    }
    for (unsigned lanes = 1; lanes < group; lanes *= 2) {
      for (float& sum : sums.at) sum += from_lane_xor(sum, lanes);
    }
    sink.take(block, {first, member == 0 ? present : 0}, sums, block.index() == 0);
  }

  StorageId partials;
  unsigned parts;
  unsigned count;
  unsigned group;
  Sink sink;
};

inline Task& add_sum_of_parts(StorageId partials, Index parts, Index count, const SinkChoice& sink,
                              TaskBuilder& tasks) {
  const Index quads = divide_up(count, elements_per_thread);
  const Index idle_threads = Index{tasks.multiprocessors()} * threads_per_block / quads;
  const auto group =
      std::bit_floor(static_cast<unsigned>(std::clamp<Index>(std::min(parts / 4, idle_threads), 1, warp_size)));
  Task& task = tasks.add(SumOfPartsTask{partials, static_cast<unsigned>(parts), static_cast<unsigned>(count), group,
                                        encode(sink, tasks.table())},
                         divide_up(quads * group, threads_per_block));
  task.name = "total of " + task.name;
  task.reads.push_back(partials);
  if (std::holds_alternative<planner::Update>(sink)) task.fault = planner::FaultRole::obeys;
  return task;
}

}  // namespace hayate::cuda
