// A convolution's three passes, whose calls in cuDNN differ only in their names and the order of their descriptors.
//
// Each lists the algorithms that are documented as deterministic and that round as a plain sum does. Those by FFT and
// by the large tiles of "non-fused" Winograd lose digits, and are never used.
#pragma once

#include <array>
#include <optional>
#include <tuple>

#include "cuda/dnn.hpp"

namespace hayate::cuda {

struct ConvDescriptors {
  DnnOwned<cudnnTensorDescriptor_t, &Dnn::cudnnDestroyTensorDescriptor> images;
  DnnOwned<cudnnFilterDescriptor_t, &Dnn::cudnnDestroyFilterDescriptor> filters;
  DnnOwned<cudnnTensorDescriptor_t, &Dnn::cudnnDestroyTensorDescriptor> outputs;
  DnnOwned<cudnnConvolutionDescriptor_t, &Dnn::cudnnDestroyConvolutionDescriptor> convolution;
};

struct ForwardPass {
  using Algorithm = cudnnConvolutionFwdAlgo_t;
  using Offer = cudnnConvolutionFwdAlgoPerf_t;
  static constexpr auto heuristic = &Dnn::cudnnGetConvolutionForwardAlgorithm_v7;
  static constexpr auto workspace_size = &Dnn::cudnnGetConvolutionForwardWorkspaceSize;
  static constexpr auto run = &Dnn::cudnnConvolutionForward;
  static constexpr const char* name = "cudnnConvolutionForward";
  static constexpr std::array plain{CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
                                    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_GEMM};
  static constexpr std::optional<Algorithm> winograd = CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD;
  /// Which of the primitive's inputs cuDNN takes first.
  static constexpr int first_input = 0;

  /// Of cuDNN's first operand, its second, and the result.
  static auto operands(const ConvDescriptors& all) {
    return std::tuple(all.images.get(), all.filters.get(), all.outputs.get());
  }
};

struct InputGradientPass {
  using Algorithm = cudnnConvolutionBwdDataAlgo_t;
  using Offer = cudnnConvolutionBwdDataAlgoPerf_t;
  static constexpr auto heuristic = &Dnn::cudnnGetConvolutionBackwardDataAlgorithm_v7;
  static constexpr auto workspace_size = &Dnn::cudnnGetConvolutionBackwardDataWorkspaceSize;
  static constexpr auto run = &Dnn::cudnnConvolutionBackwardData;
  static constexpr const char* name = "cudnnConvolutionBackwardData";
  static constexpr std::array plain{CUDNN_CONVOLUTION_BWD_DATA_ALGO_1};
  static constexpr std::optional<Algorithm> winograd = CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD;
  static constexpr int first_input = 1;

  static auto operands(const ConvDescriptors& all) {
    return std::tuple(all.filters.get(), all.outputs.get(), all.images.get());
  }
};

struct WeightGradientPass {
  using Algorithm = cudnnConvolutionBwdFilterAlgo_t;
  using Offer = cudnnConvolutionBwdFilterAlgoPerf_t;
  static constexpr auto heuristic = &Dnn::cudnnGetConvolutionBackwardFilterAlgorithm_v7;
  static constexpr auto workspace_size = &Dnn::cudnnGetConvolutionBackwardFilterWorkspaceSize;
  static constexpr auto run = &Dnn::cudnnConvolutionBackwardFilter;
  static constexpr const char* name = "cudnnConvolutionBackwardFilter";
  static constexpr std::array plain{CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1};
  static constexpr std::optional<Algorithm> winograd = std::nullopt;
  static constexpr int first_input = 1;

  static auto operands(const ConvDescriptors& all) {
    return std::tuple(all.images.get(), all.outputs.get(), all.filters.get());
  }
};

}  // namespace hayate::cuda
