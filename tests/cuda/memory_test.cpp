// A GPU with little memory.
#include <cstdint>
#include <vector>

#include "cuda/gpu.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

void leave_free(const ScopedSettings& settings, std::int64_t bytes) {
  const Device device = gpu();
  release_cached_memory();
  settings->memory_bytes -= static_cast<std::size_t>(available_memory(device) - bytes);
}

}  // namespace

TEST_CASE("running out of device memory gives the sizes, and leaves the model usable", "[runner]") {
  const auto weights_after = [](bool has_mishap) {
    Perceptron job(40);
    job.move_to(gpu());
    job.step();
    if (has_mishap) {
      const ScopedSettings settings;
      leave_free(settings, 8 << 20);
      (job.loss() * ones({25 << 20}, {.device = gpu()}).mean()).backward();
      CHECK_ERROR(job.adam.step(), "cuda:0: out of memory", "asking for 100.", "MiB free", "in use");
      CHECK_ERROR(zeros({25 << 20}).to(gpu()), "out of memory", "100.0 MiB");
    }
    manual_seed(2);
    job.step();
    return job.weights();
  };
  CHECK(weights_after(true) == weights_after(false));
}

TEST_CASE("memory kept for reuse is given up before an allocation fails", "[runner]") {
  const ScopedSettings settings;
  leave_free(settings, 8 << 20);
  for (const std::int64_t mebibytes : {5, 6, 7}) CHECK(zeros({mebibytes << 20}, {uint8}).to(gpu())[0].item<int>() == 0);
}

TEST_CASE("a data set that does not fit streams, and trains as one that does", "[runner]") {
  const std::int64_t batch_size = GENERATE(8, 700);  // The larger crosses on the stream that overlaps.
  const auto images =
      datasets::from_images(randint(0, 256, {40'000, 1, 10, 20}, {uint8}), randint(0, 10, {40'000}), 10);
  const auto weights_with = [&](std::int64_t free_bytes, Device storage) {
    const ScopedSettings settings;
    leave_free(settings, free_bytes);
    datasets::Loader loader{images, {.batch_size = batch_size, .shuffle = true, .device = gpu(), .seed = 1}};
    CHECK(loader.dataset().storage_device() == storage);
    Perceptron job(20);
    job.move_to(gpu());
    auto position = loader.begin();
    const runner::Counts counts = counts_of([&] {
      for (int step = 0; step < 12; ++step, ++position) {
        const auto [x, y] = *position;
        nn::cross_entropy(job.model(x.flatten(1)), y).backward();
        job.adam.step();
      }
    });
    CHECK(counts.stream_waits + counts.pageable_waits == 0);
    CHECK(counts.graph_launches >= 10);
    return job.weights();
  };
  CHECK(weights_with(12 << 20, Device{}) == weights_with(100 << 20, gpu()));
}

TEST_CASE("device memory stays flat over many steps, and comes back with the model", "[runner]") {
  const Device device = gpu();
  release_cached_memory();
  const std::int64_t before = available_memory(device);
  {
    Perceptron job(20, 4);
    job.move_to(device);
    for (int step = 0; step < 5; ++step) job.step();
    const runner::Counts counts = counts_of([&] {
      for (int step = 0; step < 50; ++step) job.step();
    });
    CHECK(counts.allocations == 0);
  }
  release_cached_memory();
  constexpr std::int64_t plans_tables = 32 << 10;
  CHECK(available_memory(device) > before - plans_tables);
}

}  // namespace hayate::test
