// Twenty steps of each experiment against PyTorch's, from make_training_fixture.py. Nothing is read until the end,
// so each step runs as one plan with every fast path open to it.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hayate/hayate.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/fixture.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

constexpr std::uint64_t seed = 1;
constexpr int sparse_threshold = 190;

using MakeOptimizer = std::function<std::unique_ptr<nn::Optimizer>(const std::vector<Tensor>&)>;

struct Recipe {
  std::vector<std::int64_t> widths;
  double dropout;
  MakeOptimizer optimizer;
};

MakeOptimizer adam(AdamOptions options) {
  return [options](const auto& parameters) { return std::make_unique<nn::Adam>(parameters, options); };
}

MakeOptimizer sgd(SgdOptions options) {
  return [options](const auto& parameters) { return std::make_unique<nn::SGD>(parameters, options); };
}

/// The sample, with its dimmer pixels set to zero.
datasets::Dataset sparse_sample() {
  const datasets::Dataset sample = datasets::sample().train;
  const auto [images, labels] = sample.batch(0, sample.size());
  const Tensor pixels = (images * 255 + 0.5).to(uint8);
  return datasets::from_images(pixels * (pixels >= sparse_threshold), labels, 10);
}

nn::Sequential make_model(const Recipe& recipe) {
  nn::Sequential model{nn::Flatten{}};
  for (std::size_t i = 1; i < recipe.widths.size(); ++i) {
    model.append(nn::Dense{recipe.widths[i - 1], recipe.widths[i]});
    if (i + 1 == recipe.widths.size()) break;
    model.append(nn::ReLU{});
    if (recipe.dropout > 0) model.append(nn::Dropout{recipe.dropout});
  }
  manual_seed(seed);
  const NoGrad no_grad;
  for (Tensor& parameter : model.parameters()) parameter.assign((rand(parameter.shape()) - 0.5) / 8);
  return model;
}

/// Takes a step on each row of `batches`, which names samples, and returns the losses.
Tensor train(nn::Module& model, const Recipe& recipe, const datasets::Dataset& data, const Tensor& batches) {
  const auto optimizer = recipe.optimizer(model.parameters());
  std::vector<Tensor> losses;
  for (int step = 0; step < batches.size(0); ++step) {
    const auto [images, labels] = data.batch(batches[step]);
    losses.push_back(nn::cross_entropy(model(images), labels));
    losses.back().backward();
    optimizer->step();
  }
  std::vector<float> values;
  values.reserve(losses.size());
  for (const Tensor& loss : losses) values.push_back(loss.item<float>());
  return tensor(values);
}

void check_matches_pytorch(const std::string& name, const Recipe& recipe) {
  const std::string data = GENERATE("sample", "sparse");
  const ScopedThreads threads(data == "sample" ? 2 : 3);
  const References expected = read_fixture("training").at(name + " on " + data);
  const auto check = [&](const std::string& what, const Tensor& actual) {
    const Reference& reference = expected.at(what);
    CAPTURE(data, what, reference.pytorch_error);
    CHECK(reference.error_of(actual) <= allowed_error(reference.pytorch_error));
  };

  const datasets::Dataset dataset = data == "sample" ? datasets::sample().train : sparse_sample();
  nn::Sequential model = make_model(recipe);
  const Reference& rows = expected.at("rows");
  const Tensor batches = tensor(rows.values, rows.shape).to(int64);
  flush();
  check("losses", train(model, recipe, dataset, batches));
  int index = 0;
  for (const Tensor& parameter : model.parameters()) check("parameter " + std::to_string(index++), parameter);
}

}  // namespace

TEST_CASE("mnist_mlp matches PyTorch") {
  check_matches_pytorch("mnist_mlp", {{784, 128, 10}, 0.2, adam({.eps = 1e-7})});
}

TEST_CASE("mnist_mlp matches PyTorch at width 1280") {
  check_matches_pytorch("mnist_mlp_1280", {{784, 1280, 10}, 0.2, adam({.eps = 1e-7})});
}

TEST_CASE("mnist_deep_mlp matches PyTorch") {
  check_matches_pytorch("mnist_deep_mlp", {{784, 1000, 1000, 10}, 0, adam({})});
}

TEST_CASE("SGD with momentum and weight decay matches PyTorch") {
  check_matches_pytorch("sgd", {{784, 300, 100, 10}, 0.2, sgd({.lr = 0.05, .momentum = 0.9, .weight_decay = 0.01})});
}

}  // namespace hayate::test
