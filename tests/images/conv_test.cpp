// Each pass of a convolution chooses its algorithm and its division between threads by shape, so these trials vary
// both.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "images/plain.hpp"
#include "images/pooling.hpp"
#include "images/subject.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

constexpr double tolerance = 1e-5;

/// The result and the three gradients.
struct Passes {
  Tensor result;
  plain::ConvGradients of;
};

struct Convolution {
  /// Of a kind that `algorithm` usually applies to.
  Convolution(Trial& trial, const std::string& algorithm) {
    const bool is_square = trial.chance(algorithm == "winograd" ? 0.9 : 0.35);
    const bool has_groups = !is_square && trial.chance(algorithm == "library" ? 0.5 : 0.1);
    while (!try_shapes(trial, is_square, has_groups)) options = {};
    x = trial.values(images, trial.pick({0.3, 1.0, 1.0}));
    weight = trial.values(filters);
    if (trial.chance(0.7)) bias = trial.values({filters[0]});
  }

  bool try_shapes(Trial& trial, bool is_square, bool has_groups) {
    const auto sizes = [&](std::int64_t low, std::int64_t high) {
      return Size2d{trial.integer(low, high), trial.integer(low, high)};
    };
    images = pick_images(trial, by_pace(200'000, 50'000, 2'000));
    const Size2d kernel = is_square ? trial.pick({3, 5}) : sizes(1, trial.pick({1, 3, 3, 7}));
    options.padding = trial.chance(0.5) ? Size2d{kernel.height / 2, kernel.width / 2} : sizes(0, trial.pick({0, 2, 6}));
    if (!is_square && trial.chance(0.6)) options.stride = sizes(1, trial.pick({2, 4, 10}));
    if (!is_square && trial.chance(0.3)) options.dilation = sizes(1, 3);
    if (has_groups) options.groups = trial.pick<std::int64_t>({2, 3, 4, images[1]});
    const std::int64_t outputs = has_groups ? options.groups * trial.pick({1, 1, 2, 5, 16}) : pick_channels(trial);
    filters = {outputs, images[1] / options.groups, kernel.height, kernel.width};

    const auto side = [&](int dim, std::int64_t Size2d::* axis) {
      const std::int64_t room = images[dim] + 2 * options.padding.*axis - options.dilation.*axis * (kernel.*axis - 1);
      return room < 1 ? 0 : (room - 1) / options.stride.*axis + 1;
    };
    results = {images[0], outputs, side(2, &Size2d::height), side(3, &Size2d::width)};
    const std::int64_t products = results.numel() * filters.product(1, 4);
    return images[1] % options.groups == 0 && products > 0 && products <= by_pace(8'000'000, 2'000'000, 150'000) &&
           results.numel() + filters.numel() <= by_pace(400'000, 100'000, 8'000);
  }

  /// On the device, in one flush. `after` takes the convolution's result to what `gradient` is of.
  template <class After>
  [[nodiscard]] Passes run(const Tensor& gradient, const After& after, DType dtype = float32) const {
    const Tensor input = leaf_there(x, dtype);
    const Tensor w = leaf_there(weight, dtype);
    const Tensor b = bias.defined() ? leaf_there(bias, dtype) : Tensor{};
    const Tensor g = there(gradient, dtype);
    flush();
    const Tensor result = after(conv2d(input, w, b, options));
    result.backward(g);
    flush();
    return {result, {input.grad(), w.grad(), b.defined() ? b.grad() : Tensor{}}};
  }

  [[nodiscard]] Passes by_definition(const Tensor& gradient) const {
    return {plain::conv(x, weight, bias, options), plain::conv_gradients(x, weight, gradient, options)};
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    out << images << " by " << filters << ", stride " << options.stride << ", padding " << options.padding
        << ", dilation " << options.dilation << ", groups " << options.groups;
    return out.str();
  }

  Shape images, filters, results;
  ConvOptions options;
  Tensor x, weight, bias;
};

Tensor as_it_is(const Tensor& x) { return x; }

void check_passes(const Passes& actual, const Passes& expected, double allowed = tolerance) {
  CHECK(relative_error(actual.result, expected.result) <= allowed);
  CHECK(relative_error(actual.of.input, expected.of.input) <= allowed);
  CHECK(relative_error(actual.of.weight, expected.of.weight) <= allowed);
  if (actual.of.bias.defined()) CHECK(relative_error(actual.of.bias, expected.of.bias) <= allowed);
}

/// A kernel may multiply by the zeros of padding, as PyTorch's do for some shapes, and zero times infinity is NaN.
/// This takes such NaNs as right, in the one `channel` along `dim` where they can arise.
void allow_nans_of_padding(const Tensor& actual, Tensor& expected, int dim, std::int64_t channel) {
  Shape along{1, 1, 1, 1};
  along.set(dim, expected.size(dim));
  const Tensor found = actual.detach().to(Device{}).to(float64);
  expected = where(logical_and(isnan(found), arange(along[dim]).reshape(along) == channel), found, expected);
}

std::int64_t pick_element(Trial& trial, const Shape& shape) {
  return trial.pick<std::int64_t>({0, shape.numel() - 1, trial.integer(0, shape.numel() - 1)});
}

/// Checks that a forced algorithm has run, where the device has it.
void check_ran(const std::string& algorithm, const std::string& kernels) {
  if (algorithm == "winograd") CHECK_THAT(kernels, Mentions({"by Winograd"}));
  if (algorithm == "direct" || algorithm == "library") CHECK_THAT(kernels, !Mentions({"by Winograd"}));
  if (algorithm == "library") CHECK_THAT(kernels, Mentions({subject().device.is_cpu() ? "by oneDNN" : "cuDNN"}));
  if (algorithm == "direct" && subject().device.is_cpu()) CHECK_THAT(kernels, Mentions({"by patches"}));
}

/// A max-pool after a convolution, with or without an activation between.
struct Pooled {
  Pooled(Trial& trial, const Convolution& conv)
      : pool(Pooling::pick(trial, conv.results, true)), activation(trial.integer(0, 2)) {
    const Tensor y = plain::conv(conv.x, conv.weight, conv.bias, conv.options);
    greatest = plain::max_pool(y, pool.windows);
    // Rounding decides the closest contests, so those windows get no gradient.
    const Tensor is_close =
        logical_or(plain::max_pool_lead(y, pool.windows) < 1e-3, minimum(greatest.abs(), (greatest - 6).abs()) < 1e-3);
    is_clear = logical_not(is_close);
    gradient = where(is_close, 0, trial.values(greatest.shape()));
  }

  [[nodiscard]] Tensor activated(const Tensor& y) const {
    return activation == 0 ? y : activation == 1 ? relu(y) : relu6(y);
  }
  Tensor operator()(const Tensor& y) const { return pool.maximum(activated(y)); }

  [[nodiscard]] Passes by_definition(const Convolution& conv) const {
    const Tensor y = plain::conv(conv.x, conv.weight, conv.bias, conv.options);
    const Tensor maxima = greatest.detach().set_requires_grad();
    (activated(maxima) * 1).backward(gradient.to(float64));
    const Tensor spread = plain::max_pool_gradient(y, maxima.grad(), pool.windows);
    return {plain::max_pool(activated(y), pool.windows),
            plain::conv_gradients(conv.x, conv.weight, spread, conv.options)};
  }

  Pooling pool;
  std::int64_t activation;
  Tensor greatest, is_clear, gradient;
};

}  // namespace

TEST_CASE("a convolution's three passes equal plain loops, and repeat to the bit", "[images]") {
  const std::string algorithm = GENERATE("auto", "library", "direct", "winograd");
  with_algorithm(algorithm, [&] {
    std::string kernels;
    for_each_image_trial(algorithm == "library" ? 24 : 48, [&](Trial& trial) {
      const Convolution conv(trial, algorithm);
      const Tensor gradient = trial.values(conv.results, trial.pick({0.2, 1.0, 1.0}));
      INFO(conv.text());
      Passes actual;
      const std::string names = kernel_names([&] { actual = conv.run(gradient, as_it_is); });
      INFO(names);
      kernels += names;
      const Passes expected = conv.by_definition(gradient);
      check_passes(actual, expected);
      check_passes(conv.run(gradient, as_it_is), actual, 0);
      if (algorithm == "auto" && trial.chance(0.3))
        check_passes(conv.run(gradient, as_it_is, float64), expected, 1e-13);
    });
    check_ran(algorithm, kernels);
  });
}

TEST_CASE("a convolution's gradients through a max-pool equal plain loops, and repeat to the bit", "[images]") {
  const std::string algorithm = GENERATE("auto", "winograd", "sparse");
  with_algorithm(algorithm, [&] {
    std::string kernels;
    for_each_image_trial(algorithm == "sparse" ? 48 : 18, [&](Trial& trial) {
      const Convolution conv(trial, algorithm);
      const Pooled pooled(trial, conv);
      INFO(conv.text() << "; activation " << pooled.activation << "; " << pooled.pool);
      Passes actual;
      const std::string names = kernel_names([&] { actual = conv.run(pooled.gradient, pooled); });
      INFO(names);
      kernels += names;
      check_passes(actual, pooled.by_definition(conv));
      check_passes(conv.run(pooled.gradient, pooled), actual, 0);
    });
    check_ran(algorithm, kernels);
    if (algorithm == "sparse" && subject().device.is_cpu()) CHECK_THAT(kernels, Mentions({"by nonzeros"}));
  });
}

TEST_CASE("a NaN or an infinity in a convolution stays where the definition puts it", "[images]") {
  const std::string algorithm = GENERATE("direct", "winograd");
  with_algorithm(algorithm, [&] {
    for_each_image_trial(36, [&](Trial& trial) {
      Convolution conv(trial, algorithm);
      Tensor gradient = trial.values(conv.results, trial.pick({0.2, 1.0}));
      const auto bad = trial.integer(0, 2);
      Tensor& operand = bad == 0 ? conv.x : bad == 1 ? conv.weight : gradient;
      const Shape shape = operand.shape();
      const std::int64_t index = pick_element(trial, shape);
      operand = poisoned(trial, operand, index);
      INFO(conv.text() << "; element " << index << " of operand " << bad);
      Passes actual;
      const std::string names = kernel_names([&] { actual = conv.run(gradient, as_it_is); });
      INFO(names);

      Passes expected = conv.by_definition(gradient);
      if (names.find("by Winograd") == std::string::npos) {
        const std::int64_t outer = index / shape.product(1, 4);
        const std::int64_t channel = index / shape.product(2, 4) % shape[1];
        if (bad == 1) {
          const std::int64_t group = outer / (shape[0] / conv.options.groups);
          allow_nans_of_padding(actual.result, expected.result, 1, outer);
          allow_nans_of_padding(actual.of.input, expected.of.input, 1, group * shape[1] + channel);
        }
        if (bad == 2) allow_nans_of_padding(actual.of.weight, expected.of.weight, 0, channel);
      }
      check_passes(actual, expected);
    });
  });
}

TEST_CASE("skipping the zeros of a max-pool's gradient loses no NaN or infinity", "[images]") {
  with_algorithm("sparse", [] {
    for_each_image_trial(36, [](Trial& trial) {
      Convolution conv(trial, "sparse");
      const bool is_in_input = trial.chance(0.5);
      if (is_in_input) conv.x = poisoned(trial, conv.x, pick_element(trial, conv.images));
      Pooled pooled(trial, conv);
      const Shape shape = pooled.gradient.shape();
      const std::int64_t index = pick_element(trial, shape);
      if (!is_in_input) pooled.gradient = where(pooled.is_clear, poisoned(trial, pooled.gradient, index), 0);
      INFO(conv.text() << "; activation " << pooled.activation << "; " << pooled.pool);
      CAPTURE(is_in_input, index);

      const Passes actual = conv.run(pooled.gradient, pooled);
      Passes expected = pooled.by_definition(conv);
      if (!is_in_input) {
        allow_nans_of_padding(actual.of.weight, expected.of.weight, 0, index / shape.product(2, 4) % shape[1]);
      }
      check_passes(actual, expected);
    });
  });
}

TEST_CASE("set_allow_winograd(false) takes effect on shapes that have been planned", "[images]") {
  with_algorithm("winograd", [] {
    const Tensor x = there(ones({1, 4, 4, 4}));
    const Tensor weight = there(ones({4, 4, 3, 3}));
    for (const bool allowed : {true, false, true}) {
      set_allow_winograd(allowed);
      Tensor y;
      CHECK(Mentions({"by Winograd"}).match(kernel_names([&] { y = conv2d(x, weight); })) == allowed);
      CHECK(relative_error(y, full({1, 4, 2, 2}, 36.0)) <= tolerance);
    }
  });
}

TEST_CASE("an unknown HAYATE_CONV is refused", "[images]") {
  with_algorithm("fastest", [] {
    const Tensor x = there(ones({1, 1, 3, 3}));
    CHECK_ERROR(conv2d(x, x).item<float>(), "HAYATE_CONV", "fastest", "winograd");
  });
}

TEST_CASE("images and results past 2^31 elements are refused at the call", "[images]") {
  const Tensor one = there(ones({1, 1, 1, 1}));
  const Tensor place = there(zeros({}), int64);
  CHECK_ERROR(conv2d(one, one, {}, {.padding = 30'000}), "conv2d", "past the limit");
  CHECK_ERROR(conv2d(one.expand({64, 1, 1024, 1024}), one.expand({32, 1, 1, 1})), "conv2d", "[64, 32, 1024, 1024]");
  CHECK_ERROR(max_pool2d(one.expand({1, 1, 5000, 5000}), 2), "max_pool2d", "past the limit");
  CHECK_ERROR(adaptive_avg_pool2d(one, 50'000), "adaptive_avg_pool2d", "[1, 1, 50000, 50000]");
  CHECK_ERROR(crop(one, place, place, 50'000), "crop", "[1, 1, 50000, 50000]");
}

}  // namespace hayate::test
