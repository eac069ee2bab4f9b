// For tests that call the host runner directly.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

#include "control.hpp"
#include "support/catch.hpp"

namespace hayate::test {

using Floats = std::vector<float>;

/// The runtime and each library have 0 for success.
template <class Status>
void ok(Status status) {
  REQUIRE(status == Status{});
}

class Runner {
 public:
  Runner() {
    control = {};
    ok(cudaSetDevice(0));
    ok(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ok(cudaStreamCreateWithFlags(&other_stream, cudaStreamNonBlocking));
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    ok(cudaMemPoolCreate(&pool, &properties));
  }
  ~Runner() {
    control = {};
    for (void* block : blocks_) cudaFreeAsync(block, stream);
    cudaStreamDestroy(other_stream);
    cudaStreamDestroy(stream);
    cudaMemPoolTrimTo(pool, 0);
  }

  float* allocate(std::size_t count) {
    ok(cudaMallocFromPoolAsync(&blocks_.emplace_back(), count * sizeof(float), pool, stream));
    return static_cast<float*>(blocks_.back());
  }
  float* upload(const Floats& values) {
    float* data = allocate(values.size());
    ok(cudaMemcpyAsync(data, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice, stream));
    return data;
  }
  Floats download(const float* data, std::size_t count) const {
    Floats values(count);
    ok(cudaMemcpyAsync(values.data(), data, count * sizeof(float), cudaMemcpyDeviceToHost, stream));
    return values;
  }

  runner::Control& control = *hayate_runner_control();
  cudaStream_t stream = nullptr;
  cudaStream_t other_stream = nullptr;
  cudaMemPool_t pool = nullptr;

 private:
  std::vector<void*> blocks_;
};

}  // namespace hayate::test
