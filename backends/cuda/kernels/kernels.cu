// One kernel runs every kind of task, so that any tasks can share a launch.
#include <algorithm>
#include <stdexcept>

#include "cuda/kernels/chain.cuh"
#include "cuda/kernels/check.cuh"
#include "cuda/kernels/index.cuh"
#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/product.cuh"
#include "cuda/kernels/reduce.cuh"
#include "cuda/kernels/softmax.cuh"
#include "cuda/kernels/update.cuh"

namespace hayate::cuda {
namespace {

template <class... Descriptions>
__device__ void run_task(TaskEntry entry, const Block& block) {
  const auto try_kind = [&](auto type) {
    using Description = typename decltype(type)::type;
    if (entry.kind == Description::kind) block.at(Entries<Description>{entry.offset, 1})->run(block);
  };
  (try_kind(std::type_identity<Descriptions>{}), ...);
}

template <class... Products>
__global__ void __launch_bounds__(threads_per_block,
                                  (sizeof...(Products) > 0 ? 1 : 2) * product_blocks_per_multiprocessor)
    run_lanes(LaunchArguments arguments) {
  if (arguments.lanes.count == 0) return;
  const Lane* lanes = Block(arguments, 0).at(arguments.lanes);
  int own = 0;
  for (int after = arguments.lanes.count; after - own > 1;) {
    const int middle = (own + after) / 2;
    (lanes[middle].first_block <= blockIdx.x ? own : after) = middle;
  }
  const Lane lane = lanes[own];
  const Block block(arguments, blockIdx.x - lane.first_block);
  for (int number = 0; number < lane.tasks.count; ++number) {
    if (number > 0) __syncthreads();
    run_task<ChainTask, UpdateTask, ReduceTask, IndexTask, SoftmaxTask, CheckTask, Products...>(
        block.at(lane.tasks)[number], block);
  }
}

__global__ void fetch_frame(const ScalarWord* ring, std::uint32_t* cursor, ScalarWord* frame, std::uint32_t words) {
  const std::uint32_t start = ring_place(*cursor, words);
  for (std::uint32_t i = threadIdx.x; i < words; i += blockDim.x) frame[i] = ring[start + i];
  __syncthreads();
  if (threadIdx.x == 0) *cursor = start + words;
}

}  // namespace

Task* add_tasks(const planner::Chain& chain, TaskBuilder& tasks) {
  const Index count = chain.shape.numel();
  if (count == 0) return nullptr;
  const std::vector<StorageId> local = local_storages(chain);
  const Index share = tasks.share_for(local, count);
  Task& task = tasks.add(ChainTask{encode(chain, tasks.table()), count, share}, divide_up(count, share));
  tasks.note_local(task, share, local);
  return &task;
}

Task& add_tasks(const planner::Update& update, TaskBuilder& tasks) {
  const Index count = update.parameter.shape.numel();
  const Index share = tasks.share_for({update.gradient}, count);
  // An empty parameter still takes a block, which counts the step.
  Task& task = tasks.add(UpdateTask{encode(update), update.parameter.dtype, update.gradient, count, share},
                         std::max<Index>(divide_up(count, share), 1));
  task.fault = planner::FaultRole::obeys;
  std::vector<StorageId> local = update.moments;
  local.insert(local.end(), {update.gradient, update.parameter.storage});
  tasks.note_local(task, share, local);
  return task;
}

void add_tasks(const planner::Product& product, TaskBuilder& tasks) { add_product_task(product, tasks); }

// Everything is row-major here, so a conversion is a copy.
void add_tasks(const planner::Conversion& conversion, TaskBuilder& tasks) {
  add_tasks(planner::make_copy(conversion.from.storage, conversion.to), tasks);
}

void add_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  if (primitive.output.shape.numel() == 0) return;
  switch (backend::family_of(primitive.node.op)) {
    case backend::Family::reduce:
      return add_reduce_task(primitive, tasks);
    case backend::Family::index:
      return add_index_task(primitive, tasks);
    case backend::Family::softmax:
      return add_softmax_task(primitive, tasks);
    case backend::Family::check:
      return add_check_task(primitive, tasks);
    default:
      throw std::logic_error("no CUDA kernel for this family of ops");
  }
}

cudaError_t launch_lanes(const LaunchArguments& arguments, unsigned blocks, bool has_product, cudaStream_t stream) {
  return launch(has_product ? &run_lanes<ProductTask> : &run_lanes<>, blocks, threads_per_block, stream, arguments);
}

cudaError_t launch_fetch(const ScalarWord* ring, std::uint32_t* cursor, ScalarWord* frame, std::uint32_t words,
                         cudaStream_t stream) {
  return launch(fetch_frame, 1, threads_per_block, stream, ring, cursor, frame, words);
}

cudaError_t load_kernels() {
  const auto untyped = [](auto* kernel) { return reinterpret_cast<const void*>(kernel); };
  for (const void* kernel : {untyped(&run_lanes<ProductTask>), untyped(&run_lanes<>), untyped(&fetch_frame)}) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

int oldest_architecture() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

}  // namespace hayate::cuda
