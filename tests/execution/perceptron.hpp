// A small training job for the tests of execution.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "hayate/hayate.hpp"

namespace hayate::test {

/// Wide enough that its products skip zeros and divide between threads. Each one starts alike.
struct Perceptron {
  static constexpr std::int64_t features = 200;
  static constexpr std::int64_t classes = 10;

  explicit Perceptron(std::int64_t width = 128, std::int64_t batch = 32)
      : model(seeded_model(width)), inputs(relu(randn({batch, features}))), labels(randint(0, classes, {batch})) {
    flush();
  }

  void move_to(Device device) {
    model.to(device);
    inputs.move_to(device);
    labels.move_to(device);
  }
  Tensor loss() { return nn::cross_entropy(model(inputs), labels); }
  void step() {
    loss().backward();
    adam.step();
  }
  std::vector<float> weights() {
    std::vector<float> all;
    for (const Tensor& parameter : model.parameters()) {
      const std::vector<float> values = parameter.to_vector<float>();
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }

  nn::Sequential model;
  nn::Adam adam{model.parameters()};
  Tensor inputs;
  Tensor labels;

 private:
  static nn::Sequential seeded_model(std::int64_t width) {
    manual_seed(1);
    return nn::Sequential{nn::Dense{features, width}, nn::ReLU{}, nn::Dropout{0.2}, nn::Dense{width, classes}};
  }
};

/// The names of the kernels that `action` and a flush run.
template <class Action>
std::vector<std::string> kernels_of(const Action& action) {
  flush();
  const Profiler profiler;
  action();
  flush();
  std::vector<std::string> names;
  for (const PlanProfile& plan : profiler.plans()) {
    for (const KernelProfile& kernel : plan.kernels) names.push_back(kernel.name);
  }
  return names;
}

inline std::int64_t count_starting(const std::vector<std::string>& names, const std::string& start) {
  return std::ranges::count_if(names, [&](const std::string& name) { return name.starts_with(start); });
}

}  // namespace hayate::test
