// A convolution as the real library's descriptors state it.
#pragma once

#include <cudnn.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace hayate::runner {

enum class Pass : std::uint8_t { forward, input_gradient, weight_gradient };

/// Images as [N, C, H, W] or filters as [K, C / groups, R, S], whatever their order in memory.
struct Array {
  std::array<int, 4> sizes;
  std::array<int, 4> strides;

  std::int64_t count() const { return std::int64_t{sizes[0]} * sizes[1] * sizes[2] * sizes[3]; }
  std::size_t bytes() const { return count() * sizeof(float); }
  std::int64_t offset(std::int64_t first, std::int64_t channel, std::int64_t row = 0, std::int64_t column = 0) const {
    return first * strides[0] + channel * strides[1] + row * strides[2] + column * strides[3];
  }
};

struct Convolution {
  Array images, filters, outputs;
  std::array<int, 2> padding, stride, dilation;
  int groups;
  bool flips_filters;
  bool tf32;
};

/// Those of a pass's first operand, its second, and its result.
inline std::array<Array, 3> arrays_of(const Convolution& all, Pass pass) {
  if (pass == Pass::forward) return {all.images, all.filters, all.outputs};
  if (pass == Pass::input_gradient) return {all.filters, all.outputs, all.images};
  return {all.images, all.outputs, all.filters};
}

/// result = alpha pass(first, second) + beta result, with the operands in the order of the pass's call.
struct ConvOperands {
  float alpha, beta;
  const float *first, *second;
  float* result;
};

/// Refuses descriptors that disagree, or that ask for more than the stand-in does.
Convolution read_convolution(cudnnTensorDescriptor_t images, cudnnFilterDescriptor_t filters,
                             cudnnTensorDescriptor_t outputs, cudnnConvolutionDescriptor_t convolution);

void compute(const Convolution& convolution, Pass pass, const ConvOperands& operands);

}  // namespace hayate::runner
