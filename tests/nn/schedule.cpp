#include <cmath>
#include <cstddef>
#include <cstdint>
#include <hayate/hayate.hpp>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"

namespace hayate::test {
namespace {

// It only keeps what a schedule sets.
struct Settings : nn::Optimizer {
  Settings() : Optimizer("settings", {nn::Parameter(zeros({1}))}, 0.2) {}

  void set_momentum(double value) override { momentum = value; }
  void update(Tensor& /*parameter*/, std::size_t /*index*/) override {}

  double momentum = 0.9;
};

// The cases of ../oracle/make_schedule_fixture.py.
template <class Schedule, class... Arguments>
void check_as_in_pytorch(const std::string& name, const Arguments&... arguments) {
  INFO(name);
  const References expected = read_fixture("schedules").at(name);
  Settings settings;
  Schedule schedule{settings, arguments...};
  for (std::size_t step = 0; step < expected.at("lr").values.size(); ++step, schedule.step()) {
    CAPTURE(step);
    CHECK_THAT(settings.lr(),
               WithinRel(expected.at("lr").values[step], 1e-11) || WithinAbs(expected.at("lr").values[step], 1e-16));
    CHECK_THAT(settings.momentum, WithinRel(expected.at("momentum").values[step], 1e-11));
  }
  CHECK(schedule.steps() == 20);
}

TEST_CASE("Each schedule gives PyTorch's rates and momenta") {
  check_as_in_pytorch<nn::LambdaLR>("lambda", [](std::int64_t steps) { return 1 / (1 + static_cast<double>(steps)); });
  check_as_in_pytorch<nn::StepLR>("step", 7);
  check_as_in_pytorch<nn::ExponentialLR>("exponential", 0.9);
  check_as_in_pytorch<nn::CosineAnnealingLR>("cosine", 12, 0.01);
  check_as_in_pytorch<nn::LinearLR>("linear");
  check_as_in_pytorch<nn::LinearLR>("linear down", nn::LinearOptions{1, 0.1, 15});
  check_as_in_pytorch<nn::OneCycleLR>("one cycle", 0.4, 20);
  check_as_in_pytorch<nn::OneCycleLR>("one cycle of lines", 0.4, 20,
                                      nn::OneCycleOptions{.pct_start = 0.42,
                                                          .anneal_strategy = nn::Anneal::linear,
                                                          .base_momentum = 0.5,
                                                          .max_momentum = 0.8,
                                                          .div_factor = 10,
                                                          .final_div_factor = 5});
  check_as_in_pytorch<nn::OneCycleLR>("one cycle down only", 0.4, 20,
                                      nn::OneCycleOptions{.pct_start = 0, .cycle_momentum = false});
}

TEST_CASE("A warm-up is PyTorch's SequentialLR of a LinearLR and the schedule") {
  check_as_in_pytorch<nn::StepLR>("step after warm-up", 5, 0.5, nn::WarmUp{3});
  check_as_in_pytorch<nn::ExponentialLR>("exponential after warm-up", 0.9, nn::WarmUp{1, 0.5});
  check_as_in_pytorch<nn::CosineAnnealingLR>("cosine after warm-up", 15, 0.0, nn::WarmUp{4, 0.1});
}

TEST_CASE("One cycle of any length has usable rates, and stays at its last") {
  const std::int64_t total = GENERATE(1, 2, 3, 4, 10);
  const double pct_start = GENERATE(0.0, 0.25, 0.5, 1.0);
  CAPTURE(total, pct_start);
  Settings settings;
  nn::OneCycleLR cycle{settings, 0.4, total, {.pct_start = pct_start}};
  double last = 0;
  for (; cycle.steps() < total; cycle.step()) {
    last = settings.lr();
    CHECK((last > 0 && last <= 0.4));
  }
  cycle.step();
  CHECK(settings.lr() == last);
}

TEST_CASE("set_momentum sets SGD's momentum and Adam's beta1") {
  const auto moved = [](auto make) {
    const nn::Parameter weight{ones({2})};
    auto optimizer = make(std::vector<Tensor>{weight});
    for (const double scale : {1.0, -3.0}) {
      (weight * scale).sum().backward();
      optimizer.step();
    }
    return weight.to_vector<float>();
  };
  const auto halved = [](auto optimizer) {
    optimizer.set_momentum(0.5);
    return optimizer;
  };
  CHECK(moved([&](const auto& all) { return halved(nn::SGD{all}); }) ==
        moved([](const auto& all) { return nn::SGD{all, {.momentum = 0.5}}; }));
  CHECK(moved([&](const auto& all) { return halved(nn::Adam{all}); }) ==
        moved([](const auto& all) { return nn::Adam{all, {.beta1 = 0.5}}; }));
}

TEST_CASE("Schedules refuse what cannot work, and leave the rate alone") {
  Settings settings;
  CHECK_ERROR((nn::StepLR{settings, 0}), "step_size", "got 0");
  CHECK_ERROR((nn::ExponentialLR{settings, NAN}), "gamma", "nan");
  CHECK_ERROR((nn::ExponentialLR{settings, 0.5, {.steps = -1}}), "warm-up", "-1");
  CHECK_ERROR((nn::CosineAnnealingLR{settings, 0}), "t_max");
  CHECK_ERROR((nn::LinearLR{settings, {.total_iters = 0}}), "total_iters");
  CHECK_ERROR((nn::OneCycleLR{settings, 0.1, 0}), "total_steps");
  CHECK_ERROR((nn::OneCycleLR{settings, 0.1, 10, {.pct_start = 2}}), "pct_start");
  CHECK_ERROR((nn::LambdaLR{settings, [](std::int64_t) { return -1.0; }}), "-0.2");
  CHECK_ERROR((nn::LambdaLR{settings, nullptr}), "schedule", "function");
  CHECK(settings.lr() == 0.2);
}

TEST_CASE("A cycle that reaches an unusable momentum is refused at the start") {
  nn::Adam adam{{nn::Parameter(zeros({1}))}, {.lr = 0.2}};
  CHECK_ERROR((nn::OneCycleLR{adam, 0.1, 10, {.base_momentum = -1}}), "momentum", "-1");
  CHECK_ERROR((nn::OneCycleLR{adam, 0.1, 10, {.max_momentum = 1.5}}), "1.5");
  CHECK(adam.lr() == 0.2);
}

}  // namespace
}  // namespace hayate::test
