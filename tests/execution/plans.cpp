// What is fused, and when a plan is used again.
#include <sstream>

#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

template <class Action>
std::int64_t misses_of(const Action& action) {
  const std::int64_t before = execution_stats().plan_misses;
  action();
  return execution_stats().plan_misses - before;
}

}  // namespace

TEST_CASE("a step fuses its layers and updates, and neither converts nor copies a weight") {
  Perceptron job;
  for (int step = 0; step < 2; ++step) job.step();
  CHECK(job.loss().item<float>() > 0);  // Nor does evaluating or reading in between bring a conversion back.
  CHECK_FALSE(job.weights().empty());

  const auto kernels = kernels_of([&] { job.step(); });
  CAPTURE(kernels);
  CHECK(count_starting(kernels, "matmul+add+relu+uniform") == 1);
  CHECK(count_starting(kernels, "matmul+mul+relu_backward") == 1);
  CHECK(count_starting(kernels, "matmul+adam") == 2);
  CHECK(count_starting(kernels, "skip zeros") >= 2);
  for (const char* waste : {"pack", "unpack", "copy"}) CHECK(count_starting(kernels, waste) == 0);
}

TEST_CASE("a model written with matmul and t() is fused as layers are") {
  const bool transposed = GENERATE(true, false);
  Tensor weight = randn({64, 64}).set_requires_grad();
  const Tensor x = randn({8, 64});
  SgdState state;
  const auto step = [&] {
    relu(matmul(x, transposed ? weight.t() : weight)).sum().backward();
    sgd_update(weight, state, {.lr = 0.1, .momentum = 0.9});
  };
  kernels_of(step);
  const auto kernels = kernels_of(step);
  CAPTURE(kernels);
  CHECK(count_starting(kernels, "matmul+sgd") == 1);
  for (const char* waste : {"permute", "pack", "unpack", "copy"}) CHECK(count_starting(kernels, waste) == 0);
}

TEST_CASE("a weight that is only read converts once") {
  nn::Dense dense{100, 100};
  const Tensor x = randn({4, 100});
  const NoGrad no_grad;
  Tensor y;
  CHECK(count_starting(kernels_of([&] { y = dense(x); }), "pack") == 1);
  CHECK(count_starting(kernels_of([&] { y = dense(x); }), "pack") == 0);
}

TEST_CASE("a weight converts even if something else reads it before the product") {
  nn::Dense dense{100, 100};
  const Tensor x = randn({4, 100});
  Tensor y;
  const auto penalise_then_multiply = [&] {
    const Tensor penalty = dense.weight.square().sum();
    y = (dense(x) + penalty).detach();
  };
  CHECK(count_starting(kernels_of(penalise_then_multiply), "pack") == 1);
}

TEST_CASE("nothing is computed without a handle, or twice after an early read") {
  CHECK(kernels_of([] { (void)exp(randn({100})); }).empty());

  Perceptron job;
  const auto kernels = kernels_of([&] {
    const Tensor loss = job.loss();
    CHECK(loss.item<float>() > 0);
    loss.backward();
    job.adam.step();
  });
  CHECK(count_starting(kernels, "matmul+add") == 2);
}

TEST_CASE("scalars, random counters and slice offsets are inputs of one plan") {
  const Tensor data = arange(1000, {.dtype = float32});
  const auto run = [&](int i) { return (data.slice(0, i, i + 1) * i + rand({1}) * 0).item<float>(); };
  flush();
  run(0);
  const auto misses = misses_of([&] {
    for (int i = 1; i < 100; ++i) CHECK(run(i) == static_cast<float>(i * i));
  });
  CHECK(misses == 0);
}

TEST_CASE("programs that differ only in wiring, aliasing or liveness get their own plans") {
  const Tensor a = tensor(std::vector<float>{5});
  const Tensor b = tensor(std::vector<float>{3});
  for (int round = 0; round < 2; ++round) {
    CHECK((a - b).item<float>() == 2);
    CHECK((a - a).item<float>() == 0);  // NOLINT(misc-redundant-expression)
    CHECK(((a - b) * a).item<float>() == 10);
    CHECK(((a - b) * b).item<float>() == 6);
    const Tensor held = a - b;
    CHECK((held * b).item<float>() == 6);
    CHECK(held.item<float>() == 2);
  }
}

TEST_CASE("the cache is bounded, and keeps the plans in use") {
  const auto run = [](std::int64_t size) { CHECK(ones({size, 7}).sum().item<std::int64_t>() == 7 * size); };
  run(1);
  for (std::int64_t size = 2; size < 600; ++size) {
    run(size);
    REQUIRE(misses_of([&] { run(1); }) == 0);
  }
  CHECK(execution_stats().cached_plans == 256);
  CHECK(misses_of([&] { run(2); }) == 1);
}

TEST_CASE("flushing after every op leaves nothing pending and nothing fused") {
  const Tensor x = randn({10});
  set_flush_every_op(true);
  const auto kernels = kernels_of([&] {
    const Tensor y = exp(-x);
    CHECK(execution_stats().pending_ops == 0);
  });
  set_flush_every_op(false);
  CHECK(kernels.size() == 2);
}

TEST_CASE("a profiler prints each plan with its kernels' times") {
  Perceptron job;
  const Profiler profiler;
  for (int step = 0; step < 5; ++step) job.step();
  std::ostringstream text;
  text << profiler;
  CHECK_THAT(text.str(), Mentions({"plan: 4 runs", " us  matmul+adam [128, 200]"}));
  CHECK_ERROR(Profiler{}, "already");
}

}  // namespace hayate::test
