// The host runner's cuDNN must compute what its descriptors say, and refuse operands that are not as they say.
#include <cudnn.h>

#include <array>

#include "cuda/runner_fixture.hpp"
#include "support/catch.hpp"

namespace hayate::test {
namespace {

// One image of [1 2 3; 4 5 6] and one filter of [1 10], until a test describes others.
class Convolution : public Runner {
 public:
  using Sizes = std::array<int, 4>;
  struct Window {
    std::array<int, 2> padding{0, 0}, stride{1, 1}, dilation{1, 1};
    cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  };

  Convolution() {
    ok(cudnnCreate(&handle));
    ok(cudnnSetStream(handle, stream));
    ok(cudnnCreateTensorDescriptor(&images));
    ok(cudnnCreateTensorDescriptor(&outputs));
    ok(cudnnCreateFilterDescriptor(&filters));
    ok(cudnnCreateConvolutionDescriptor(&convolution));
    describe({1, 1, 2, 3}, {1, 1, 1, 2}, {1, 1, 2, 2});
    slide({});
  }
  ~Convolution() {
    cudnnDestroyConvolutionDescriptor(convolution);
    cudnnDestroyFilterDescriptor(filters);
    cudnnDestroyTensorDescriptor(outputs);
    cudnnDestroyTensorDescriptor(images);
    cudnnDestroy(handle);
  }

  void describe(Sizes in, Sizes filter, Sizes out, cudnnTensorFormat_t format = CUDNN_TENSOR_NHWC) const {
    ok(cudnnSetTensor4dDescriptor(images, format, CUDNN_DATA_FLOAT, in[0], in[1], in[2], in[3]));
    ok(cudnnSetFilter4dDescriptor(filters, CUDNN_DATA_FLOAT, format, filter[0], filter[1], filter[2], filter[3]));
    ok(cudnnSetTensor4dDescriptor(outputs, format, CUDNN_DATA_FLOAT, out[0], out[1], out[2], out[3]));
  }

  void slide(const Window& window) const {
    ok(cudnnSetConvolutionNdDescriptor(convolution, 2, window.padding.data(), window.stride.data(),
                                       window.dilation.data(), window.mode, CUDNN_DATA_FLOAT));
    ok(cudnnSetConvolutionMathType(convolution, CUDNN_FMA_MATH));
  }

  cudnnStatus_t forward(float alpha = 1, float beta = 0) const {
    return cudnnConvolutionForward(handle, &alpha, images, x, filters, w, convolution,
                                   CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0, &beta, outputs, result);
  }

  void check_forward(const Floats& expected) const {
    ok(forward());
    CHECK(download(result, expected.size()) == expected);
  }

  cudnnHandle_t handle = nullptr;
  cudnnTensorDescriptor_t images = nullptr;
  cudnnTensorDescriptor_t outputs = nullptr;
  cudnnFilterDescriptor_t filters = nullptr;
  cudnnConvolutionDescriptor_t convolution = nullptr;
  const float* x = upload({1, 2, 3, 4, 5, 6});
  const float* w = upload({1, 10});
  float* const result = allocate(8);
};

constexpr float one = 1;
constexpr float zero = 0;

TEST_CASE_METHOD(Convolution, "a convolution honours its window and its mode") {
  check_forward({21, 32, 54, 65});
  slide({.mode = CUDNN_CONVOLUTION});
  check_forward({12, 23, 45, 56});
  slide({.padding = {0, 1}, .stride = {1, 2}});
  check_forward({10, 32, 40, 65});
  slide({.dilation = {1, 2}});
  describe({1, 1, 2, 3}, {1, 1, 1, 2}, {1, 1, 2, 1});
  check_forward({31, 64});
}

TEST_CASE_METHOD(Convolution, "a convolution honours its formats and its groups") {
  w = upload({1, 10, 100, 1000});
  describe({1, 2, 1, 3}, {1, 2, 1, 2}, {1, 1, 1, 2}, CUDNN_TENSOR_NHWC);
  check_forward({4321, 6543});
  describe({1, 2, 1, 3}, {1, 2, 1, 2}, {1, 1, 1, 2}, CUDNN_TENSOR_NCHW);
  check_forward({5421, 6532});
  describe({1, 2, 1, 3}, {2, 1, 1, 2}, {1, 2, 1, 2});
  ok(cudnnSetConvolutionGroupCount(convolution, 2));
  check_forward({31, 4200, 53, 6400});
}

TEST_CASE_METHOD(Convolution, "each gradient is computed, and an algorithm that is not deterministic is counted") {
  const float* gradient = upload({1, 2, 3, 4});
  ok(cudnnConvolutionBackwardData(handle, &one, filters, w, outputs, gradient, convolution,
                                  CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, nullptr, 0, &zero, images, result));
  CHECK(download(result, 6) == Floats{1, 12, 20, 3, 34, 40});
  const auto weight_gradient = [&](void* workspace, std::size_t bytes) {
    return cudnnConvolutionBackwardFilter(handle, &one, images, x, outputs, gradient, convolution,
                                          CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, workspace, bytes, &zero, filters,
                                          result);
  };
  CHECK(weight_gradient(nullptr, 0) == CUDNN_STATUS_BAD_PARAM);
  ok(weight_gradient(allocate(1024), 4096));
  CHECK(download(result, 2) == Floats{37, 47});
  CHECK(control.counts.convolutions == 2);
  CHECK(control.counts.unsound_convolutions == 1);
}

TEST_CASE_METHOD(Convolution, "a convolution rounds to TF32 unless that is forbidden") {
  w = upload({1 + 0x1p-12F, 0});
  check_forward({1 + 0x1p-12F});
  ok(cudnnSetConvolutionMathType(convolution, CUDNN_DEFAULT_MATH));
  check_forward({1});
  CHECK(control.counts.tf32_convolutions == 1);
}

TEST_CASE_METHOD(Convolution, "a convolution is captured on its handle's stream, with its scales") {
  ok(forward());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ok(cudaStreamBeginCapture(other_stream, cudaStreamCaptureModeThreadLocal));
  ok(cudnnSetStream(handle, other_stream));
  ok(forward(1, 2));
  ok(cudaStreamEndCapture(other_stream, &graph));
  ok(cudaGraphInstantiateWithFlags(&executable, graph));
  ok(cudaGraphLaunch(executable, stream));
  ok(cudaGraphLaunch(executable, stream));
  CHECK(download(result, 1) == Floats{7 * 21});
  CHECK(control.counts.convolutions == 3);
  ok(cudaGraphExecDestroy(executable));
  ok(cudaGraphDestroy(graph));
}

TEST_CASE_METHOD(Convolution, "the heuristic's first offer is one to refuse") {
  cudnnConvolutionBwdDataAlgoPerf_t offer{};
  int count = 0;
  ok(cudnnGetConvolutionBackwardDataAlgorithm_v7(handle, filters, outputs, convolution, images, 1, &count, &offer));
  CHECK(count == 1);
  CHECK(offer.determinism == CUDNN_NON_DETERMINISTIC);
  CHECK(offer.mathType == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION);
}

TEST_CASE_METHOD(Convolution, "a convolution refuses operands that are not as described") {
  const Floats on_host(6);
  SECTION("another shape") { describe({1, 1, 3, 2}, {1, 1, 1, 2}, {1, 1, 2, 2}); }
  SECTION("the host's memory") { x = on_host.data(); }
  SECTION("too little memory") { x = allocate(5); }
  SECTION("a misaligned address") { x = allocate(7) + 1; }
  SECTION("the result as an operand") { x = result; }
  SECTION("another device") { ok(cudaSetDevice(1)); }
  CHECK(forward() != CUDNN_STATUS_SUCCESS);
}

}  // namespace
}  // namespace hayate::test
