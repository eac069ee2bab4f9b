// A training loop that has warmed up does not call the allocator.
#include <atomic>
#include <cstdlib>
#include <new>
#include <vector>

#include "execution/convolutional.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"

namespace {
std::atomic<std::int64_t> allocations{0};
}

// NOLINTBEGIN(misc-new-delete-overloads, cppcoreguidelines-no-malloc): the default operator delete calls free
void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  return std::aligned_alloc(static_cast<std::size_t>(alignment), bytes);
}
// NOLINTEND(misc-new-delete-overloads, cppcoreguidelines-no-malloc)

namespace hayate::test {

TEST_CASE("a warm training step allocates nothing") {
  Perceptron job(128, 3200);
  datasets::Loader loader{datasets::from_tensors(job.inputs, job.labels), {.batch_size = 32, .shuffle = true}};
  Tensor running = zeros({});
  std::int64_t when_warm = 0;
  for (const auto [x, y] : loader) {
    const Tensor loss = nn::cross_entropy(job.model(x), y);
    loss.backward();
    job.adam.step();
    running += loss;  // not detached, which must not grow a graph either
    if (job.adam.steps() == 10) when_warm = allocations;
  }
  const std::int64_t at_end = allocations;
  CHECK(when_warm > 0);
  CHECK(at_end == when_warm);
}

TEST_CASE("a warm step of a convolutional network allocates nothing, with augmentation, a schedule and an average") {
  Convolutional job;
  job.train();
  job.train();
  std::vector<std::int64_t> counts;
  counts.reserve(job.loader.size());
  for (const auto [x, y] : job.loader) {
    job.step(x, y);
    counts.push_back(allocations);
  }
  CHECK(counts.front() > 0);
  CHECK(counts.back() == counts.front());
}

}  // namespace hayate::test
