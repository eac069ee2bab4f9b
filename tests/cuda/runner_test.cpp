// The host runner must catch the faults that it exists to catch.
#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <thread>
#include <vector>

#include "control.hpp"
#include "cuda/runner_fixture.hpp"
#include "dialect.cuh"
#include "support/catch.hpp"

namespace hayate::test {
namespace {

using cuda::launch;
using cuda::shared_memory;
using runner::Order;

constexpr unsigned block_size = 256;
constexpr unsigned full_mask = 0xFFFFFFFF;

__global__ void add(float* total, float amount) { *total += amount; }

// Thread 0 writes the sum of the block's thread numbers.
__global__ void __launch_bounds__(block_size) sum_thread_numbers(float* sums, bool with_barrier) {
  auto& by_warp = shared_memory<std::array<float, block_size / 32>>();
  float sum = threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(full_mask, sum, distance);
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = sum;
  if (with_barrier) __syncthreads();
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = 0;
  for (const float part : by_warp) sums[blockIdx.x] += part;
}

__global__ void record_last_block(float* last) { *last = blockIdx.x; }

__global__ void leave_before_barrier() {
  if (threadIdx.x != 7) __syncthreads();
}

__global__ void leave_before_shuffle() {
  if (threadIdx.x != 7) __shfl_xor_sync(full_mask, 1, 1);
}

__global__ void wait_at_different_barriers() {
  if (threadIdx.x == 7) __syncthreads();
  if (threadIdx.x != 7) __syncthreads();
}

__global__ void shuffle_half_a_warp() { __shfl_xor_sync(0xFFFF, 1.0, 1); }

__global__ void take_too_much_shared_memory() {
  shared_memory<std::array<float, 8192>>();
  shared_memory<std::array<int, 8192>>();
}

TEST_CASE_METHOD(Runner, "a correct kernel gives one result in every order") {
  control.settings.order = GENERATE(Order::forward, Order::reverse, Order::shuffled);
  float* sums = allocate(3);
  ok(launch(sum_thread_numbers, 3, block_size, stream, sums, true));
  CHECK(download(sums, 3) == Floats(3, 32640));
}

TEST_CASE_METHOD(Runner, "a missing barrier shows in one order and not in another") {
  float* sums = allocate(2);
  control.settings.order = Order::reverse;
  ok(launch(sum_thread_numbers, 2, block_size, stream, sums, false));
  CHECK(download(sums, 2) == Floats(2, 32640));
  control.settings.order = Order::forward;
  ok(launch(sum_thread_numbers, 2, block_size, stream, sums, false));
  // The second block must not find what the first left in shared memory.
  CHECK(std::ranges::all_of(download(sums, 2), [](float sum) { return std::isnan(sum); }));
}

TEST_CASE_METHOD(Runner, "blocks follow the order too") {
  float* last = allocate(1);
  control.settings.order = Order::reverse;
  ok(launch(record_last_block, 5, 1, stream, last));
  CHECK(download(last, 1) == Floats{0});
}

TEST_CASE_METHOD(Runner, "a faulty kernel fails the wait, and every call after it") {
  const auto kernel = GENERATE(&leave_before_barrier, &leave_before_shuffle, &wait_at_different_barriers,
                               &shuffle_half_a_warp, &take_too_much_shared_memory);
  ok(launch(kernel, 2, block_size, stream));
  CHECK(cudaStreamSynchronize(stream) == cudaErrorLaunchFailure);
  CHECK(cudaGetLastError() == cudaErrorLaunchFailure);
  CHECK(cudaStreamSynchronize(other_stream) == cudaErrorLaunchFailure);
}

TEST_CASE_METHOD(Runner, "a launch is refused outside a device's limits") {
  CHECK(launch(leave_before_barrier, 0, 1, stream) == cudaErrorInvalidConfiguration);
  CHECK(launch(leave_before_barrier, 1U << 31, 1, stream) == cudaErrorInvalidConfiguration);
  CHECK(launch(leave_before_barrier, 1, 1025, stream) == cudaErrorInvalidConfiguration);
  CHECK(launch(leave_before_barrier, 1, 1, nullptr) == cudaErrorInvalidResourceHandle);
  ok(cudaSetDevice(1));
  CHECK(launch(leave_before_barrier, 1, 1, stream) == cudaErrorInvalidResourceHandle);
}

TEST_CASE_METHOD(Runner, "a queued copy sees a late write to pinned memory, and not to pageable memory") {
  void* pinned = nullptr;
  ok(cudaHostAlloc(&pinned, sizeof(float), cudaHostAllocDefault));
  float& slot = *static_cast<float*>(pinned) = 1;
  float pageable = 1;
  float* data = allocate(2);
  ok(cudaMemcpyAsync(data, &slot, sizeof(float), cudaMemcpyHostToDevice, stream));
  ok(cudaMemcpyAsync(data + 1, &pageable, sizeof(float), cudaMemcpyHostToDevice, stream));
  slot = pageable = 2;
  CHECK(download(data, 2) == Floats{2, 1});
  ok(cudaFreeHost(pinned));
}

TEST_CASE_METHOD(Runner, "a wait runs what it depends on, on whichever thread, and no more") {
  float total = 0;
  cudaEvent_t event = nullptr;
  ok(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  ok(launch(add, 1, 1, other_stream, &total, 1));
  ok(cudaEventRecord(event, other_stream));
  ok(cudaStreamWaitEvent(stream, event));
  ok(launch(add, 1, 1, other_stream, &total, 10));
  ok(cudaEventRecord(event, other_stream));
  CHECK(total == 0);
  std::thread(cudaStreamSynchronize, stream).join();
  CHECK(total == 1);
  ok(cudaEventSynchronize(event));
  CHECK(total == 11);
  ok(cudaEventDestroy(event));
}

TEST_CASE_METHOD(Runner, "memory starts as NaN, and copies stay inside it and go the stated way") {
  float* data = allocate(2);
  CHECK(std::isnan(download(data, 2)[1]));
  std::array<float, 2> host{};
  CHECK(cudaMemcpyAsync(data + 1, host.data(), sizeof(host), cudaMemcpyHostToDevice, stream) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(data, host.data(), sizeof(host), cudaMemcpyDeviceToHost, stream) == cudaErrorInvalidValue);
}

TEST_CASE_METHOD(Runner, "a full device has room again after a queued free") {
  control.settings.memory_bytes = 1000;
  void* first = nullptr;
  void* second = nullptr;
  ok(cudaMallocFromPoolAsync(&first, 800, pool, stream));
  CHECK(cudaMallocFromPoolAsync(&second, 800, pool, stream) == cudaErrorMemoryAllocation);
  ok(cudaFreeAsync(first, stream));
  CHECK(cudaFreeAsync(first, stream) == cudaErrorInvalidValue);
  CHECK(allocate(200) != nullptr);
}

TEST_CASE_METHOD(Runner, "a graph replays the arguments that it captured") {
  float* total = upload({0});
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ok(cudaStreamBeginCapture(other_stream, cudaStreamCaptureModeThreadLocal));
  for (const float amount : {1, 2}) ok(launch(add, 1, 1, other_stream, total, amount));
  ok(cudaStreamEndCapture(other_stream, &graph));
  ok(cudaGraphInstantiateWithFlags(&executable, graph));
  ok(cudaGraphDestroy(graph));
  ok(cudaGraphLaunch(executable, stream));
  ok(cudaGraphLaunch(executable, stream));
  ok(cudaGraphExecDestroy(executable));
  CHECK(download(total, 1) == Floats{6});
  CHECK(control.counts.kernel_launches == 0);
  CHECK(control.counts.graph_launches == 2);
  CHECK(control.counts.kernels_in_last_graph == 2);
}

TEST_CASE_METHOD(Runner, "a refused call invalidates its capture") {
  void* memory = nullptr;
  cublasLtHandle_t handle = nullptr;
  ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  SECTION("synchronising") { CHECK(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported); }
  SECTION("pinning") { CHECK(cudaHostAlloc(&memory, 4, cudaHostAllocDefault) == cudaErrorStreamCaptureUnsupported); }
  SECTION("allocating") { CHECK(cudaMallocFromPoolAsync(&memory, 4, pool, stream) != cudaSuccess); }
  SECTION("creating a handle") { CHECK(cublasLtCreate(&handle) != CUBLAS_STATUS_SUCCESS); }
  CHECK(launch(leave_before_barrier, 1, 1, stream) == cudaErrorStreamCaptureInvalidated);
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
  ok(cudaStreamSynchronize(stream));
}

// A float32 product with a 2 x 2 result, whose descriptors live in the object.
class Product : public Runner {
 public:
  struct Factor {
    const float* data;
    std::uint64_t rows, columns;
    std::int64_t leading;
  };

  Product() {
    ok(cublasLtCreate(&handle_));
    ok(cublasLtMatmulDescInit(&operation_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  }
  ~Product() { cublasLtDestroy(handle_); }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t name, T value) {
    ok(cublasLtMatmulDescSetAttribute(&operation_, name, static_cast<const void*>(&value), sizeof(T)));
  }

  cublasStatus_t multiply(const Factor& a, const Factor& b, float alpha = 1, float beta = 0) {
    cublasLtMatrixLayoutOpaque_t left, right, out;
    cublasLtMatmulPreferenceOpaque_t preference;
    ok(cublasLtMatrixLayoutInit(&left, CUDA_R_32F, a.rows, a.columns, a.leading));
    ok(cublasLtMatrixLayoutInit(&right, CUDA_R_32F, b.rows, b.columns, b.leading));
    ok(cublasLtMatrixLayoutInit(&out, CUDA_R_32F, 2, 2, 2));
    ok(cublasLtMatmulPreferenceInit(&preference));
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle_, &operation_, &left, &right, &out, &out, &preference, 1, &best, &found);
    if (found == 0) return status;
    return cublasLtMatmul(handle_, &operation_, &alpha, a.data, &left, b.data, &right, &beta, result, &out, result,
                          &out, &best.algo, nullptr, 0, stream);
  }

  // [1 2 3; 4 5 6] and [7 8; 9 10; 11 12], column-major.
  const Factor wide{upload({1, 4, 2, 5, 3, 6}), 2, 3, 2};
  const Factor tall{upload({7, 9, 11, 8, 10, 12}), 3, 2, 3};
  float* const result = allocate(4);

 private:
  cublasLtHandle_t handle_ = nullptr;
  cublasLtMatmulDescOpaque_t operation_{};
};

TEST_CASE_METHOD(Product, "a product honours each transpose") {
  const auto left = GENERATE(CUBLAS_OP_N, CUBLAS_OP_T);
  const auto right = GENERATE(CUBLAS_OP_N, CUBLAS_OP_T);
  set(CUBLASLT_MATMUL_DESC_TRANSA, left);
  set(CUBLASLT_MATMUL_DESC_TRANSB, right);
  ok(multiply(left == CUBLAS_OP_N ? wide : Factor{upload({1, 2, 3, NAN, 4, 5, 6}), 3, 2, 4},
              right == CUBLAS_OP_N ? tall : Factor{upload({7, 8, 9, 10, 11, 12}), 2, 3, 2}));
  CHECK(download(result, 4) == Floats{58, 139, 64, 154});
}

TEST_CASE_METHOD(Product, "a product freezes its scales and its bias") {
  ok(multiply(wide, tall));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, upload({1000, 2000}));
  ok(multiply(wide, tall, 3, -2));
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, upload({0, 0}));
  CHECK(download(result, 4) == Floats{1058, 2139, 1064, 2154});
  CHECK(control.counts.products == 2);
  CHECK(control.counts.epilogue_products == 1);
}

TEST_CASE_METHOD(Product, "TF32 keeps ten bits of each factor") {
  set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F_FAST_TF32);
  ok(multiply({upload({1 + 0x1p-10F, 1 + 0x1p-12F}), 2, 1, 2}, {upload({1, 2}), 1, 2, 1}));
  CHECK(download(result, 4) == Floats{1 + 0x1p-10F, 1, 2 + 0x1p-9F, 2});
}

TEST_CASE_METHOD(Product, "a product refuses operands that are not as described") {
  const Floats on_host(6);
  CHECK(multiply(tall, wide) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(multiply({wide.data, 2, 3, 1}, tall) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(multiply({on_host.data(), 2, 3, 2}, tall) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(multiply({allocate(5), 2, 3, 2}, tall) == CUBLAS_STATUS_EXECUTION_FAILED);
  CHECK(multiply({allocate(7) + 1, 2, 3, 2}, tall) == CUBLAS_STATUS_NOT_SUPPORTED);
  set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_64F);
  CHECK(multiply(wide, tall) == CUBLAS_STATUS_NOT_SUPPORTED);
}

}  // namespace
}  // namespace hayate::test
