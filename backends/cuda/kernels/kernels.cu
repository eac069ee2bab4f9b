// One kernel runs every kind of task, so that any tasks can share a launch.
#include <algorithm>
#include <stdexcept>

#include "cuda/kernels/chain.cuh"
#include "cuda/kernels/check.cuh"
#include "cuda/kernels/conv.cuh"
#include "cuda/kernels/crop.cuh"
#include "cuda/kernels/index.cuh"
#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/norm.cuh"
#include "cuda/kernels/patch_product.cuh"
#include "cuda/kernels/pool.cuh"
#include "cuda/kernels/product.cuh"
#include "cuda/kernels/reduce.cuh"
#include "cuda/kernels/softmax.cuh"
#include "cuda/kernels/sparse_gradient.cuh"
#include "cuda/kernels/tiled_product.cuh"
#include "cuda/kernels/update.cuh"
#include "cuda/kernels/winograd.cuh"

namespace hayate::cuda {
namespace {

// Inlined, because nvcc takes many minutes over a call for each kind.
template <class... Descriptions>
__device__ void run_task(const TaskEntry& entry, const Block& block) {
  const auto try_kind = [&](auto type) {
    using Description = typename decltype(type)::type;
    if (entry.kind == Description::kind) block.at(Entries<Description>{entry.description, 1})->run(block);
    return entry.kind == Description::kind;
  };
  (void)(try_kind(std::type_identity<Descriptions>{}) || ...);
}

// A description is read field by field, and each trip to the table would take as long as a small task's whole work.
__device__ void copy_description(const std::byte* table, const TaskEntry& entry) {
  using Piece = Quad<std::uint32_t>;
  const auto* from = reinterpret_cast<const Piece*>(table + entry.begin);
  auto* to = reinterpret_cast<Piece*>(shared_memory<DescriptionMemory>().bytes);
  for (unsigned i = threadIdx.x; i < (entry.end - entry.begin) / sizeof(Piece); i += threads_per_block) to[i] = from[i];
}

template <class... Heavy>
__global__ void __launch_bounds__(threads_per_block, (sizeof...(Heavy) > 0 ? 1 : 2) * heavy_blocks_per_multiprocessor)
    run_lanes(LaunchArguments arguments) {
  if (arguments.lanes.count == 0) return;
  const auto* lanes = reinterpret_cast<const Lane*>(arguments.table + arguments.lanes.offset);
  int own = 0;
  for (int after = arguments.lanes.count; after - own > 1;) {
    const int middle = (own + after) / 2;
    (lanes[middle].first_block <= blockIdx.x ? own : after) = middle;
  }
  const Lane lane = lanes[own];
  TaskEntry entry = lane.first_task;
  copy_description(arguments.table, entry);

  // Only lanes and descriptions have been read so far, which no kernel writes.
  await_earlier_kernel();
  constexpr unsigned words_per_sector = 4;
  if (const unsigned word = threadIdx.x * words_per_sector; word < static_cast<unsigned>(arguments.frame_words)) {
    prefetch(arguments.frame + word);
  }
  for (int number = 1;; ++number) {
    __syncthreads();
    run_task<ChainTask, UpdateTask, ReduceTask, IndexTask, SoftmaxTask, CheckTask, CropTask, PoolTask, ChannelSumsTask,
             NormalizeTask, LrnTask, SumOfPartsTask, ConvElementTask, Heavy...>(
        entry, Block(arguments, blockIdx.x - lane.first_block, entry.begin));
    if (number == lane.tasks.count) return;
    entry = reinterpret_cast<const TaskEntry*>(arguments.table + lane.tasks.offset)[number];
    __syncthreads();
    copy_description(arguments.table, entry);
  }
}

constexpr auto* run_light = &run_lanes<>;
constexpr auto* run_heavy =
    &run_lanes<ProductTask, TiledProductTask, PatchProductTask, SparseGradientTask, WinogradTask>;

__global__ void fetch_frame(const ScalarWord* ring, std::uint32_t* cursor, ScalarWord* frame, std::uint32_t words) {
  await_earlier_kernel();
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
  Task& task =
      tasks.add(ChainTask{encode(chain, tasks.table()), static_cast<unsigned>(count), static_cast<unsigned>(share)},
                divide_up(count, share));
  tasks.note_local(task, share, local);
  return &task;
}

Task& add_tasks(const planner::Update& update, TaskBuilder& tasks) {
  const Index count = update.parameter.shape.numel();
  const Index share = tasks.share_for({update.gradient}, count);
  // An empty parameter still takes a block, which counts the step.
  Task& task = tasks.add(UpdateTask{encode(update, tasks.table()), update.parameter.dtype, update.gradient,
                                    static_cast<unsigned>(count), static_cast<unsigned>(share)},
                         std::max<Index>(divide_up(count, share), 1));
  task.fault = planner::FaultRole::obeys;
  std::vector<StorageId> local = update.moments;
  local.insert(local.end(), {update.gradient, update.parameter.storage});
  tasks.note_local(task, share, local);
  return task;
}

void add_tasks(const planner::Product& product, TaskBuilder& tasks) {
  // Larger tiles do twice the arithmetic for each load, but need another launch for a chain.
  const Index terms =
      planner::round_up(product.rows(), tile_side) * planner::round_up(product.columns(), tile_side) * product.inner();
  const bool is_large = product.a.dtype == float32 && terms >= (Index{1} << 18) * tasks.multiprocessors() &&
                        product.rows() > tile_side / 2 && product.columns() > tile_side;
  is_large ? add_tiled_product(product, 1, "", tasks) : add_product_task(product, tasks);
}

void add_patch_product(const planner::Primitive& primitive, TaskBuilder& tasks) { add_patch_tasks(primitive, tasks); }
void add_winograd_conv(const planner::Primitive& primitive, TaskBuilder& tasks) {
  add_winograd_tasks(primitive, tasks);
}
void add_sparse_gradient(const planner::Primitive& primitive, TaskBuilder& tasks) {
  add_sparse_tasks(primitive, tasks);
}
void add_conv_by_definition(const planner::Primitive& primitive, TaskBuilder& tasks) {
  add_conv_elements(primitive, false, tasks);
}
void add_bias_and_finish(const planner::Primitive& primitive, TaskBuilder& tasks) {
  add_conv_elements(primitive, true, tasks);
}

bool fits_sparse_gradient(const Sliding& conv) {
  return padded_size(conv.rows) * padded_size(conv.columns) * conv.in_channels <=
         Index{sizeof(OperandMemory) / sizeof(float)};
}

// A change of order is a chain, and there are no panels here, so a conversion is a copy.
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
    case backend::Family::pool:
      return add_pool_task(primitive, tasks);
    case backend::Family::norm:
      return add_norm_task(primitive, tasks);
    case backend::Family::crop:
      return add_crop_task(primitive, tasks);
    case backend::Family::check:
      return add_check_task(primitive, tasks);
    default:
      throw std::logic_error("no CUDA kernel for this family of ops");
  }
}

cudaError_t launch_lanes(const LaunchArguments& arguments, LaunchShape shape, cudaStream_t stream) {
  return launch_as(shape.starts_early, shape.is_heavy ? run_heavy : run_light, shape.blocks, threads_per_block, stream,
                   arguments);
}

// The kernel must have been compiled with the wait, and graphs have kept the overlap since CUDA 12.3.
cudaError_t can_start_early(bool& answer) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(run_light));
  answer = CUDART_VERSION >= 12030 && attributes.ptxVersion >= 90;
  return status;
}

cudaError_t launch_fetch(const ScalarWord* ring, std::uint32_t* cursor, ScalarWord* frame, std::uint32_t words,
                         cudaStream_t stream) {
  return launch_as(false, fetch_frame, 1, threads_per_block, stream, ring, cursor, frame, words);
}

cudaError_t load_kernels() {
  const auto untyped = [](auto* kernel) { return reinterpret_cast<const void*>(kernel); };
  for (const void* kernel : {untyped(run_heavy), untyped(run_light), untyped(&fetch_frame)}) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

int oldest_architecture() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

}  // namespace hayate::cuda
