#include "cuda/plan.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <variant>

#include "cuda/convolutions.hpp"
#include "cuda/kernels/kernels.hpp"
#include "cuda/products.hpp"
#include "cuda/target.hpp"

namespace hayate::cuda {
namespace {

// Tasks that share memory cannot share a launch, which costs a GPU more than this much memory does.
constexpr std::size_t arena_before_reuse = std::size_t{192} << 20;

ScalarWord word_of(const void* address) { return ScalarWord::of_integer(reinterpret_cast<std::intptr_t>(address)); }

std::vector<Task> tasks_of(planner::Schedule& schedule, Table& table, Gpu& gpu, const backend::Settings& settings) {
  TaskBuilder builder(schedule, table, gpu.multiprocessors);
  for (int number = 0; const planner::Kernel& kernel : schedule.kernels) {
    builder.begin_kernel(number++);
    const auto* primitive = std::get_if<planner::Primitive>(&kernel.work);
    if (const auto* product = std::get_if<planner::Product>(&kernel.work)) {
      add_product_tasks(*product, gpu.blas, settings.allow_tf32, builder);
    } else if (primitive != nullptr && backend::family_of(primitive->node.op) == backend::Family::conv) {
      add_conv_tasks(*primitive, gpu.dnn, settings, builder);
    } else {
      std::visit([&builder](const auto& work) { add_tasks(work, builder); }, kernel.work);
    }
  }
  return builder.take_tasks();
}

}  // namespace

Plan::Plan(const backend::Program& program, Gpu& gpu) : gpu_(gpu) {
  planner::Schedule schedule = planner::make_schedule(program, CudaTarget{});
  Table table;
  const std::vector<Task> tasks = tasks_of(schedule, table, gpu, program.settings);
  memory_ = planner::plan_memory(schedule, alignment, arena_before_reuse);
  launches_ = pack_launches(tasks, memory_.locations, table);
  for (const Task& task : tasks) {
    may_raise_fault_ |= task.fault == planner::FaultRole::raises;
    if (task.call)
      std::ranges::remove_copy(task.call->used_storages(), std::back_inserter(library_storages_), no_storage);
  }
  table_ = gpu.allocator.make(table.bytes().size());
  gpu.uploader.copy(table_.get(), table.bytes().data(), table.bytes().size());
}

std::vector<std::string> Plan::kernel_names() const {
  std::vector<std::string> names;
  std::ranges::transform(launches_, std::back_inserter(names), &Launch::name);
  return names;
}

void Plan::run(const backend::RunArguments& arguments, void* fault_record) const {
  if (launches_.empty()) return;
  bind(arguments, fault_record);
  const auto enqueue = [this](cudaStream_t stream) {
    gpu_.frames.launch_fetch(stream);
    for (const Launch& each : launches_) launch(each, stream);
  };
  const bool is_timed = !arguments.kernel_seconds.empty();
  cudaStream_t stream = gpu_.stream.get();

  const std::lock_guard lock(gpu_.launch_mutex);
  gpu_.frames.write(frame_);
  if (cudaGraphExec_t graph =
          is_timed ? nullptr : graphs_.find(library_addresses_, gpu_.capture_stream.get(), enqueue)) {
    HAYATE_CUDA(cudaGraphLaunch, graph, stream);
    return gpu_.frames.advance();
  }
  gpu_.frames.launch_fetch(stream);
  gpu_.frames.advance();
  if (is_timed) return launch_timed(arguments.kernel_seconds);
  for (const Launch& each : launches_) launch(each, stream);
}

void Plan::bind(const backend::RunArguments& arguments, void* fault_record) const {
  addresses_.clear();
  for (const planner::Location& location : memory_.locations) {
    void* base = location.buffer == planner::Location::arena ? arguments.arena : arguments.buffers[location.buffer];
    addresses_.push_back(static_cast<std::byte*>(base) + location.offset);
  }
  library_addresses_.clear();
  for (const StorageId storage : library_storages_) library_addresses_.push_back(addresses_[storage]);

  frame_.assign(FrameLayout::first_address, word_of(nullptr));
  frame_[FrameLayout::fault_address] = word_of(fault_record);
  frame_[FrameLayout::step_number] = ScalarWord::of_integer(arguments.step.number);
  frame_[FrameLayout::step_is_update] = ScalarWord::of_integer(arguments.step.is_update ? 1 : 0);
  std::ranges::transform(addresses_, std::back_inserter(frame_), word_of);
  frame_.insert(frame_.end(), arguments.scalars.begin(), arguments.scalars.end());
}

void Plan::launch(const Launch& launch, cudaStream_t stream) const {
  if (launch.call) return launch.call->launch(addresses_, stream);
  const int first_scalar = FrameLayout::first_address + static_cast<int>(addresses_.size());
  // A library's call may end in a copy or on a stream of its own, where an early start is not defined.
  const bool follows_library = &launch != launches_.data() && (&launch - 1)->call;
  check(launch_lanes(
            {table_.get(), gpu_.frames.device_frame(), first_scalar, static_cast<int>(frame_.size()), launch.lanes},
            {launch.blocks, launch.is_heavy, gpu_.starts_early && !follows_library}, stream),
        "a kernel's launch");
}

void Plan::launch_timed(std::span<double> seconds) const {
  cudaStream_t stream = gpu_.stream.get();
  std::vector<OwnedEvent> marks(launches_.size() + 1);
  for (OwnedEvent& mark : marks) mark = make_event(cudaEventDefault);
  HAYATE_CUDA(cudaEventRecord, marks.front().get(), stream);
  for (std::size_t i = 0; i < launches_.size(); ++i) {
    launch(launches_[i], stream);
    HAYATE_CUDA(cudaEventRecord, marks[i + 1].get(), stream);
  }
  HAYATE_CUDA(cudaEventSynchronize, marks.back().get());
  for (std::size_t i = 0; i < launches_.size(); ++i) {
    float milliseconds = 0;
    HAYATE_CUDA(cudaEventElapsedTime, &milliseconds, marks[i].get(), marks[i + 1].get());
    seconds[i] += milliseconds / 1e3;
  }
}

}  // namespace hayate::cuda
