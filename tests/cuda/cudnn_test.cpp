// Which convolutions go to cuDNN, and how, which only the host runner can count.
#include <array>
#include <cstdint>
#include <cstdlib>

#include "cuda/gpu.hpp"
#include "hayate/core.hpp"
#include "hayate/nn.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {
namespace {

// Sends every pass that is planned meanwhile to cuDNN. Plans are cached, so each test has shapes of its own.
struct LibraryRequested {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  LibraryRequested() { setenv("HAYATE_CONV", "library", 1); }
  ~LibraryRequested() { unsetenv("HAYATE_CONV"); }
  // NOLINTEND(concurrency-mt-unsafe)
};

struct Layer {
  Shape images;
  Shape filters;
  ConvOptions options;
};

// The result, and the gradients of the images, the filters and the bias.
std::array<Tensor, 4> passes_of(const Layer& layer, Device device, int seed) {
  manual_seed(seed);
  const auto draw = [device](const Shape& shape) { return (rand(shape) - 0.5).to(device); };
  const Tensor images = draw(layer.images).set_requires_grad();
  const Tensor filters = draw(layer.filters).set_requires_grad();
  const Tensor bias = draw({layer.filters[0]}).set_requires_grad();
  const Tensor result = conv2d(images, filters, bias, layer.options);
  result.backward(draw(result.shape()));
  return {result.to(Device{}), images.grad().to(Device{}), filters.grad().to(Device{}), bias.grad().to(Device{})};
}

runner::Counts check_against_cpu(const Layer& layer, double tolerance = 2e-6, int seed = 1) {
  const std::array<Tensor, 4> expected = passes_of(layer, {}, seed);
  return counts_of([&] {
    for (int part = 0; const Tensor& actual : passes_of(layer, gpu(), seed)) {
      CAPTURE(part);
      CHECK(relative_error(actual, expected[part++]) < tolerance);
    }
  });
}

}  // namespace

TEST_CASE_METHOD(LibraryRequested, "each pass goes to cuDNN, deterministic and in float32", "[runner]") {
  // Rows differ from columns, and the first has inputs that no window reaches.
  const Layer layer = GENERATE(Layer{{2, 3, 10, 7}, {5, 3, 3, 2}, {.stride = {3, 2}, .padding = {1, 0}}},
                               Layer{{2, 6, 7, 8}, {4, 3, 2, 3}, {.padding = {1, 2}, .dilation = {2, 1}, .groups = 2}},
                               Layer{{3, 4, 6, 5}, {8, 1, 3, 3}, {.stride = 2, .groups = 4}},
                               Layer{{2, 1, 3, 4}, {3, 1, 3, 4}, {.stride = 2}});
  CAPTURE(layer.images);
  const runner::Counts counts = check_against_cpu(layer);
  CHECK(counts.convolutions == 3);
  CHECK(counts.unsound_convolutions == 0);
  CHECK(counts.tf32_convolutions == 0);
}

TEST_CASE_METHOD(LibraryRequested, "cuDNN uses TF32 and Winograd's algorithm only where allowed", "[runner]") {
  const bool tf32 = GENERATE(false, true);
  const bool winograd = GENERATE(false, true);
  set_allow_tf32(tf32);
  set_allow_winograd(winograd);
  const runner::Counts counts = check_against_cpu({{2, 4, 5, 6}, {6, 2, 3, 3}, {.groups = 2}}, tf32 ? 2e-3 : 2e-6);
  set_allow_tf32(false);
  set_allow_winograd(true);
  CHECK(counts.tf32_convolutions == (tf32 ? 3 : 0));
  CHECK(counts.winograd_convolutions == (winograd ? 2 : 0));
  CHECK(counts.unsound_convolutions == 0);
}

TEST_CASE_METHOD(LibraryRequested, "cuDNN's calls are replayed in a graph, on new values", "[runner]") {
  runner::Counts last_step;
  const auto trained = [&](Device device) {
    manual_seed(2);
    nn::Sequential model{nn::Conv2d{2, 3, 3, {.stride = 2}}, nn::Conv2d{3, 2, 2}};
    model.to(device);
    nn::SGD sgd{model.parameters(), {.lr = 0.1}};
    for (int step = 0; step < 6; ++step) {
      last_step = counts_of([&] {
        model(rand({2, 2, 7, 7}, {.device = device})).square().mean().backward();
        sgd.step();
        synchronize();
      });
    }
    return model.parameters().front().to(Device{});
  };
  const Tensor expected = trained({});
  CHECK(relative_error(trained(gpu()), expected) < 2e-6);
  CHECK(last_step.convolutions == 5);
  CHECK(last_step.graph_launches == 1);
  CHECK(last_step.kernel_launches == 0);
}

TEST_CASE_METHOD(LibraryRequested, "a convolution is still right if cuDNN has no algorithm for it", "[runner]") {
  const ScopedSettings settings;
  settings->no_conv_algorithms = true;
  CHECK(check_against_cpu({{2, 4, 6, 7}, {6, 2, 3, 2}, {.stride = 2, .groups = 2}}).convolutions == 0);
}

// It needs a process of its own, in which cuDNN cannot load.
TEST_CASE_METHOD(LibraryRequested, "a convolution is still right without cuDNN", "[.][without_cudnn]") {
  REQUIRE(cuda_libraries().back().problem);
  CHECK(check_against_cpu({{2, 4, 6, 7}, {6, 2, 3, 2}, {.stride = 2, .groups = 2}}).convolutions == 0);
}

}  // namespace hayate::test
