#include <cmath>
#include <hayate/hayate.hpp>
#include <iostream>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

constexpr nn::Verbosity silent = nn::Verbosity::silent;

// Points, each labelled with its largest coordinate.
datasets::Dataset points(std::int64_t count, std::uint64_t seed) {
  manual_seed(seed);
  const Tensor x = randn({count, 3});
  return datasets::from_tensors(x, x.argmax(1));
}

Tensor squared_error(const Tensor& outputs, const Tensor& targets) { return (outputs - targets).square().mean(); }

// Every Training starts from the same data, weights and random state.
struct Training {
  nn::History fit(const nn::FitOptions& options, const nn::LossFunction& loss = nn::cross_entropy) {
    return nn::fit(model, data, adam, loss, options);
  }
  [[nodiscard]] double distance_to(const Training& other) const {
    double distance = 0;
    for (std::size_t i = 0; i < adam.parameters().size(); ++i) {
      distance += relative_error(adam.parameters()[i], other.adam.parameters()[i]);
    }
    return distance;
  }

  datasets::Dataset data = points(100, 1);
  nn::Sequential model{nn::Dense{3, 16}, nn::ReLU{}, nn::Dropout{0.1}, nn::Dense{16, 3}};
  nn::Adam adam{model.parameters(), {.lr = 0.02}};
};

// Takes std::cout's place, with a German locale there and as the default.
class GermanConsole {
 public:
  GermanConsole() : buffer_(std::cout.rdbuf(text_.rdbuf())) {
    std::locale::global(std::locale(std::locale::classic(), new Punctuation));
    std::cout.imbue(std::locale());
  }
  ~GermanConsole() {
    std::cout.imbue(std::locale::classic());
    std::locale::global(std::locale::classic());
    std::cout.rdbuf(buffer_);
  }
  GermanConsole(const GermanConsole&) = delete;
  GermanConsole& operator=(const GermanConsole&) = delete;

  [[nodiscard]] std::string text() const { return text_.str(); }

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::ostringstream text_;
  std::streambuf* buffer_;
};

TEST_CASE("fit() learns, and its history says so") {
  Training training;
  const datasets::Dataset unseen = points(200, 2);
  std::vector<std::int64_t> called_at;
  const nn::History history = training.fit({
      .epochs = 20,
      .validation = unseen,
      .on_epoch_end = [&](const nn::EpochResult& result) { called_at.push_back(result.epoch); },
      .verbosity = silent,
  });

  REQUIRE(history.epochs.size() == 20);
  CHECK(called_at == (arange(20) + 1).to_vector<std::int64_t>());
  CHECK(history.steps == 80);
  double seconds = 0;
  for (const nn::EpochResult& epoch : history.epochs) seconds += epoch.train_seconds;
  CHECK(history.train_seconds == seconds);

  const nn::EpochResult& last = history.epochs.back();
  CHECK(last.train.loss < history.epochs.front().train.loss / 2);
  CHECK(last.validation.value().accuracy > 0.85);
  CHECK(last.validation.value().loss == nn::evaluate(training.model, unseen, nn::cross_entropy).loss);
}

TEST_CASE("fit() does what a hand-written loop does") {
  const bool shuffle = GENERATE(true, false);
  Training fitted;
  const nn::History history = fitted.fit({.epochs = 2, .shuffle = shuffle, .verbosity = silent});

  Training looped;
  datasets::Loader loader{looped.data, {.batch_size = 32, .shuffle = shuffle}};
  for (const nn::EpochResult& epoch : history.epochs) {
    double loss_sum = 0;
    double correct = 0;
    for (const auto [x, y] : loader) {
      const Tensor logits = looped.model(x);
      const Tensor loss = nn::cross_entropy(logits, y);
      loss.backward();
      looped.adam.step();
      loss_sum += loss.item<double>() * static_cast<double>(y.numel());
      correct += (logits.argmax(1) == y).sum().item<double>();
    }
    CHECK_THAT(epoch.train.loss, WithinRel(loss_sum / 100, 1e-5));
    CHECK(epoch.train.accuracy == correct / 100);
  }
  CHECK(fitted.distance_to(looped) < 1e-4);
}

TEST_CASE("fit() steps a schedule, and validates with a moving average, as a hand-written loop does") {
  Training fitted;
  nn::ExponentialLR schedule{fitted.adam, 0.9};
  nn::MovingAverage average{fitted.model.parameters(), {.decay = 0.8}};
  const nn::History history = fitted.fit(
      {.epochs = 2, .scheduler = &schedule, .average = &average, .validation = fitted.data, .verbosity = silent});

  Training looped;
  nn::MovingAverage own_average{looped.model.parameters(), {.decay = 0.8}};
  datasets::Loader loader{looped.data, {.batch_size = 32, .shuffle = true}};
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const auto [x, y] : loader) {
      nn::cross_entropy(looped.model(x), y).backward();
      looped.adam.step();
      own_average.update();
      looped.adam.set_lr(looped.adam.lr() * 0.9);
    }
  }
  CHECK(schedule.steps() == 8);
  CHECK(fitted.distance_to(looped) < 1e-4);
  own_average.swap();
  CHECK_THAT(history.epochs.back().validation.value().loss,
             WithinRel(nn::evaluate(looped.model, looped.data, nn::cross_entropy).loss, 1e-5));
}

TEST_CASE("A validation that throws leaves the trained weights in the model, not the averages") {
  Training plain;
  plain.fit({.verbosity = silent});
  Training training;
  nn::MovingAverage average{training.model.parameters()};
  const auto mislabelled = datasets::from_tensors(zeros({2, 3}), full({2}, 3));
  CHECK_ERROR(training.fit({.average = &average, .validation = mislabelled, .verbosity = silent}), "label 3");
  CHECK(training.distance_to(plain) < 1e-5);
}

TEST_CASE("on_step_end gets each step's number, samples and loss, and drop_last leaves out a short batch") {
  const bool drop_last = GENERATE(false, true);
  std::vector<nn::StepResult> steps;
  Training training;
  const nn::History history = training.fit({.epochs = 2,
                                            .drop_last = drop_last,
                                            .on_step_end = [&](const nn::StepResult& step) { steps.push_back(step); },
                                            .verbosity = silent});
  REQUIRE(steps.size() == (drop_last ? 6 : 8));
  CHECK(steps.back().step == history.steps);
  CHECK(steps.back().samples == (drop_last ? 32 : 4));
  double sum = 0;
  for (std::size_t i = 0; i < steps.size() / 2; ++i) sum += (steps[i].loss * steps[i].samples).item<double>();
  CHECK_THAT(history.epochs.front().train.loss, WithinRel(sum / (drop_last ? 96 : 100), 1e-6));
  CHECK_ERROR(training.fit({.batch_size = 101, .drop_last = true}), "drop_last", "101", "100 samples");
}

TEST_CASE("A step limit overrides epochs, and may end inside one") {
  Training training;
  const nn::History history = training.fit({.epochs = 1, .steps = 9, .verbosity = silent});
  REQUIRE(history.epochs.size() == 3);
  CHECK(history.epochs[1].steps == 4);
  CHECK(history.epochs[2].steps == 1);
  CHECK(history.steps == 9);
  CHECK(training.adam.steps() == 9);
}

TEST_CASE("A step of fit() runs one plan, and later epochs make no new ones") {
  Training training;
  std::vector<ExecutionStats> stats;
  training.fit({
      .epochs = 3,
      .batch_size = 1,
      .on_epoch_end = [&](const nn::EpochResult&) { stats.push_back(execution_stats()); },
      .verbosity = silent,
  });
  CHECK(stats[2].plan_misses == stats[1].plan_misses);
  CHECK(stats[2].plan_hits - stats[1].plan_hits <= 100 + 2);  // An epoch's start and end may each take one.
}

TEST_CASE("fit() ignores gradients left from before") {
  Training clean;
  clean.fit({.verbosity = silent});
  Training stale;
  (stale.model.parameters()[0] * 100).sum().backward();
  stale.fit({.verbosity = silent});
  CHECK(stale.distance_to(clean) == 0);
}

TEST_CASE("Five samples, the last misclassified, score 0.8 at every batch size") {
  const Tensor logits = tensor<float>({2, 0, 0, 1, 3, 0, 0, 2, 4, 0}, {5, 2});
  const Tensor labels = tensor<std::int64_t>({0, 1, 0, 1, 1});
  const datasets::Dataset data = datasets::from_tensors(logits, labels);
  const auto loss = nn::cross_entropy(logits, labels).item<double>();
  nn::Dense identity{2, 2, {.bias = false}};
  identity.weight = nn::Parameter{tensor<float>({1, 0, 0, 1}, {2, 2})};
  nn::SGD standstill{identity.parameters(), {.lr = 0}};

  const std::int64_t batch_size = GENERATE(range(1, 7));
  for (const nn::Metrics& metrics : {
           nn::evaluate(identity, data, nn::cross_entropy, {.batch_size = batch_size}),
           nn::fit(identity, data, standstill, nn::cross_entropy, {.batch_size = batch_size, .verbosity = silent})
               .epochs[0]
               .train,
       }) {
    CHECK(metrics.accuracy == 0.8);
    CHECK_THAT(metrics.loss, WithinRel(loss, 1e-6));
  }
}

TEST_CASE("There is an accuracy only where the targets are class numbers") {
  nn::Sequential identity;
  const Tensor x = randn({6, 3, 2});
  CHECK(nn::evaluate(identity, datasets::from_tensors(x, x.argmax(1)), nn::cross_entropy).accuracy == 1);
  CHECK(std::isnan(nn::evaluate(identity, datasets::from_tensors(x, x.softmax(1)), nn::cross_entropy).accuracy));
  CHECK(std::isnan(nn::evaluate(identity, datasets::from_tensors(x, x.to(int64)), squared_error).accuracy));

  const nn::Metrics regression = nn::evaluate(identity, datasets::from_tensors(x, x + 2), squared_error);
  CHECK(std::isnan(regression.accuracy));
  CHECK_THAT(regression.loss, WithinRel(4, 1e-6));
}

TEST_CASE("fit() and evaluate() set the mode, then give each module its own back") {
  Training training;
  training.model.eval();
  training.model[1].train();
  const auto expecting = [&](bool is_training) {
    return [&training, is_training](const Tensor& outputs, const Tensor& targets) {
      CHECK(training.model[1].is_training() == is_training);
      CHECK(training.model[2].is_training() == is_training);
      CHECK(outputs.requires_grad() == is_training);
      return nn::cross_entropy(outputs, targets);
    };
  };

  SECTION("fit") { training.fit({.verbosity = silent}, expecting(true)); }
  SECTION("evaluate") { (void)nn::evaluate(training.model, training.data, expecting(false)); }
  SECTION("after an error") { CHECK_THROWS_AS(training.fit({.verbosity = silent}, squared_error), Error); }
  CHECK_FALSE(training.model.is_training());
  CHECK(training.model[1].is_training());
  CHECK_FALSE(training.model[2].is_training());
}

TEST_CASE("A callback that leaves the model in evaluation mode does not turn dropout off") {
  Training plain;
  plain.fit({.epochs = 2, .verbosity = silent});
  Training watched;
  const auto look = [&](const nn::EpochResult& /*result*/) { watched.model.eval(); };
  watched.fit({.epochs = 2, .on_epoch_end = look, .verbosity = silent});
  CHECK(watched.distance_to(plain) == 0);
}

TEST_CASE("fit() refuses an optimizer that the loss does not reach") {
  Training training;
  nn::Dense other{3, 3};
  CHECK_ERROR(nn::fit(other, training.data, training.adam, nn::cross_entropy, {.verbosity = silent}), "fit",
              "optimizer", "parameters()");

  // A parameter need not be the model's.
  const nn::Parameter temperature{ones({})};
  nn::SGD sgd{{temperature}};
  const auto loss = [&](const Tensor& logits, const Tensor& y) { return nn::cross_entropy(logits / temperature, y); };
  CHECK_NOTHROW(nn::fit(other, training.data, sgd, loss, {.verbosity = silent}));
}

TEST_CASE("A loss that is not finite names its step and freezes the weights") {
  const double poison = GENERATE(NAN, INFINITY);
  const auto poisoned_at_step_3 = [poison, step = 0](const Tensor& outputs, const Tensor& targets) mutable {
    return nn::cross_entropy(outputs, targets) * (++step == 3 ? poison : 1);
  };
  Training stopped;
  stopped.fit({.steps = 2, .batch_size = 10, .verbosity = silent}, poisoned_at_step_3);

  Training failed;
  CHECK_ERROR(failed.fit({.batch_size = 10, .verbosity = silent}, poisoned_at_step_3), "step 3", "finite");
  CHECK(failed.distance_to(stopped) == 0);
}

TEST_CASE("fit() writes a plain line for each epoch, whatever the locale") {
  nn::Dense zero{1, 1, {.bias = false}};
  nn::init::zeros(zero.weight);
  nn::SGD standstill{zero.parameters(), {.lr = 0}};
  const datasets::Dataset data = datasets::from_tensors(ones({1, 1}), full({1, 1}, 64.0));
  const auto output_of = [&](const nn::FitOptions& options) {
    const GermanConsole console;
    nn::fit(zero, data, standstill, squared_error, options);
    return console.text();
  };

  CHECK_THAT(output_of({.epochs = 2, .validation = data, .verbosity = nn::Verbosity::epochs}),
             Matches(R"((epoch [12]/2  loss 4096\.0000  val loss 4096\.0000  \d+\.\d\d s\n){2})"));
  CHECK(output_of({.verbosity = silent}).empty());
}

TEST_CASE("fit() and evaluate() refuse what cannot work, before any step") {
  Training training;
  const datasets::Dataset empty = training.data.take(0);
  const auto unreduced = [](const Tensor& outputs, const Tensor& targets) {
    return nn::cross_entropy(outputs, targets, {.reduction = nn::Reduction::none});
  };
  CHECK_ERROR(training.fit({.epochs = 0}), "fit", "epochs", "0");
  CHECK_ERROR(training.fit({.steps = -1}), "fit", "steps", "-1");
  CHECK_ERROR(training.fit({.batch_size = 0}), "fit", "batch_size");
  CHECK_ERROR(training.fit({.validation = empty}), "fit", "validation samples");
  CHECK_ERROR(training.fit({}, unreduced), "fit", "[32]", "mean");
  CHECK_ERROR(nn::fit(training.model, empty, training.adam, nn::cross_entropy), "fit", "samples");
  CHECK_ERROR(nn::evaluate(training.model, empty, nn::cross_entropy), "evaluate", "samples");
  CHECK_ERROR(nn::evaluate(training.model, training.data, nn::cross_entropy, {.batch_size = 0}), "batch_size");
  CHECK(training.adam.steps() == 0);
}

}  // namespace
}  // namespace hayate::test
