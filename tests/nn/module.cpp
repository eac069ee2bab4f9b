#include <hayate/hayate.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

using Names = std::vector<std::string>;

template <class Named>
Names names_of(const std::vector<Named>& items) {
  Names names;
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

struct Classifier : nn::Module {
  nn::Sequential features{nn::Dense{4, 3}, nn::ReLU{}, nn::Dropout{0.5}, nn::Dense{3, 3, {.bias = false}}};
  nn::Dense head{3, 2};
  nn::Parameter gain{ones({2})};
  Tensor shift = zeros({2});
  Tensor calls = full({}, 0);

  Tensor forward(const Tensor& x) override { return head(features(x)) * gain + shift; }
  void members(nn::Visitor& visit) override {
    visit("features", features);
    visit("head", head);
    visit("gain", gain);
    visit("shift", shift);
    visit("calls", calls);
  }
};

struct Distance : nn::ModuleOf<Tensor(const Tensor&, const Tensor&, double)> {
  nn::Dense embed{4, 2};

  Tensor forward(const Tensor& a, const Tensor& b, double scale) override {
    return (embed(a) - embed(b)).abs().sum() * scale;
  }
  void members(nn::Visitor& visit) override { visit("embed", embed); }
};

template <class Function>
struct Lambda : nn::Module {
  explicit Lambda(Function body) : function(std::move(body)) {}
  Tensor forward(const Tensor& x) override { return function(x); }

  Function function;
};

TEST_CASE("Parameters have PyTorch's names and order: a module's own come first") {
  Classifier model;
  const std::vector<nn::NamedTensor> named = model.named_parameters();
  CHECK(names_of(named) ==
        Names{"gain", "features.0.weight", "features.0.bias", "features.3.weight", "head.weight", "head.bias"});
  CHECK(names_of(model.named_buffers()) == Names{"shift", "calls"});
  CHECK(names_of(model.named_modules()) ==
        Names{"", "features", "features.0", "features.1", "features.2", "features.3", "head"});

  const std::vector<Tensor> parameters = model.parameters();
  REQUIRE(parameters.size() == named.size());
  for (std::size_t i = 0; i < named.size(); ++i) CHECK(parameters[i].is_same(named[i].tensor));
  CHECK(parameters.back().is_same(model.head.bias));
}

TEST_CASE("A shared parameter is listed once") {
  const nn::Dense dense{2, 2};
  nn::Sequential model{dense, dense, nn::Dense{2, 2}};
  model.at<nn::Dense>(2).weight = dense.weight;
  CHECK(names_of(model.named_parameters()) == Names{"0.weight", "0.bias", "2.bias"});
}

TEST_CASE("A frozen parameter is still a parameter") {
  nn::Dense dense{2, 2};
  dense.weight.set_requires_grad(false);
  CHECK(names_of(dense.named_parameters()) == Names{"weight", "bias"});
}

TEST_CASE("A plain tensor that asks for a gradient is not silently left untrained") {
  Classifier model;
  model.shift.set_requires_grad();
  CHECK_ERROR(model.parameters(), "\"shift\"", "nn::Parameter");
}

TEST_CASE("A module works after it is moved") {
  std::optional<Classifier> first{std::in_place};
  first->eval();
  const Tensor x = randn({5, 4});
  const Tensor before = (*first)(x).detach();
  const Tensor weight = first->head.weight;
  flush();

  Classifier second = std::move(*first);
  first.reset();
  CHECK(second.parameters()[4].is_same(weight));
  CHECK(relative_error(second(x), before) < 1e-6);
}

TEST_CASE("The mode reaches every module") {
  Classifier model;
  CHECK(model.features[2].is_training());
  model.eval();
  for (const nn::NamedModule& named : model.named_modules()) CHECK_FALSE(named.module->is_training());
  model.train();
  for (const nn::NamedModule& named : model.named_modules()) CHECK(named.module->is_training());
}

TEST_CASE("to() converts the floating tensors in their slots") {
  Classifier model;
  const std::vector<Tensor> taken_before = model.parameters();
  model.to(float64);
  model.to(Device{"cpu"});
  for (const Tensor& parameter : taken_before) {
    CHECK(parameter.dtype() == float64);
    CHECK(parameter.requires_grad());
  }
  CHECK(model.shift.dtype() == float64);
  CHECK(model.calls.dtype() == int64);
  CHECK(model(randn({1, 4}, {.dtype = float64})).dtype() == float64);
  CHECK_ERROR(model.to(int64), "floating", "int64");
}

TEST_CASE("backward() reaches every parameter, and zero_grad() clears them") {
  Classifier model;
  model(randn({5, 4})).sum().backward();
  for (const Tensor& parameter : model.parameters()) CHECK(parameter.has_grad());
  model.zero_grad();
  for (const Tensor& parameter : model.parameters()) CHECK_FALSE(parameter.has_grad());
}

TEST_CASE("forward() may take other arguments") {
  Distance distance;
  const Tensor a = randn({3, 4});
  const Tensor b = randn({3, 4});
  CHECK(relative_error(distance(a, b, 2), linear(a - b, distance.embed.weight).abs().sum() * 2) < 1e-5);
  CHECK(names_of(distance.named_parameters()) == Names{"embed.weight", "embed.bias"});
  CHECK_ERROR(distance(a, randn({3, 5}), 1), "dense (layer \"embed\")");
}

TEST_CASE("A Sequential is built at run time and indexed") {
  nn::Sequential model;
  const Tensor x = randn({2, 3});
  CHECK(identical(model(x), x));

  const nn::Dense& first = model.append(nn::Dense{3, 3});
  for (int i = 0; i < 10; ++i) model.append(nn::ReLU{});
  CHECK(model.size() == 11);
  CHECK(&model[0] == &first);
  CHECK(&model.at<nn::Dense>(0) == &first);
  CHECK(relative_error(model(x), relu(linear(x, first.weight, first.bias))) < 1e-6);
  CHECK_ERROR(model[11], "no layer 11");
  CHECK_ERROR(model.at<nn::Dense>(1), "layer 1", "type");
}

TEST_CASE("An error names the layer that it came from") {
  SECTION("through nested modules, with the remedy") {
    Classifier model;
    model.features = nn::Sequential{nn::ReLU{}, nn::ReLU{}, nn::ReLU{}, nn::Dense{784, 3}};
    CHECK(
        error_of([&] { model(zeros({32, 1, 28, 28})); }) ==
        "dense (layer \"features.3\"): expected 784 input features, got shape [32, 1, 28, 28]; add Flatten before it");
  }
  SECTION("from an op in the user's own module") {
    nn::Sequential model{nn::ReLU{}, nn::Sequential{nn::ReLU{}, Lambda{[](const Tensor& x) { return matmul(x, x); }}}};
    CHECK_ERROR(model(zeros({2, 3})), "matmul (layer \"1.1\")", "[2, 3]");
  }
  SECTION("or the nearest module that has a name") {
    nn::Sequential model{Lambda{[](const Tensor& x) { return nn::Sequential{nn::Dense{4, 2}}(x); }}};
    CHECK_ERROR(model(zeros({2, 3})), "dense (layer \"0\")");
  }
  SECTION("and has no name to give outside a model") {
    CHECK(error_of([] { nn::Dense{4, 2}(zeros({2, 3})); }) == "dense: expected 4 input features, got shape [2, 3]");
  }
}

TEST_CASE("The user's own kind of Error leaves a model as it was thrown") {
  struct OwnError : Error {
    using Error::Error;
  };
  nn::Sequential model{Lambda{[](const Tensor&) -> Tensor { throw OwnError("own", "cause"); }}};
  CHECK_THROWS_AS(model(zeros({1})), OwnError);
}

TEST_CASE("A destroyed model's memory comes back") {
  flush();
  const std::int64_t bytes_before = execution_stats().tensor_bytes;
  std::optional<nn::Sequential> model{std::in_place, nn::Dense{256, 512}, nn::ReLU{}, nn::Dense{512, 10}};
  std::optional<nn::Adam> adam{std::in_place, model->parameters()};
  (*model)(randn({64, 256})).sum().backward();
  adam->step();
  REQUIRE(execution_stats().tensor_bytes > bytes_before);
  const std::int64_t arena_in_use = execution_stats().arena_bytes;
  REQUIRE(arena_in_use > 0);

  SECTION("but not for a move, a copy of a layer, or a layer without parameters") {
    nn::Sequential moved = std::move(*model);
    model.reset();
    {
      const nn::Sequential passing{moved.at<nn::Dense>(0), nn::ReLU{}};
    }
    CHECK(execution_stats().arena_bytes == arena_in_use);
  }
  SECTION("whichever of the model and its optimizer goes last") {
    if (GENERATE(true, false)) adam.reset();
    model.reset();
    adam.reset();
    CHECK(execution_stats().tensor_bytes == bytes_before);
    CHECK(execution_stats().arena_bytes == 0);
  }
}

}  // namespace
}  // namespace hayate::test
