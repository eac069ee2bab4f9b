// The references are the definitions, in elementary ops in float64 on the CPU.
#include <cmath>
#include <cstdint>
#include <vector>

#include "hayate/hayate.hpp"
#include "images/subject.hpp"
#include "ops/table/input.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

constexpr double tolerance = 1e-5;

Tensor exact_leaf(const Tensor& value) { return value.detach().to(float64).set_requires_grad(); }

Tensor by_channel(const Tensor& vector) { return vector.reshape({-1, 1, 1}); }

/// A row for each channel.
Tensor channels_of(const Tensor& x) { return x.transpose(0, 1).flatten(1); }

Tensor defined_lrn(const Tensor& x, std::int64_t size, const LocalResponseOptions& options) {
  const Tensor offset = arange(x.size(1)).unsqueeze(1) - arange(x.size(1));
  const Tensor band = logical_and(offset >= -(size / 2), offset <= (size - 1) / 2).to(float64);
  const Tensor sums = matmul(x.square().permute({0, 2, 3, 1}), band).permute({0, 3, 1, 2});
  return x * ((sums * (options.alpha / static_cast<double>(size)) + options.k).log() * -options.beta).exp();
}

std::vector<std::vector<double>> values_of(nn::Module& model) {
  std::vector<std::vector<double>> values;
  for (const nn::NamedTensor& each : nn::state_dict(model)) values.push_back(each.tensor.to_vector<double>());
  return values;
}

}  // namespace

TEST_CASE("batch norm, its gradients and its running statistics equal the definition", "[images]") {
  for_each_image_trial(48, [](Trial& trial) {
    Shape shape = pick_images(trial, by_pace(100'000, 30'000, 3'000));
    if (shape.numel() < 4 * shape[1]) shape.set(0, 5);
    const bool training = trial.chance(0.7);
    const DType dtype = trial.chance(0.2) ? float64 : float32;
    const std::vector values{trial.values(shape) + 0.5, trial.values({shape[1]}), trial.values({shape[1]})};
    const Tensor start = trial.values({shape[1]}).abs().to(float64) + 0.5;
    const Tensor gradient = trial.values(shape) + 0.25;
    CAPTURE(shape, training, dtype);

    const std::vector in{leaf_there(values[0], dtype), leaf_there(values[1], dtype), leaf_there(values[2], dtype)};
    RunningStats stats{there(start, dtype), there(start, dtype), there(zeros({}), int64)};
    // A pool of one pixel changes nothing but the layout.
    const bool is_channels_last = trial.chance(0.5);
    CAPTURE(is_channels_last);
    const Tensor x = is_channels_last ? max_pool2d(in[0], 1) : in[0];
    const Tensor y = batch_norm(x, stats, in[1], in[2], {.training = training, .eps = 1e-3});
    y.backward(there(gradient, dtype));

    const std::vector exact{exact_leaf(values[0]), exact_leaf(values[1]), exact_leaf(values[2])};
    const Tensor rows = channels_of(exact[0]);
    const Tensor mean = training ? rows.mean(1) : start;
    const Tensor variance = training ? rows.var(1, {.correction = 0}) : start;
    const Tensor expected =
        (exact[0] - by_channel(mean)) * by_channel(exact[1] / (variance + 1e-3).sqrt()) + by_channel(exact[2]);
    expected.backward(gradient.to(float64));

    CHECK(relative_error(y, expected) <= tolerance);
    for (int i = 0; i < 3; ++i) CHECK(relative_error(in[i].grad(), exact[i].grad()) <= tolerance);
    CHECK(relative_error(stats.mean, training ? start * 0.9 + mean * 0.1 : start) <= 1e-6);
    CHECK(relative_error(stats.var, training ? start * 0.9 + rows.var(1) * 0.1 : start) <= 1e-6);
    CHECK(stats.batches.item<int>() == (training ? 1 : 0));
  });
}

TEST_CASE("local response norm and its gradient equal the definition", "[images]") {
  for_each_image_trial(36, [](Trial& trial) {
    const Shape shape = pick_images(trial, by_pace(50'000, 20'000, 2'000));
    const std::int64_t size = trial.pick({1, 2, 4, 5, 9, 9, 33, 300});
    const LocalResponseOptions options{trial.pick({1e-3, 2.0}), trial.pick({0.75, 0.75, 0.5, 1.3}),
                                       trial.pick({1.0, 2.0})};
    const Tensor values = trial.values(shape, trial.pick({0.5, 1.0})) * 3;
    const Tensor gradient = trial.values(shape);
    CAPTURE(shape, size, options.alpha, options.beta, options.k);

    const Tensor x = leaf_there(values, trial.chance(0.2) ? float64 : float32);
    const Tensor y = local_response_norm(x, size, options);
    y.backward(there(gradient, x.dtype()));
    const Tensor exact = exact_leaf(values);
    const Tensor expected = defined_lrn(exact, size, options);
    expected.backward(gradient.to(float64));
    CHECK(relative_error(y, expected) <= tolerance);
    CHECK(relative_error(x.grad(), exact.grad()) <= tolerance);
  });
}

TEST_CASE("batch statistics over very many values around a large mean lose nothing", "[images]") {
  const std::int64_t many = by_pace(1 << 20, 1 << 17, 1 << 13);
  const Shape shape = GENERATE_COPY(Shape{many, 2}, Shape{1, 2, many}, Shape{many / 1024, 3, 16, 32});
  CAPTURE(shape);
  manual_seed(1);
  Tensor values = randn(shape) + 10'000;
  // A sum that is taken about the first value must survive that being far from the rest.
  if (GENERATE(false, true)) values = where(arange(shape.numel()).reshape(shape) == 0, 0, values);
  RunningStats stats{there(zeros({shape[1]})), there(ones({shape[1]})), {}};
  const Tensor y = batch_norm(there(values), stats, {}, {}, {.training = true, .momentum = 1, .eps = 0});

  const Tensor rows = channels_of(values.to(float64));
  CHECK(relative_error(stats.mean, rows.mean(1)) <= 1e-7);
  CHECK(relative_error(stats.var.to(Device{}) / rows.var(1), ones({shape[1]})) <= tolerance);
  CHECK(relative_error(channels_of(y.to(Device{}).to(float64)).var(1, {.correction = 0}), ones({shape[1]})) <=
        tolerance);
}

TEST_CASE("a last batch of one sample is refused before batch norm's state changes", "[images]") {
  const auto state_after = [](const nn::FitOptions& options, bool is_refused) {
    manual_seed(1);
    const auto data = datasets::from_tensors(randn({33, 4}), randint(0, 3, {33}));
    nn::Sequential model{nn::Dense{4, 3}, nn::BatchNorm1d{3}};
    model.to(subject().device);
    nn::SGD sgd{model.parameters(), {.lr = 0.1}};
    const std::string error = error_of([&] { nn::fit(model, data, sgd, nn::cross_entropy, options); });
    CHECK(Mentions({"batch_norm", "layer \"1\"", "[1, 3]", "last batch"}).match(error) == is_refused);
    CHECK(model.at<nn::BatchNorm1d>(1).stats.batches.item<int>() == 1);
    return values_of(model);
  };
  constexpr auto silent = nn::Verbosity::silent;
  CHECK(state_after({.batch_size = 32, .verbosity = silent}, true) ==
        state_after({.batch_size = 32, .drop_last = true, .verbosity = silent}, false));
}

TEST_CASE("bad data in fit freezes running statistics, their count and the moving average", "[images]") {
  const bool is_label = GENERATE(true, false);
  const auto state_after = [&](std::int64_t steps) {
    manual_seed(1);
    const Tensor is_bad = arange(20) == 9;
    const Tensor images = where(is_bad.reshape({20, 1, 1, 1}), is_label ? 0 : nan, randn({20, 2, 4, 4}));
    const auto data = datasets::from_tensors(images, where(is_bad, is_label ? 3 : 0, randint(0, 3, {20})));
    nn::Sequential model{nn::Conv2d{2, 4, 3}, nn::BatchNorm2d{4}, nn::ReLU{},
                         nn::Flatten{},       nn::Dense{16, 3},   nn::BatchNorm1d{3}};
    model.to(subject().device);
    nn::SGD sgd{model.parameters(), {.lr = 0.1, .momentum = 0.9}};
    nn::MovingAverage average{model.parameters(), {.decay = 0.5}};
    const nn::FitOptions options{
        .steps = steps, .batch_size = 4, .shuffle = false, .average = &average, .verbosity = nn::Verbosity::silent};
    const std::string error = error_of([&] { nn::fit(model, data, sgd, nn::cross_entropy, options); });
    CHECK(Mentions({is_label ? "label 3" : "not finite", "step 3"}).match(error) == (steps > 2));
    CHECK(model.at<nn::BatchNorm2d>(1).stats.batches.item<int>() == 2);
    const auto trained = values_of(model);
    average.swap();
    return std::vector{trained, values_of(model)};
  };
  CHECK(state_after(5) == state_after(2));
}

}  // namespace hayate::test
