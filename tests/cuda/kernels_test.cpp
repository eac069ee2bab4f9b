// Seeded shapes, large enough to divide between threads and blocks in every way, against the CPU.
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "cuda/gpu.hpp"
#include "execution/random_program.hpp"
#include "ops/trial.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

using Inputs = std::vector<Tensor>;
using Function = std::function<Tensor(const Inputs&)>;

void for_each_gpu_trial(int count, const std::function<void(Trial&)>& body) {
  int number = 0;
  for_each_trial(count, [&](Trial& trial) {
    choose_order(number++);
    body(trial);
  });
}

// The result, then the gradient of each floating input.
std::vector<Tensor> outcome(const Function& function, Inputs inputs, Device device, bool in_float64) {
  for (Tensor& input : inputs) {
    input = input.to(in_float64 && is_floating(input.dtype()) ? float64 : input.dtype()).to(device);
    input = input.detach().set_requires_grad(is_floating(input.dtype()));
  }
  manual_seed(5);
  std::vector<Tensor> found{function(inputs)};
  if (!found[0].requires_grad()) return found;
  found[0].backward(rand(found[0].shape(), {.device = device}));
  for (const Tensor& input : inputs) {
    if (input.has_grad()) found.push_back(input.grad());
  }
  return found;
}

void check_as_on_cpu(const Function& function, const Inputs& inputs) {
  const std::vector<Tensor> actual = outcome(function, inputs, gpu(), false);
  const std::vector<Tensor> expected = outcome(function, inputs, {}, true);
  const std::vector<Tensor> on_cpu = outcome(function, inputs, {}, false);
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i, actual[i].shape());
    const double allowed = actual[i].dtype() == float32 ? allowed_error(relative_error(on_cpu[i], expected[i])) : 1e-12;
    CHECK(relative_error(actual[i], expected[i]) <= allowed);
  }
}

Tensor in_some_precision(Trial& trial, const Tensor& x) { return trial.chance(0.25) ? x.to(float64) : x; }

}  // namespace

TEST_CASE("products of any shape, either way round, with and without a chain", "[kernels][products]") {
  for_each_gpu_trial(36, [](Trial& trial) {
    const std::int64_t rows = trial.size(100);
    const std::int64_t inner = trial.size(700);
    const std::int64_t columns = trial.size(100);
    const bool flip_a = trial.chance(0.5);
    const bool flip_b = trial.chance(0.5);
    const auto sink = trial.integer(0, 4);
    CAPTURE(rows, inner, columns, flip_a, flip_b, sink);
    const Tensor a = in_some_precision(trial, trial.values(flip_a ? Shape{inner, rows} : Shape{rows, inner}));
    const Tensor b = trial.values(flip_b ? Shape{columns, inner} : Shape{inner, columns}).to(a.dtype());
    const Tensor bias = trial.values(sink == 4 ? Shape{rows, 1} : Shape{columns}).to(a.dtype());
    check_as_on_cpu(
        [&](const Inputs& in) {
          Tensor product = matmul(flip_a ? in[0].t() : in[0], flip_b ? in[1].t() : in[1]);
          if (sink == 0) return product;
          Tensor sum = product + in[2];
          if (sink == 2) return dropout(relu(sum).square(), 0.5);
          return sink == 3 ? sum * product : sum;
        },
        {a, b, bias});
  });
}

TEST_CASE("reductions along each dimension", "[kernels]") {
  for_each_gpu_trial(45, [](Trial& trial) {
    const Shape shape = trial.chance(0.3) ? Shape{trial.integer(1, 2), trial.integer(2'000, 20'000), trial.pick({1, 3})}
                                          : trial.shape(20'000);
    const int dim = shape.numel() > 2'000 && shape.rank() == 3 ? 1 : trial.dim_of(shape);
    CAPTURE(shape, dim);
    const Tensor x = in_some_precision(trial, trial.values(shape));
    const Tensor ties = (x * 4).to(int64);
    const Tensor with_nans =
        where(trial.values(shape, 1e-3) != 0, std::numeric_limits<double>::quiet_NaN(), ties.to(float32));
    check_as_on_cpu([&](const Inputs& in) { return (in[0] + 1).sum(dim); }, {x});
    check_as_on_cpu([&](const Inputs& in) { return in[0].amin(dim); }, {x});
    check_as_on_cpu([&](const Inputs& in) { return (in[0] > 0).sum(dim) + in[0].amax(dim); }, {ties});
    check_as_on_cpu([&](const Inputs& in) { return in[0].argmax(dim) * 3 + in[0].argmin(dim); }, {with_nans});
  });
}

TEST_CASE("the softmax family over few classes and many", "[kernels]") {
  for_each_gpu_trial(24, [](Trial& trial) {
    const std::int64_t classes = 2 + trial.size(trial.pick({20, 200, 3000}));
    const std::int64_t rows = 1 + trial.size(6000 / classes);
    CAPTURE(rows, classes);
    const Inputs inputs{in_some_precision(trial, trial.values({rows, classes}) * 3), trial.indices(rows, classes)};
    check_as_on_cpu([](const Inputs& in) { return softmax(in[0], 1); }, inputs);
    check_as_on_cpu([](const Inputs& in) { return log_softmax(in[0], 1); }, inputs);
    check_as_on_cpu([](const Inputs& in) { return cross_entropy_per_sample(in[0], in[1]); }, inputs);
  });
}

TEST_CASE("picking slices, with repeats, and adding their gradients up", "[kernels]") {
  for_each_gpu_trial(24, [](Trial& trial) {
    const Shape shape = trial.shape(2'000);
    const int dim = trial.dim_of(shape);
    const std::int64_t count = trial.size(40);
    CAPTURE(shape, dim, count);
    check_as_on_cpu([&](const Inputs& in) { return in[0].index_select(dim, in[1].slice(0, 2)) * 2; },
                    {trial.values(shape), trial.indices(count + 2, shape[dim])});
  });
}

TEST_CASE("random numbers have the CPU's bits", "[kernels]") {
  const auto draw = [](Device device) {
    manual_seed(0x1234'5678'9abc);
    return rand({37, 301}, {.device = device});
  };
  CHECK(identical(draw(gpu()), draw({})));
}

TEST_CASE("a chain with as many live values as the planner allows", "[kernels]") {
  Trial trial(0);
  Inputs inputs{trial.values({50}) > 0};
  for (int i = 0; i < 16; ++i) inputs.push_back(trial.values({50}) > 0);
  check_as_on_cpu(
      [](const Inputs& in) {
        Tensor x = in[0];
        for (int i = 0; i < 16; ++i) x = where(x, in[1 + i % 8], in[9 + i % 8]);
        return x;
      },
      inputs);
}

TEST_CASE("random programs give on the GPU what they give on the CPU", "[kernels][products]") {
  const std::uint32_t seed = GENERATE(range(0U, 15U));
  CAPTURE(seed);
  choose_order(static_cast<int>(seed));
  const auto actual = RandomProgram(seed, gpu()).run();
  require_same_reads(actual, RandomProgram(seed).run());
}

TEST_CASE("an index or label out of range is reported, and the GPU goes on", "[kernels]") {
  const TensorOptions there{.device = gpu()};
  const Tensor x = ones({3, 3}, there).set_requires_grad();
  const std::int64_t bad = GENERATE(as<std::int64_t>{}, -1, 3, std::int64_t{1} << 40);
  const Tensor index = tensor(std::vector<std::int64_t>{0, bad, 2}).to(gpu());
  CHECK_ERROR(x.index_select(1, index).to_vector<float>(), "index_select:", std::to_string(bad));
  x.index_select(1, index).sum().backward();
  CHECK_ERROR(x.grad().to_vector<float>(), "index_select:", std::to_string(bad));
  CHECK_ERROR(cross_entropy_per_sample(x, index).to_vector<float>(), "cross_entropy:", std::to_string(bad));
  CHECK(x.sum().item<float>() == 9);
}

TEST_CASE("large logits and large means lose nothing", "[kernels]") {
  const TensorOptions there{.device = gpu()};
  const Tensor logits = full({1, 2}, 1e8, there).set_requires_grad();
  const Tensor loss = cross_entropy_per_sample(logits, full({1}, 0, there)).sum();
  loss.backward();
  CHECK(relative_error(loss, full({}, 0.693147180)) < 1e-6);
  CHECK(logits.grad().to_vector<float>() == std::vector<float>{-0.5, 0.5});
  CHECK(full({300'000}, 1000.1, there).mean().item<float>() == 1000.1F);
}

TEST_CASE("tensors cross to the GPU and back whole, and ops do not mix devices", "[kernels]") {
  const Tensor many = arange(GENERATE(0, 1, 5'000'000));  // The last is more than the pinned slots hold.
  const Tensor there = many.to(gpu());
  CHECK((there.to(Device{}) == many).all().item<bool>());
  CHECK_ERROR(many + there, "add", "cpu", "cuda:0");
}

}  // namespace hayate::test
