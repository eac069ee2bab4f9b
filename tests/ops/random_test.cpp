// The seeds are fixed, so these cannot flake. Each bound is five standard errors.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

#include "hayate/core.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

constexpr std::int64_t count = 200'000;

/// Checks the mean of independent `samples` whose distribution has this mean and variance.
void check_mean(const Tensor& samples, double mean, double variance) {
  const double bound = 5 * std::sqrt(variance / static_cast<double>(samples.numel()));
  CHECK_THAT(samples.to(float64).mean().item<double>(), WithinAbs(mean, bound));
}

void check_frequency(const Tensor& events, double probability) {
  check_mean(events, probability, probability * (1 - probability));
}

std::vector<Tensor> draws_after_seed(std::uint64_t seed) {
  manual_seed(seed);
  return {rand({count}),  rand({999}, {float64}),     randn({count}),
          randperm(1000), randint(-5, 1000, {count}), dropout(ones({300, 301}), 0.5)};
}

}  // namespace

TEST_CASE("rand is Philox4x32-10") {
  // Random123's known answer for a counter and a key of zeros.
  const std::vector<std::int64_t> top_bits{0x6627e8, 0xe169c5, 0xbc57ac, 0x9b00db};
  manual_seed(0);
  CHECK((rand({64}).slice(0, 0, 64, 16) * 0x1p24).to_vector<std::int64_t>() == top_bits);
}

TEST_CASE("a seed fixes every draw, on any number of threads") {
  const std::vector<Tensor> first = draws_after_seed(7);
  synchronize();
  const ScopedThreads threads(GENERATE(1, 2, 3));
  CHECK(std::ranges::equal(first, draws_after_seed(7), identical));
  for (const std::uint64_t other : {std::uint64_t{8}, (std::uint64_t{1} << 32) + 7}) {
    CHECK(std::ranges::equal(first, draws_after_seed(other), [](auto& a, auto& b) { return !identical(a, b); }));
  }
}

TEST_CASE("an element depends on its index and its draw, not on the shape or on when it is read") {
  manual_seed(3);
  const Tensor first = rand({10, 33});
  const Tensor second = rand({50});
  manual_seed(3);
  CHECK(identical(rand({1000}).slice(0, 0, 330), first.flatten()));
  CHECK(identical(rand({50}), second));
  CHECK_FALSE(identical(first.flatten().slice(0, 0, 50), second));
}

TEST_CASE("rand is uniform and uncorrelated") {
  manual_seed(1);
  const DType dtype = GENERATE(float32, float64);
  const Tensor x = rand({count}, {dtype});
  CHECK(x.dtype() == dtype);
  CHECK(logical_and(x >= 0, x < 1).all().item<bool>());
  for (const double bound : {0.001, 0.1, 0.5, 0.9, 0.999}) check_frequency(x < bound, bound);
  const Tensor centred = x - 0.5;
  for (const std::int64_t lag : {1, 16, 64})
    check_mean(centred.slice(0, lag) * centred.slice(0, 0, -lag), 0, 1.0 / 144);
  check_mean(centred * (rand({count}, {dtype}) - 0.5), 0, 1.0 / 144);
  CHECK(identical(x.to(float32).to(dtype), x) == (dtype == float32));
}

TEST_CASE("randn is standard normal") {
  manual_seed(2);
  const DType dtype = GENERATE(float32, float64);
  const Tensor x = randn({count}, {dtype});
  CHECK(x.dtype() == dtype);
  check_mean(x, 0, 1);
  check_mean(x.square(), 1, 2);
  for (const double bound : {-3.0, -1.0, 0.5, 2.0, 3.5})
    check_frequency(x < bound, std::erfc(-bound / std::sqrt(2)) / 2);
}

TEST_CASE("randint covers its range evenly") {
  manual_seed(3);
  const Tensor x = randint(-3, 4, {count});
  CHECK(x.dtype() == int64);
  CHECK(x.min().item<int>() == -3);
  CHECK(x.max().item<int>() == 3);
  for (int value = -3; value < 4; ++value) check_frequency(x == value, 1.0 / 7);

  const Tensor wide = randint(0, std::int64_t{1} << 32, {count});
  check_frequency(wide >= std::int64_t{1} << 31, 0.5);
  check_frequency(wide.to(uint8) == 1, 1.0 / 256);
}

TEST_CASE("randperm gives every order equally often") {
  manual_seed(4);
  constexpr int shuffles = 4800;
  std::map<std::vector<std::int64_t>, int> seen;
  for (int i = 0; i < shuffles; ++i) ++seen[randperm(4).to_vector<std::int64_t>()];
  CHECK(seen.size() == 24);
  for (const auto& [order, times] : seen) {
    CHECK(std::ranges::is_permutation(order, std::vector{0, 1, 2, 3}));
    CHECK_THAT(times, WithinAbs(shuffles / 24.0, 5 * std::sqrt(shuffles / 24.0)));
  }
  CHECK(randperm(0).shape() == Shape{0});
}

TEST_CASE("randperm with a seed of its own leaves the sequence alone") {
  manual_seed(5);
  const std::uint64_t next = random_seed();
  manual_seed(5);
  CHECK(identical(randperm(100, 1, 2), randperm(100, 1, 2)));
  CHECK_FALSE(identical(randperm(100, 1, 2), randperm(100, 1, 3)));
  CHECK_FALSE(identical(randperm(100, 1, 2), randperm(100, 2, 2)));
  CHECK(random_seed() == next);
  CHECK(random_seed() != next);
}

TEST_CASE("dropout keeps the elements where rand reaches p") {
  const double p = GENERATE(0.2, 0.5, 0.9);
  manual_seed(6);
  const Tensor dropped = dropout(ones({400, 501}), p);
  manual_seed(6);
  CHECK(identical(dropped != 0, rand({400, 501}) >= p));
  check_mean(dropped, 1, p / (1 - p));
}

}  // namespace hayate::test
