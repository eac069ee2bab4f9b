// What a step asks of the runtime, which only the host runner can count.
#include <cstdint>
#include <vector>

#include "cuda/gpu.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {
namespace {

std::int64_t waits(const runner::Counts& counts) {
  return counts.stream_waits + counts.event_waits + counts.pageable_waits;
}

// Large enough for cuBLASLt on the host runner's 132 multiprocessors.
Tensor large_layer(Device device) {
  manual_seed(6);
  const Tensor x = rand({900, 700});
  const Tensor weight = rand({870, 700}) - 0.5;
  return linear(x.to(device), weight.to(device), rand({870}).to(device)).to(Device{});
}

}  // namespace

TEST_CASE("a step of fit is one launch of a graph of six kernels, and waits for nothing", "[runner]") {
  nn::Sequential model{nn::Flatten{}, nn::Dense{784, 128}, nn::ReLU{}, nn::Dropout{0.2}, nn::Dense{128, 10}};
  model.to(gpu());
  nn::Adam adam{model.parameters()};
  const datasets::Dataset data = datasets::by_name("sample").train.take(320).to(gpu());
  runner::Counts counts;
  const auto counts_of_steps = [&](std::int64_t steps) {
    // Reads at the end launch graphs of their own, so look just before the last step's.
    const nn::LossFunction watched_loss = [&](const Tensor& outputs, const Tensor& targets) {
      counts = runner_control()->counts;
      return nn::cross_entropy(outputs, targets);
    };
    counts_of([&] {
      nn::fit(model, data, adam, watched_loss, {.steps = steps, .batch_size = 32, .verbosity = nn::Verbosity::silent});
    });
    return counts;
  };
  counts_of_steps(4);
  counts_of_steps(4);
  const runner::Counts few = counts_of_steps(3);
  const runner::Counts more = counts_of_steps(6);
  CHECK(more.graph_launches - few.graph_launches == 3);
  CHECK(more.kernels_in_last_graph == 6);
  CHECK(more.products == 0);
  CHECK(more.kernel_launches == few.kernel_launches);
  CHECK(more.copies_to_device == few.copies_to_device);
  CHECK(more.copies_to_host == 0);
  CHECK(more.allocations == 0);
  CHECK(waits(more) == waits(few));
}

TEST_CASE("all parameters are updated in one launch", "[runner]") {
  std::vector<Tensor> parameters(100);
  for (int i = 0; i < 100; ++i) parameters[i] = ones({1 + 37 * i}, {.device = gpu()}).set_requires_grad();
  nn::SGD sgd{parameters, {.lr = 0.25}};
  for (Tensor& parameter : parameters) parameter.set_grad(ones_like(parameter));
  CHECK(kernels_of([&] { sgd.step(); }).size() == 1);
  for (const Tensor& parameter : parameters) CHECK((parameter == 0.75).all().item<bool>());
}

TEST_CASE("a plan is captured at its second run, and only a read waits", "[runner]") {
  const Tensor x = ones({13, 7}).to(gpu());
  Tensor y;
  const auto run = [&] {
    y = x.sum(0);
    flush();
  };
  flush();
  CHECK(counts_of(run).captures == 0);
  CHECK(counts_of(run).captures == 1);
  const runner::Counts third = counts_of(run);
  CHECK(third.captures == 0);
  CHECK(third.graph_launches == 1);
  CHECK(waits(third) == 0);
  CHECK(counts_of([&] { CHECK(y.to_vector<float>() == std::vector<float>(7, 13)); }).copies_to_host == 1);
}

TEST_CASE("a large product goes to cuBLASLt with its bias, in float32 unless TF32 is allowed", "[runner]") {
  const Tensor expected = large_layer({});
  const runner::Counts by_default = counts_of([&] { CHECK(relative_error(large_layer(gpu()), expected) < 1e-6); });
  CHECK(by_default.epilogue_products == 1);
  CHECK(by_default.tf32_products == 0);

  set_allow_tf32(true);
  const runner::Counts allowed = counts_of([&] { CHECK(relative_error(large_layer(gpu()), expected) < 1e-3); });
  set_allow_tf32(false);
  CHECK(allowed.tf32_products == 1);
}

TEST_CASE("a product is still right if cuBLASLt has no algorithm for it or for its epilogue", "[runner]") {
  const bool has_plain_algorithm = GENERATE(true, false);
  const ScopedSettings settings;
  settings->no_epilogues = true;
  settings->no_algorithms = !has_plain_algorithm;
  set_allow_tf32(true);  // So that a smaller product will do. These integers are exact in it.
  const std::int64_t rows = has_plain_algorithm ? 330 : 331;
  const TensorOptions there{.device = gpu()};
  const runner::Counts counts = counts_of([&] {
    const Tensor y = linear(ones({rows, 330}, there), ones({330, 330}, there), arange(330, {float32, gpu()}));
    CHECK(identical(y, (arange(330) + 330.0).expand({rows, 330})));
  });
  set_allow_tf32(false);
  CHECK(counts.products == (has_plain_algorithm ? 1 : 0));
}

TEST_CASE("a graph with a call of cuBLASLt is replayed only for the addresses that it holds", "[runner]") {
  set_allow_tf32(true);
  const Tensor weight = ones({330, 330}).to(gpu());
  std::vector<Tensor> inputs(6);
  for (int i = 0; i < 6; ++i) inputs[i] = full({330, 330}, 1.0 * i).to(gpu());
  const runner::Counts counts = counts_of([&] {
    for (const int i : {0, 0, 0, 1, 0, 1, 2, 3, 4, 5, 0}) CHECK(matmul(inputs[i], weight).max().item<int>() == 330 * i);
  });
  set_allow_tf32(false);
  CHECK(counts.captures == 2);
  CHECK(counts.graph_launches == 4);
}

}  // namespace hayate::test
