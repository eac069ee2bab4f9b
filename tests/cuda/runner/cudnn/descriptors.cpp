#include "api.hpp"
#include "convolution.hpp"

namespace hayate::runner {
namespace {

void require_read(cudnnStatus_t status) {
  require(status == CUDNN_STATUS_SUCCESS, status, "a descriptor cannot be read");
}

void require_float(cudnnDataType_t type) {
  require(type == CUDNN_DATA_FLOAT, CUDNN_STATUS_NOT_SUPPORTED, "the runner's convolutions are all float32");
}

Array read_images(cudnnTensorDescriptor_t descriptor) {
  Array array{};
  auto& [n, c, h, w] = array.sizes;
  auto& [n_stride, c_stride, h_stride, w_stride] = array.strides;
  cudnnDataType_t type{};
  require_read(
      cudnnGetTensor4dDescriptor(descriptor, &type, &n, &c, &h, &w, &n_stride, &c_stride, &h_stride, &w_stride));
  require_float(type);
  require(array.offset(n - 1, c - 1, h - 1, w - 1) + 1 == array.count(), CUDNN_STATUS_NOT_SUPPORTED,
          "the runner lacks images with gaps");
  return array;
}

Array read_filters(cudnnFilterDescriptor_t descriptor) {
  Array array{};
  auto& [k, c, r, s] = array.sizes;
  cudnnDataType_t type{};
  cudnnTensorFormat_t format{};
  require_read(cudnnGetFilter4dDescriptor(descriptor, &type, &format, &k, &c, &r, &s));
  require_float(type);
  array.strides = format == CUDNN_TENSOR_NHWC ? std::array{r * s * c, 1, s * c, c} : std::array{c * r * s, r * s, s, 1};
  return array;
}

}  // namespace

Convolution read_convolution(cudnnTensorDescriptor_t images, cudnnFilterDescriptor_t filters,
                             cudnnTensorDescriptor_t outputs, cudnnConvolutionDescriptor_t convolution) {
  Convolution result{};
  result.images = read_images(images);
  result.filters = read_filters(filters);
  result.outputs = read_images(outputs);

  int rank = 0;
  cudnnConvolutionMode_t mode{};
  cudnnDataType_t type{};
  cudnnMathType_t math{};
  require_read(cudnnGetConvolutionNdDescriptor(convolution, 2, &rank, result.padding.data(), result.stride.data(),
                                               result.dilation.data(), &mode, &type));
  require_read(cudnnGetConvolutionGroupCount(convolution, &result.groups));
  require_read(cudnnGetConvolutionMathType(convolution, &math));
  require_float(type);
  require(math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION, CUDNN_STATUS_NOT_SUPPORTED, "the runner lacks float16");
  result.flips_filters = mode == CUDNN_CONVOLUTION;
  result.tf32 = math != CUDNN_FMA_MATH;

  std::array<int, 4> expected{};
  const cudnnStatus_t status = cudnnGetConvolutionNdForwardOutputDim(convolution, images, filters, 4, expected.data());
  require(status == CUDNN_STATUS_SUCCESS && expected == result.outputs.sizes &&
              result.images.sizes[1] == result.filters.sizes[1] * result.groups && expected[1] % result.groups == 0,
          CUDNN_STATUS_BAD_PARAM, "the shapes do not match");
  return result;
}

}  // namespace hayate::runner
