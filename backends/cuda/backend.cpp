#include "cuda/backend.hpp"

#include <optional>
#include <utility>

#include "cuda/gpu.hpp"
#include "cuda/kernels/kernels.hpp"
#include "cuda/plan.hpp"

namespace hayate::cuda {
namespace {

void download(const Gpu& gpu, void* host, const void* source, std::size_t bytes) {
  gpu.make_current();
  if (bytes > 0) HAYATE_CUDA(cudaMemcpyAsync, host, source, bytes, cudaMemcpyDeviceToHost, gpu.stream.get());
  HAYATE_CUDA(cudaStreamSynchronize, gpu.stream.get());
}

// One tape's share of the GPU's stream, with a fault record of its own.
class CudaStream final : public backend::Stream {
 public:
  explicit CudaStream(Gpu& gpu) : gpu_(gpu), fault_record_(gpu.allocator.zeros(sizeof(FaultRecord))) {}

  std::unique_ptr<backend::Plan> prepare(const backend::Program& program) override {
    gpu_.make_current();
    return std::make_unique<Plan>(program, gpu_);
  }

  void run(const backend::Plan& prepared, const backend::RunArguments& arguments) override {
    const auto& plan = static_cast<const Plan&>(prepared);
    gpu_.make_current();
    is_running_ = true;
    is_record_stale_ |= plan.may_raise_fault();
    plan.run(arguments, fault_record_.get());
  }

  std::optional<backend::DataFault> synchronize() override {
    if (is_running_) download(gpu_, &last_record_, fault_record_.get(), is_record_stale_ ? sizeof(FaultRecord) : 0);
    is_running_ = is_record_stale_ = false;
    return last_record_.is_raised != 0 ? std::optional(last_record_.fault) : std::nullopt;
  }

  void clear_fault() override {
    gpu_.make_current();
    HAYATE_CUDA(cudaMemsetAsync, fault_record_.get(), 0, sizeof(FaultRecord), gpu_.stream.get());
    last_record_ = {};
  }

 private:
  Gpu& gpu_;
  Allocator::Memory fault_record_;
  FaultRecord last_record_{};
  bool is_running_ = false;
  bool is_record_stale_ = false;
};

class CudaBackend final : public backend::Backend {
 public:
  CudaBackend(int index, DeviceInfo info) : info_(std::move(info)), gpu_(index, info_.usable_cores) {
    // The driver grows each thread's stack at a kernel's first launch. That waits, and may find no memory left.
    for (const bool heavy : {false, true})
      check(launch_lanes({}, {1, heavy, false}, gpu_.stream.get()), "a kernel's launch");
    check(can_start_early(gpu_.starts_early), "cudaFuncGetAttributes");
  }

  [[nodiscard]] DeviceInfo info() const override { return info_; }
  std::unique_ptr<backend::Stream> make_stream() override {
    gpu_.make_current();
    return std::make_unique<CudaStream>(gpu_);
  }

  void* allocate(std::size_t bytes) override { return gpu_.allocator.allocate(bytes); }
  void deallocate(void* address, std::size_t bytes) noexcept override { gpu_.allocator.deallocate(address, bytes); }
  void trim() noexcept override { gpu_.allocator.trim(); }
  std::int64_t available_bytes() override { return static_cast<std::int64_t>(gpu_.allocator.available_bytes()); }

  void copy_to_device(void* destination, const void* host, std::size_t bytes) override {
    gpu_.make_current();
    gpu_.uploader.copy(destination, host, bytes);
  }
  void copy_to_host(void* host, const void* source, std::size_t bytes) override { download(gpu_, host, source, bytes); }

 private:
  DeviceInfo info_;
  Gpu gpu_;
};

}  // namespace

std::unique_ptr<backend::Backend> make_backend(int index, const DeviceInfo& info) {
  return std::make_unique<CudaBackend>(index, info);
}

}  // namespace hayate::cuda
