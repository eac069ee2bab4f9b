// Dataset and Loader.
#include <algorithm>
#include <cstdint>
#include <hayate/core.hpp>
#include <hayate/datasets.hpp>
#include <numeric>
#include <random>
#include <ranges>
#include <vector>

#include "datasets/allocations.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

using datasets::Batch;
using datasets::Dataset;
using datasets::from_images;
using datasets::from_tensors;
using datasets::Loader;
using Rows = std::vector<std::int64_t>;

static_assert(std::ranges::input_range<Loader> && std::ranges::sized_range<Loader>);

Rows count_to(std::int64_t end) {
  Rows rows(end);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Sample i is the input (2i, 2i + 1) with the target i.
Dataset numbered(std::int64_t size) {
  return from_tensors(arange(2 * size, {.dtype = float32}).reshape({size, 2}), arange(size));
}

Dataset grey_images(std::int64_t size) {
  return from_images(full({size, 1, 28, 28}, 51, {.dtype = uint8}), zeros({size}, {.dtype = int64}), 10);
}

Rows targets_of(const Dataset& data) { return data.batch(0, data.size()).targets.to_vector<std::int64_t>(); }

Rows next_epoch(Loader& loader) {
  Rows seen;
  for (const auto [inputs, targets] : loader) {
    for (const std::int64_t row : targets.to_vector<std::int64_t>()) seen.push_back(row);
  }
  return seen;
}

TEST_CASE("from_tensors keeps shapes, dtypes and values") {
  const Tensor inputs = full({4, 3, 2}, 200, {.dtype = uint8});
  const Tensor targets = randn({4, 5}, {.dtype = float64});
  const Dataset data = from_tensors(inputs, targets);
  CHECK(data.size() == 4);
  CHECK(data.sample_shape() == Shape{3, 2});
  CHECK_FALSE(data.classes().has_value());
  CHECK(identical(data.batch(0, 4).inputs, inputs));
  CHECK(identical(data.batch(0, 4).targets, targets));
}

TEST_CASE("a data set is a snapshot with no graph") {
  Tensor inputs = ones({2, 1}).set_requires_grad();
  const Dataset data = from_tensors(inputs, arange(2));
  {
    const NoGrad no_grad;
    inputs += 1;
  }
  CHECK(identical(data.batch(0, 2).inputs, ones({2, 1})));
  CHECK_FALSE(data.batch(0, 2).inputs.requires_grad());
}

TEST_CASE("from_images divides every pixel value by 255 exactly as float32 does") {
  const Tensor pixels = arange(256).to(uint8).reshape({2, 2, 8, 8});
  const Dataset data = from_images(pixels, tensor(std::vector<std::uint8_t>{3, 1}), 4);
  std::vector<float> expected(256);
  for (int value = 0; value < 256; ++value) expected[value] = static_cast<float>(value) / 255.0F;
  CHECK(data.classes() == 4);
  CHECK(identical(data.batch(0, 2).inputs, tensor(expected, {2, 2, 8, 8})));
  CHECK(identical(data.batch(arange(2)).inputs, tensor(expected, {2, 2, 8, 8})));
  CHECK(identical(data.batch(0, 2).targets, tensor(Rows{3, 1})));
}

TEST_CASE("slice and take select samples") {
  CHECK(targets_of(numbered(6).slice(1, 3)) == Rows{1, 2});
  CHECK(targets_of(numbered(6).slice(-2)) == Rows{4, 5});
  CHECK(targets_of(numbered(6).take(2)) == Rows{0, 1});
  CHECK(targets_of(numbered(2).take(9)) == Rows{0, 1});

  const Dataset images = grey_images(3).take(2);
  CHECK(images.classes() == 10);
  CHECK(images.batch(0, 1).inputs.max().item<float>() == 0.2F);
}

TEST_CASE("wrong arguments are refused at the call") {
  const Tensor pixels = zeros({2, 1, 4, 4}, {.dtype = uint8});
  CHECK_ERROR(from_tensors(zeros({3, 2}), zeros({4})), "from_tensors", "[3, 2]", "[4]");
  CHECK_ERROR(from_tensors(zeros({}), zeros({})), "from_tensors", "dimension 0");
  CHECK_ERROR(from_tensors(Tensor{}, zeros({4})), "from_tensors", "undefined");
  CHECK_ERROR(from_images(pixels.to(float32), arange(2), 2), "from_images", "uint8", "float32");
  CHECK_ERROR(from_images(pixels.squeeze(1), arange(2), 2), "[N, C, H, W]", "[2, 4, 4]");
  CHECK_ERROR(from_images(pixels, zeros({2}), 2), "integer labels", "float32");
  CHECK_ERROR(from_images(pixels, arange(2), 0), "at least 1 class");
  CHECK_ERROR(from_images(pixels, arange(2) + 2, 3), "label 3", "[0, 3)");
  CHECK_ERROR(from_images(pixels, arange(2) - 1, 3), "label -1");
  CHECK_ERROR(numbered(2).take(-1), "take", "-1");
  CHECK_ERROR(Loader(numbered(2), {.batch_size = 0}), "Loader", "batch_size");
}

TEST_CASE("an epoch holds each sample once, with its own target") {
  const std::uint64_t seed = GENERATE(range(0, 40));
  std::mt19937_64 random(seed);
  const auto size = static_cast<std::int64_t>(random() % 70);
  const auto batch_size = static_cast<std::int64_t>(1 + random() % 20);
  const bool shuffle = GENERATE(false, true);
  const bool drop_last = GENERATE(false, true);
  CAPTURE(seed, size, batch_size, shuffle, drop_last);
  Loader loader{numbered(size), {.batch_size = batch_size, .shuffle = shuffle, .drop_last = drop_last, .seed = seed}};

  Rows seen;
  std::int64_t batches = 0;
  for (const auto [inputs, targets] : loader) {
    REQUIRE(inputs.shape() == Shape{std::min(batch_size, size - batches++ * batch_size), 2});
    REQUIRE(identical(inputs.select(1, 0), (targets * 2).to(float32)));
    for (const std::int64_t row : targets.to_vector<std::int64_t>()) seen.push_back(row);
  }
  CHECK(batches == loader.size());
  CHECK(std::ssize(seen) == (drop_last ? size - size % batch_size : size));
  if (!shuffle) CHECK(seen == count_to(std::ssize(seen)));
  std::ranges::sort(seen);
  CHECK(std::ranges::adjacent_find(seen) == seen.end());
}

TEST_CASE("an empty data set, or one batch that is dropped, gives no batch") {
  Loader empty{numbered(0), {.shuffle = true}};
  Loader dropped{numbered(3), {.batch_size = 4, .drop_last = true}};
  CHECK(next_epoch(empty).empty());
  CHECK(next_epoch(dropped).empty());
}

TEST_CASE("the largest batch size gives one batch") {
  Loader loader{numbered(3), {.batch_size = INT64_MAX}};
  CHECK(loader.size() == 1);
  CHECK(next_epoch(loader) == Rows{0, 1, 2});
}

TEST_CASE("the order depends on the seed and the epoch, and on nothing else") {
  const std::uint64_t seed = GENERATE(range(0, 5));
  Loader loader{numbered(50), {.batch_size = 8, .shuffle = true, .seed = seed}};
  const Rows first = next_epoch(loader);
  const Rows second = next_epoch(loader);
  CHECK(first != count_to(50));
  CHECK(first != second);

  manual_seed(seed + 99);
  Loader other_batch_size{numbered(50), {.batch_size = 3, .shuffle = true, .seed = seed}};
  CHECK(next_epoch(other_batch_size) == first);
  CHECK(next_epoch(other_batch_size) == second);

  Loader left_early{numbered(50), {.batch_size = 8, .shuffle = true, .seed = seed}};
  (void)*left_early.begin();
  CHECK(next_epoch(left_early) == second);

  Loader other_seed{numbered(50), {.batch_size = 8, .shuffle = true, .seed = seed + 1}};
  CHECK(next_epoch(other_seed) != first);
}

TEST_CASE("without a seed of its own, a loader follows manual_seed") {
  const auto first_epoch = [] {
    Loader loader{numbered(50), {.batch_size = 50, .shuffle = true}};
    return next_epoch(loader);
  };
  manual_seed(3);
  const Rows first = first_epoch();
  CHECK(first_epoch() != first);
  manual_seed(3);
  CHECK(first_epoch() == first);
}

TEST_CASE("a loader that needs no seed leaves the random sequence alone") {
  manual_seed(3);
  const std::uint64_t undisturbed = random_seed();
  manual_seed(3);
  Loader in_order{numbered(4)};
  Loader seeded{numbered(4), {.shuffle = true, .seed = 1}};
  next_epoch(in_order);
  next_epoch(seeded);
  CHECK(random_seed() == undisturbed);
}

TEST_CASE("batch boundaries flush a loop that never reads") {
  Loader loader{grey_images(40), {.batch_size = 4, .shuffle = true}};
  Tensor total = zeros({});
  for (auto position = loader.begin(); position != Loader::end(); ++position) {
    CHECK(execution_stats().pending_ops == 0);
    total += (*position).inputs.mean();
  }
  CHECK(total.item<float>() == Approx(2.0));
}

TEST_CASE("after its first batches, an epoch makes no plan and no allocation") {
  const bool shuffle = GENERATE(false, true);
  Loader loader{grey_images(400), {.batch_size = 4, .shuffle = shuffle}};
  Tensor total = zeros({});
  auto position = loader.begin();
  const auto consume = [&](int batches) {
    for (int i = 0; i < batches; ++i, ++position) {
      const Batch batch = *position;
      total += batch.inputs.sum() + batch.targets.sum();
    }
  };
  consume(10);
  const std::int64_t misses = execution_stats().plan_misses;
  [[maybe_unused]] const auto allocations = allocations_of([&] { consume(90); });
#ifndef __SANITIZE_ADDRESS__  // under which the library reuses no memory, so that a stray access shows
  CHECK(allocations.count == 0);
#endif
  CHECK(execution_stats().plan_misses == misses);
}

TEST_CASE("a loader shares the memory of a data set that is already on its device") {
  const Dataset data = grey_images(2000);
  synchronize();
  const std::int64_t before = execution_stats().tensor_bytes;
  Loader loader{data, {.batch_size = 4, .device = Device{"cpu"}}};
  CHECK((*loader.begin()).inputs.max().item<float>() == 0.2F);
  CHECK(execution_stats().tensor_bytes - before < 2000 * 28 * 28 / 10);
}

}  // namespace
}  // namespace hayate::test
