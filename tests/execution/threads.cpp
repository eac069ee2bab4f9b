// The user's threads, and Hayate's own.
#include <array>
#include <future>
#include <thread>
#include <vector>

#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

template <class Work>
auto on_threads(int count, const Work& work) {
  std::vector<std::future<decltype(work(0))>> futures;
  futures.reserve(count);
  for (int i = 0; i < count; ++i) futures.push_back(std::async(std::launch::async, work, i));
  std::vector<decltype(work(0))> results;
  results.reserve(count);
  for (auto& future : futures) results.push_back(future.get());
  return results;
}

std::vector<float> trained_weights(int threads) {
  const ScopedThreads scope(threads);
  Perceptron job(300, 100);
  for (int step = 0; step < 10; ++step) job.step();
  return job.weights();
}

}  // namespace

TEST_CASE("the same seed and thread count give the same bits, however busy the cores") {
  const int threads = GENERATE(1, 2, 5);
  const std::vector<float> alone = trained_weights(threads);
  std::vector<std::jthread> rivals;
  for (int i = 0; i < device_info().usable_cores && i < 4; ++i) {
    rivals.emplace_back([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  CHECK(trained_weights(threads) == alone);
}

TEST_CASE("any number of threads trains alike") {
  const auto as_tensor = [](int threads) { return tensor(trained_weights(threads)); };
  CHECK(relative_error(as_tensor(GENERATE(2, 3, 16)), as_tensor(1)) < 1e-5);
  CHECK_ERROR(set_num_threads(-1), "set_num_threads", "-1");
}

TEST_CASE("threads serve one model while its weights change layout") {
  Perceptron job;
  job.model.eval();
  const auto outputs = on_threads(4, [&](int) {
    const NoGrad no_grad;
    Tensor output;
    for (int request = 0; request < 20; ++request) {
      output = job.model(job.inputs);
      synchronize();
    }
    return output;
  });
  const NoGrad no_grad;
  for (const Tensor& output : outputs) CHECK(identical(output, job.model(job.inputs)));
}

TEST_CASE("threads read each other's pending tensors while both record") {
  constexpr int rounds = 300;
  std::array<std::vector<std::promise<Tensor>>, 2> sent{std::vector<std::promise<Tensor>>(rounds),
                                                        std::vector<std::promise<Tensor>>(rounds)};
  std::array<std::vector<std::future<Tensor>>, 2> received;
  for (int side = 0; side < 2; ++side) {
    for (std::promise<Tensor>& promise : sent[side]) received[1 - side].push_back(promise.get_future());
  }
  const auto totals = on_threads(2, [&](int side) {
    Tensor total = zeros({8});
    for (int round = 0; round < rounds; ++round) {
      sent[side][round].set_value(ones({8}) * (side + 1));
      total = total + received[side][round].get();
    }
    return total;  // still pending when the thread ends
  });
  CHECK(identical(totals[0], full({8}, 2.0 * rounds)));
  CHECK(identical(totals[1], full({8}, 1.0 * rounds)));
}

TEST_CASE("gradients from several threads add up in one leaf") {
  const Tensor weight = ones({4}).set_requires_grad();
  on_threads(4, [&](int index) {
    for (int i = 0; i < 50; ++i) (weight * (index + 1)).sum().backward();
    return index;
  });
  CHECK(identical(weight.grad(), full({4}, 500.0)));
}

TEST_CASE("threads walk back through a node that their graphs share") {
  const Tensor weight = ones({4}).set_requires_grad();
  const Tensor shared = weight.reshape({2, 2}) + 1;
  on_threads(4, [&](int index) {
    for (int i = 0; i < 2000; ++i) (shared + shared).sum().backward();
    return index;
  });
  CHECK(identical(weight.grad(), full({4}, 16'000.0)));
}

TEST_CASE("NoGrad belongs to its thread") {
  const NoGrad no_grad;
  CHECK(on_threads(1, [](int) { return is_grad_enabled() ? 1 : 0; })[0] == 1);
}

}  // namespace hayate::test
