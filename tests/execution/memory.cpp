// Memory grows only as the job needs.
#include <algorithm>
#include <vector>

#include "execution/convolutional.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"

namespace hayate::test {

TEST_CASE("memory and plans stay flat over 10,000 steps with a metric, accumulation, a schedule and a short batch") {
  Perceptron job(16);
  datasets::Loader loader{datasets::from_tensors(job.inputs, job.labels), {.batch_size = 7, .shuffle = true}};
  Tensor running = zeros({});
  int batches = 0;
  const auto train_until = [&](int steps) {
    while (job.adam.steps() < steps) {
      for (const auto [x, y] : loader) {
        const Tensor loss = nn::cross_entropy(job.model(x), y);
        loss.backward();
        running = running * 0.99 + loss;
        if (++batches % 2 != 0) continue;
        job.adam.set_lr(job.adam.lr() * 0.9999);
        job.adam.step();
      }
    }
    return execution_stats();
  };
  const ExecutionStats early = train_until(100);
  const ExecutionStats late = train_until(10'000);
  CHECK(late.plan_misses == early.plan_misses);
  CHECK(late.cached_plans == early.cached_plans);
  CHECK(late.arena_bytes == early.arena_bytes);
  CHECK(late.tensor_bytes == early.tensor_bytes);
  CHECK(late.pending_ops == 0);
  CHECK(isfinite(running).item<bool>());
}

TEST_CASE("memory and plans stay flat with augmentation, running statistics, a cycle and a moving average") {
  Convolutional job;
  const auto train_for = [&](int epochs) {
    for (int epoch = 0; epoch < epochs; ++epoch) job.train();
    return execution_stats();
  };
  const ExecutionStats early = train_for(2);
  const ExecutionStats late = train_for(8);
  CHECK(late.plan_misses == early.plan_misses);
  CHECK(late.arena_bytes == early.arena_bytes);
  CHECK(late.tensor_bytes == early.tensor_bytes);
  CHECK(late.pending_ops == 0);
}

TEST_CASE("a loop that never reads has a bounded tape") {
  Tensor total = zeros({});
  std::int64_t most_pending = 0;
  for (int i = 0; i < 20'000; ++i) {
    total += 1;
    most_pending = std::max(most_pending, execution_stats().pending_ops);
  }
  CHECK(most_pending < 2100);
  CHECK(total.item<float>() == 20'000);
}

TEST_CASE("a loop that never reads pins a bounded amount of its inputs") {
  constexpr std::int64_t bytes = 8 << 20;
  const std::int64_t before = execution_stats().tensor_bytes;
  Tensor total = zeros({}, {.dtype = int64});
  std::int64_t most_held = 0;
  for (int i = 0; i < 40; ++i) {
    total += tensor(std::vector<std::uint8_t>(bytes, 1))[0];
    most_held = std::max(most_held, execution_stats().tensor_bytes - before);
  }
  CHECK(most_held <= 100 << 20);
  CHECK(total.item<int>() == 40);
}

TEST_CASE("a loop that assigns to a parameter pins a bounded amount too") {
  constexpr std::int64_t count = 2 << 20;
  Tensor weight = zeros({count}).set_requires_grad();
  const std::int64_t before = execution_stats().tensor_bytes;
  const NoGrad no_grad;
  std::int64_t most_held = 0;
  for (int i = 0; i < 30; ++i) {
    weight.assign(tensor(std::vector<float>(count, static_cast<float>(i))));
    most_held = std::max(most_held, execution_stats().tensor_bytes - before);
  }
  CHECK(most_held <= 110 << 20);
  CHECK(weight[0].item<int>() == 29);
}

TEST_CASE("fusion does not hold many large results at once") {
  constexpr std::int64_t count = 1 << 20;
  release_cached_memory();
  Tensor total = zeros({});
  {
    const Tensor source = arange(count, {.dtype = float32}) * 0 + 1;
    for (int i = 1; i <= 8; ++i) total += (source * i).max();
  }
  CHECK(total.item<int>() == 36);
  CHECK(execution_stats().arena_bytes <= 3 * count * 4);
}

TEST_CASE("plans share one arena, in which a long program reuses memory") {
  constexpr std::int64_t side = 1024;
  constexpr std::int64_t bytes = side * side * 4;
  release_cached_memory();
  for (int length = 10; length < 20; ++length) {
    Tensor x = ones({side, side});
    for (int i = 0; i < length; ++i) x = (x + 1).t();
    CHECK(x.max().item<int>() == length + 1);
  }
  CHECK(execution_stats().arena_bytes >= bytes);
  CHECK(execution_stats().arena_bytes <= 3 * bytes);
  release_cached_memory();
  CHECK(execution_stats().arena_bytes == 0);
}

}  // namespace hayate::test
