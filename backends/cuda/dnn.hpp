// cuDNN, loaded at its first use: it is hundreds of megabytes, and most models never call it.
#pragma once

#include <cudnn.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "cuda/vendor_library.hpp"

/// Calls a function of cuDNN, and throws an Error that names it if it fails.
#define HAYATE_DNN(function, ...) ::hayate::cuda::check(::hayate::cuda::dnn().function(__VA_ARGS__), #function)

// clang-format off
#define HAYATE_DNN_FUNCTIONS(X) \
  X(cudnnConvolutionBackwardData) \
  X(cudnnConvolutionBackwardFilter) \
  X(cudnnConvolutionForward) \
  X(cudnnCreate) \
  X(cudnnCreateConvolutionDescriptor) \
  X(cudnnCreateFilterDescriptor) \
  X(cudnnCreateTensorDescriptor) \
  X(cudnnDestroy) \
  X(cudnnDestroyConvolutionDescriptor) \
  X(cudnnDestroyFilterDescriptor) \
  X(cudnnDestroyTensorDescriptor) \
  X(cudnnGetConvolutionBackwardDataAlgorithm_v7) \
  X(cudnnGetConvolutionBackwardDataWorkspaceSize) \
  X(cudnnGetConvolutionBackwardFilterAlgorithm_v7) \
  X(cudnnGetConvolutionBackwardFilterWorkspaceSize) \
  X(cudnnGetConvolutionForwardAlgorithm_v7) \
  X(cudnnGetConvolutionForwardWorkspaceSize) \
  X(cudnnGetErrorString) \
  X(cudnnGetProperty) \
  X(cudnnSetConvolution2dDescriptor) \
  X(cudnnSetConvolutionGroupCount) \
  X(cudnnSetConvolutionMathType) \
  X(cudnnSetFilter4dDescriptor) \
  X(cudnnSetStream) \
  X(cudnnSetTensor4dDescriptor)
// clang-format on

namespace hayate::cuda {

struct Dnn {
  HAYATE_DNN_FUNCTIONS(HAYATE_VENDOR_MEMBER)
};

/// Throws, naming the cause, if it cannot be loaded.
const Dnn& dnn();

void check(cudnnStatus_t status, std::string_view call);
void check_cleanup(cudnnStatus_t status) noexcept;
/// False if cuDNN declines the shapes or the device. Any other failure, such as a want of memory, throws: the choice of
/// a kernel must not depend on it.
bool is_accepted(cudnnStatus_t status, std::string_view call);

template <auto destroy>
struct DnnDestroy {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    check_cleanup((dnn().*destroy)(handle));
  }
};

template <class Handle, auto destroy>
using DnnOwned = std::unique_ptr<std::remove_pointer_t<Handle>, DnnDestroy<destroy>>;

}  // namespace hayate::cuda
