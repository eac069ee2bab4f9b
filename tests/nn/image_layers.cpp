#include <cmath>
#include <hayate/hayate.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

std::vector<std::string> described_state(nn::Module& model) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : nn::state_dict(model)) {
    lines.push_back(name + ' ' + std::string(to_string(value.dtype())) + to_string(value.shape()));
  }
  return lines;
}

TEST_CASE("Layers on images have PyTorch's state, in its order") {
  nn::Sequential model{nn::Conv2d{4, 6, {3, 5}, {.groups = 2}},
                       nn::BatchNorm2d{6},
                       nn::MaxPool2d{2},
                       nn::Conv2d{6, 2, 1, {.bias = false}},
                       nn::BatchNorm2d{2, {.affine = false}},
                       nn::BatchNorm1d{2, {.track_running_stats = false}}};
  CHECK(described_state(model) ==
        std::vector<std::string>{"0.weight float32[6, 2, 3, 5]", "0.bias float32[6]", "1.weight float32[6]",
                                 "1.bias float32[6]", "1.running_mean float32[6]", "1.running_var float32[6]",
                                 "1.num_batches_tracked int64[]", "3.weight float32[2, 6, 1, 1]",
                                 "4.running_mean float32[2]", "4.running_var float32[2]",
                                 "4.num_batches_tracked int64[]", "5.weight float32[2]", "5.bias float32[2]"});
  CHECK(model.parameters().size() == 7);
}

TEST_CASE("Conv2d starts uniform within 1 / sqrt of a filter's size") {
  manual_seed(1);
  nn::Conv2d conv{20, 2000, {2, 5}, {.groups = 2}};
  for (const Tensor& parameter : conv.parameters()) {
    CHECK_THAT(parameter.max().item<double>(), WithinAbs(0.0995, 0.00051));
    CHECK_THAT(parameter.min().item<double>(), WithinAbs(-0.0995, 0.00051));
  }
}

TEST_CASE("Layers on images apply their ops, with their options") {
  const Tensor x = randn({2, 4, 7, 6}) * 5;
  nn::Conv2d conv{4, 6, 3, {.stride = 2, .padding = {1, 3}, .dilation = {2, 1}, .groups = 2}};
  CHECK(identical(conv(x), conv2d(x, conv.weight, conv.bias, {2, {1, 3}, {2, 1}, 2})));
  CHECK(identical(nn::MaxPool2d{3}(x), max_pool2d(x, 3, {.stride = 3})));
  CHECK(identical(nn::MaxPool2d{2, {.ceil_mode = true}}(x), max_pool2d(x, 2, {.ceil_mode = true})));
  CHECK(identical(nn::AvgPool2d{3, {.padding = 1}}(x), avg_pool2d(x, 3, {.stride = 3, .padding = 1})));
  CHECK(identical(nn::AdaptiveAvgPool2d{{2, 3}}(x), adaptive_avg_pool2d(x, {2, 3})));
  CHECK(identical(nn::LocalResponseNorm{3}(x), local_response_norm(x, 3, {1e-4, 0.75, 1})));
  CHECK(identical(nn::LocalResponseNorm{3, {.k = 2}}(x), local_response_norm(x, 3, {.k = 2})));
  CHECK(identical(nn::ReLU6{}(x), minimum(maximum(x, 0), 6)));
}

TEST_CASE("BatchNorm learns its statistics in training mode, and uses them in evaluation") {
  const Tensor x = tensor<float>({1, 3}, {2, 1});
  nn::BatchNorm1d norm{1};
  const nn::BatchNorm1d copy = norm;
  CHECK(relative_error(norm(x), (x - 2) / std::sqrt(1 + 1e-5)) < 1e-6);
  {
    const NoGrad no_grad;
    (void)norm(x);
  }
  norm.eval();
  const double mean = 2 * (1 - 0.9 * 0.9);
  const double variance = 0.9 * 0.9 + mean;
  CHECK(relative_error(norm(x), (x - mean) / std::sqrt(variance + 1e-5)) < 1e-6);
  CHECK(norm(x.slice(0, 1)).shape() == Shape{1, 1});
  CHECK_THAT(copy.stats.mean.item<double>(), WithinRel(mean, 1e-6));
  CHECK(copy.stats.batches.item<int>() == 2);
}

TEST_CASE("BatchNorm takes its eps and momentum, and without statistics uses each batch's own") {
  const Tensor x = tensor<float>({1, 3}, {1, 1, 1, 2});
  nn::BatchNorm2d norm{1, {.eps = 3, .momentum = 0.5}};
  CHECK(relative_error(norm(x), (x - 2) / 2) < 1e-6);
  CHECK(norm.stats.mean.item<float>() == 1);

  nn::BatchNorm2d untracked{1, {.eps = 3, .track_running_stats = false}};
  untracked.eval();
  CHECK(relative_error(untracked(x), (x - 2) / 2) < 1e-6);
}

TEST_CASE("An error on images names the layer and the shapes") {
  nn::Sequential model{nn::ReLU{}, nn::Conv2d{4, 6, 5, {.padding = 1, .groups = 2}}, nn::MaxPool2d{3},
                       nn::BatchNorm2d{5}};
  CHECK_ERROR(model(zeros({2, 3, 8, 8})), "conv2d", "layer \"1\"", "4 input channels", "[6, 2, 5, 5]", "2 groups",
              "[2, 3, 8, 8]");
  CHECK_ERROR(model(zeros({2, 4, 2, 8})), "conv2d", "layer \"1\"", "5 x 5", "[2, 4, 2, 8]", "4 x 10");
  CHECK_ERROR(model(zeros({2, 256})), "conv2d", "layer \"1\"", "[N, C, H, W]", "[2, 256]");
  CHECK_ERROR(model(zeros({2, 4, 8, 8}, {.dtype = uint8})), "conv2d", "layer \"1\"", "uint8");
  CHECK_ERROR(model(zeros({2, 4, 4, 8})), "max_pool2d", "layer \"2\"", "3 x 3", "[2, 6, 2, 6]");
  CHECK_ERROR(model(zeros({2, 4, 8, 8})), "batch_norm", "layer \"3\"", "5 channels", "[2, 6, 2, 2]");
  CHECK_ERROR(model(zeros({4, 8, 8})), "batch_norm", "layer \"3\"", "[N, C, H, W]", "[6, 2, 2]");
}

TEST_CASE("Layers on images refuse what cannot work") {
  CHECK_ERROR((nn::Conv2d{4, 6, 3, {.groups = 3}}), "conv2d", "3 groups", "4 channels in", "6 out");
  CHECK_ERROR((nn::Conv2d{4, 6, 3, {.groups = 0}}), "conv2d", "0 groups");
  CHECK_ERROR((nn::Conv2d{4, 6, {3, 0}}), "conv2d", "3 x 0");
  CHECK_ERROR(conv2d(zeros({1, 4, 3, 3}), zeros({3, 2, 1, 1}), {}, {.groups = 2}), "2 groups", "[3, 2, 1, 1]");
  CHECK_ERROR(nn::BatchNorm2d{0}, "batch_norm", "got 0");
  CHECK_ERROR(nn::BatchNorm1d{2}(zeros({2, 2, 2, 2})), "batch_norm", "[N, C, L]", "[2, 2, 2, 2]");
  CHECK_ERROR((nn::BatchNorm1d{2, {.momentum = 2}}(zeros({2, 2}))), "batch_norm", "momentum");
  CHECK_ERROR(nn::LocalResponseNorm{0}(zeros({1, 2, 2, 2})), "local_response_norm", "got 0");
  CHECK_ERROR(nn::AdaptiveAvgPool2d{-1}(zeros({1, 2, 2, 2})), "adaptive_avg_pool2d", "-1");
}

}  // namespace
}  // namespace hayate::test
