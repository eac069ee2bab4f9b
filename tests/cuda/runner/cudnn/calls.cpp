// The calls of cuDNN that need a device. The real library, linked behind this one, supplies the rest.
#include <algorithm>

#include "algorithms.hpp"
#include "convolution.hpp"
#include "library.hpp"
#include "memory.hpp"
#include "stream.hpp"

using namespace hayate::runner;

struct cudnnContext {
  int device;
  cudaStream_t stream = nullptr;
};

namespace {

using Contexts = Handles<cudnnContext>;
using Kind = ConvAlgorithm::Kind;

constexpr auto dnn_call = library_call<CUDNN_STATUS_EXECUTION_FAILED>;
constexpr std::size_t alignment = 16;

void require_current(cudnnHandle_t handle) {
  require(Contexts::live().contains(handle), CUDNN_STATUS_NOT_INITIALIZED, "the handle is null or was destroyed");
  require(handle->device == current_device(), CUDNN_STATUS_EXECUTION_FAILED, "the handle's device is not current");
}

// What every call for a pass names.
struct Request {
  Convolution read() const {
    require_current(handle);
    return read_convolution(images, filters, outputs, convolution);
  }

  Pass pass;
  cudnnHandle_t handle;
  cudnnTensorDescriptor_t images;
  cudnnFilterDescriptor_t filters;
  cudnnTensorDescriptor_t outputs;
  cudnnConvolutionDescriptor_t convolution;
};

// Like the real heuristic, it offers tensor cores whatever the descriptor says, and lists what is unsupported too.
template <class Offer>
cudnnStatus_t rank(const char* call, const Request& request, int capacity, int* count, Offer* offers) {
  return dnn_call(call, [&] {
    *count = 0;
    forbid_capturing_thread();
    const Convolution convolution = request.read();
    for (const cudnnMathType_t math : {CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION, CUDNN_DEFAULT_MATH}) {
      for (const ConvAlgorithm& algorithm : algorithms_of(request.pass)) {
        if (*count >= capacity) return;
        Offer& offer = offers[(*count)++] = {};
        offer.algo = static_cast<decltype(offer.algo)>(algorithm.number);
        offer.status = algorithm.supports(convolution) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
        offer.memory = algorithm.workspace_bytes;
        offer.determinism = algorithm.kind == Kind::nondeterministic ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC;
        offer.mathType = math;
      }
    }
  });
}

cudnnStatus_t size_workspace(const char* call, const Request& request, int algorithm, std::size_t* bytes) {
  return dnn_call(call, [&] { *bytes = find_algorithm(request.pass, algorithm, request.read()).workspace_bytes; });
}

float read_scale(const void* scale) {
  require(scale != nullptr && locate(scale, 1).kind != MemoryKind::device, CUDNN_STATUS_BAD_PARAM,
          "alpha and beta must be on the host");
  return *static_cast<const float*>(scale);
}

void require_device_memory(const void* data, std::size_t bytes) {
  require(locate(data, bytes).is_on(current_device()), CUDNN_STATUS_BAD_PARAM,
          "an operand or the workspace is not live memory of the current device");
  require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0, CUDNN_STATUS_BAD_PARAM, "an address is misaligned");
}

struct Addresses {
  const void *alpha, *beta, *first, *second;
  void *result, *workspace;
};

cudnnStatus_t run(const char* call, const Request& request, int number, const Addresses& at,
                  std::size_t workspace_bytes) {
  return dnn_call(call, [&] {
    const Convolution convolution = request.read();
    Stream& target = current_stream(request.handle->stream);
    const ConvAlgorithm algorithm = find_algorithm(request.pass, number, convolution);
    const auto [first, second, result] = arrays_of(convolution, request.pass);
    require_device_memory(at.first, first.bytes());
    require_device_memory(at.second, second.bytes());
    require_device_memory(at.result, result.bytes());
    require(at.result != at.first && at.result != at.second, CUDNN_STATUS_BAD_PARAM,
            "the result overwrites an operand");
    require(workspace_bytes >= algorithm.workspace_bytes, CUDNN_STATUS_BAD_PARAM,
            "the workspace is smaller than the algorithm asked for");
    if (workspace_bytes > 0) require_device_memory(at.workspace, workspace_bytes);

    const ConvOperands operands{read_scale(at.alpha), read_scale(at.beta), static_cast<const float*>(at.first),
                                static_cast<const float*>(at.second), static_cast<float*>(at.result)};
    target.submit([=, pass = request.pass] {
      std::fill_n(static_cast<std::byte*>(at.workspace), algorithm.workspace_bytes, std::byte{0xFF});
      compute(convolution, pass, operands);
    });
    Counts& counts = target.counts();
    ++counts.convolutions;
    counts.tf32_convolutions += convolution.tf32 ? 1 : 0;
    counts.winograd_convolutions += algorithm.kind == Kind::winograd ? 1 : 0;
    counts.unsound_convolutions += algorithm.kind == Kind::inexact || algorithm.kind == Kind::nondeterministic ? 1 : 0;
  });
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return dnn_call(__func__, [&] {
    forbid_capturing_thread();
    *handle = Contexts::create({current_device()});
  });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return dnn_call(__func__, [&] {
    forbid_capturing_thread();
    Contexts::destroy(handle);
  });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  return dnn_call(__func__, [&] {
    require_current(handle);
    handle->stream = &current_stream(streamId);
  });
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t handle, cudnnTensorDescriptor_t srcDesc,
                                                     cudnnFilterDescriptor_t filterDesc,
                                                     cudnnConvolutionDescriptor_t convDesc,
                                                     cudnnTensorDescriptor_t destDesc, int requestedAlgoCount,
                                                     int* returnedAlgoCount,
                                                     cudnnConvolutionFwdAlgoPerf_t* perfResults) {
  return rank(__func__, {Pass::forward, handle, srcDesc, filterDesc, destDesc, convDesc}, requestedAlgoCount,
              returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t handle, cudnnFilterDescriptor_t filterDesc,
                                                          cudnnTensorDescriptor_t diffDesc,
                                                          cudnnConvolutionDescriptor_t convDesc,
                                                          cudnnTensorDescriptor_t gradDesc, int requestedAlgoCount,
                                                          int* returnedAlgoCount,
                                                          cudnnConvolutionBwdDataAlgoPerf_t* perfResults) {
  return rank(__func__, {Pass::input_gradient, handle, gradDesc, filterDesc, diffDesc, convDesc}, requestedAlgoCount,
              returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnnHandle_t handle, cudnnTensorDescriptor_t srcDesc,
                                                            cudnnTensorDescriptor_t diffDesc,
                                                            cudnnConvolutionDescriptor_t convDesc,
                                                            cudnnFilterDescriptor_t gradDesc, int requestedAlgoCount,
                                                            int* returnedAlgoCount,
                                                            cudnnConvolutionBwdFilterAlgoPerf_t* perfResults) {
  return rank(__func__, {Pass::weight_gradient, handle, srcDesc, gradDesc, diffDesc, convDesc}, requestedAlgoCount,
              returnedAlgoCount, perfResults);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                                      cudnnFilterDescriptor_t wDesc,
                                                      cudnnConvolutionDescriptor_t convDesc,
                                                      cudnnTensorDescriptor_t yDesc, cudnnConvolutionFwdAlgo_t algo,
                                                      std::size_t* sizeInBytes) {
  return size_workspace(__func__, {Pass::forward, handle, xDesc, wDesc, yDesc, convDesc}, algo, sizeInBytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t handle, cudnnFilterDescriptor_t wDesc,
                                                           cudnnTensorDescriptor_t dyDesc,
                                                           cudnnConvolutionDescriptor_t convDesc,
                                                           cudnnTensorDescriptor_t dxDesc,
                                                           cudnnConvolutionBwdDataAlgo_t algo,
                                                           std::size_t* sizeInBytes) {
  return size_workspace(__func__, {Pass::input_gradient, handle, dxDesc, wDesc, dyDesc, convDesc}, algo, sizeInBytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                                             cudnnTensorDescriptor_t dyDesc,
                                                             cudnnConvolutionDescriptor_t convDesc,
                                                             cudnnFilterDescriptor_t gradDesc,
                                                             cudnnConvolutionBwdFilterAlgo_t algo,
                                                             std::size_t* sizeInBytes) {
  return size_workspace(__func__, {Pass::weight_gradient, handle, xDesc, gradDesc, dyDesc, convDesc}, algo,
                        sizeInBytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t xDesc,
                                      const void* x, cudnnFilterDescriptor_t wDesc, const void* w,
                                      cudnnConvolutionDescriptor_t convDesc, cudnnConvolutionFwdAlgo_t algo,
                                      void* workSpace, std::size_t workSpaceSizeInBytes, const void* beta,
                                      cudnnTensorDescriptor_t yDesc, void* y) {
  return run(__func__, {Pass::forward, handle, xDesc, wDesc, yDesc, convDesc}, algo, {alpha, beta, x, w, y, workSpace},
             workSpaceSizeInBytes);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha, cudnnFilterDescriptor_t wDesc,
                                           const void* w, cudnnTensorDescriptor_t dyDesc, const void* dy,
                                           cudnnConvolutionDescriptor_t convDesc, cudnnConvolutionBwdDataAlgo_t algo,
                                           void* workSpace, std::size_t workSpaceSizeInBytes, const void* beta,
                                           cudnnTensorDescriptor_t dxDesc, void* dx) {
  return run(__func__, {Pass::input_gradient, handle, dxDesc, wDesc, dyDesc, convDesc}, algo,
             {alpha, beta, w, dy, dx, workSpace}, workSpaceSizeInBytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t xDesc,
                                             const void* x, cudnnTensorDescriptor_t dyDesc, const void* dy,
                                             cudnnConvolutionDescriptor_t convDesc,
                                             cudnnConvolutionBwdFilterAlgo_t algo, void* workSpace,
                                             std::size_t workSpaceSizeInBytes, const void* beta,
                                             cudnnFilterDescriptor_t dwDesc, void* dw) {
  return run(__func__, {Pass::weight_gradient, handle, xDesc, dwDesc, dyDesc, convDesc}, algo,
             {alpha, beta, x, dy, dw, workSpace}, workSpaceSizeInBytes);
}
