#include "algorithms.hpp"

#include <algorithm>
#include <array>

#include "api.hpp"

namespace hayate::runner {
namespace {

using enum ConvAlgorithm::Kind;

constexpr std::size_t modest = 4096;
constexpr std::size_t vast = std::size_t{8} << 30;  // more than a device has

constexpr auto forward = std::to_array<ConvAlgorithm>({
    {CUDNN_CONVOLUTION_FWD_ALGO_FFT, inexact, modest},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED, inexact, modest},
    {CUDNN_CONVOLUTION_FWD_ALGO_GEMM, plain, vast},
    {CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD, winograd, modest},
    {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, plain, 0},
});

constexpr auto input_gradient = std::to_array<ConvAlgorithm>({
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, nondeterministic, 0},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING, inexact, modest},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD, winograd, modest},
    {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, plain, modest},
});

constexpr auto weight_gradient = std::to_array<ConvAlgorithm>({
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, nondeterministic, 0},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3, nondeterministic, modest},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED, inexact, modest},
    {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, plain, modest},
});

}  // namespace

bool ConvAlgorithm::supports(const Convolution& convolution) const {
  if (control().settings.no_conv_algorithms) return false;
  constexpr std::array ones{1, 1};
  return kind != Kind::winograd || (convolution.filters.sizes[2] == 3 && convolution.filters.sizes[3] == 3 &&
                                    convolution.stride == ones && convolution.dilation == ones);
}

std::span<const ConvAlgorithm> algorithms_of(Pass pass) {
  if (pass == Pass::forward) return forward;
  return pass == Pass::input_gradient ? input_gradient : weight_gradient;
}

const ConvAlgorithm& find_algorithm(Pass pass, int number, const Convolution& convolution) {
  const std::span<const ConvAlgorithm> all = algorithms_of(pass);
  const auto found = std::ranges::find(all, number, &ConvAlgorithm::number);
  require(found != all.end() && found->supports(convolution), CUDNN_STATUS_NOT_SUPPORTED);
  return *found;
}

}  // namespace hayate::runner
