#include "ops/trial.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "hayate/ops/creation.hpp"
#include "support/catch.hpp"
#include "support/sanitizers.hpp"
#include "support/scoped.hpp"

namespace hayate::test {

std::int64_t Trial::integer(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
}

double Trial::real() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

std::int64_t Trial::size(std::int64_t most) {
  if (chance(0.2)) return integer(0, std::min<std::int64_t>(most, 12));
  const std::int64_t width = pick({1, 8, 16, 64, 128});
  if (width > most) return integer(0, most);
  const std::int64_t multiple = width * integer(1, most / width);
  return std::min(multiple + integer(-1, 1), most);
}

Shape Trial::shape(std::int64_t most_elements) {
  std::vector<std::int64_t> sizes;
  for (std::int64_t left = integer(1, 4); left > 0; --left) {
    const std::int64_t most = left > 1 ? std::min<std::int64_t>(most_elements, 150) : most_elements;
    const std::int64_t next = std::max<std::int64_t>(size(most), 1);
    sizes.insert(sizes.begin() + integer(0, std::ssize(sizes)), next);
    most_elements /= next;
  }
  return Shape(sizes);
}

Tensor Trial::values(const Shape& shape, double density) {
  std::vector<float> elements(static_cast<std::size_t>(shape.numel()));
  for (float& element : elements) element = chance(density) ? static_cast<float>(2 * real() - 1) : 0;
  return tensor(std::move(elements), shape);
}

Tensor Trial::indices(std::int64_t count, std::int64_t bound) {
  std::vector<std::int64_t> elements(static_cast<std::size_t>(count));
  for (std::int64_t& element : elements) element = integer(0, bound - 1);
  return tensor(std::move(elements));
}

void for_each_trial(int count, const std::function<void(Trial&)>& body) {
  if (is_sanitized) count = std::min(count, std::max(count / 3, 6));
  for (int number = 0; number < count; ++number) {
    const int threads = 1 + number % 3;
    INFO("trial " << number << " on " << threads << " threads");
    const ScopedThreads scoped(threads);
    Trial trial(number);
    body(trial);
  }
}

}  // namespace hayate::test
