// Seeded trials for property tests.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>

#include "hayate/tensor.hpp"

namespace hayate::test {

/// The choices of one trial. They depend on its number alone, whatever the standard library.
class Trial {
 public:
  explicit Trial(int number) : engine_(static_cast<std::uint64_t>(number)) {}

  /// From `low` to `high`, both included.
  std::int64_t integer(std::int64_t low, std::int64_t high);
  /// From 0 to 1.
  double real();
  bool chance(double probability) { return real() < probability; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[integer(0, static_cast<std::int64_t>(choices.size()) - 1)];
  }

  /// From 0 to `most`, and usually at or beside a multiple of a vector's, a panel's or a block's width.
  std::int64_t size(std::int64_t most);
  /// Of 1 to 4 dimensions, each at least 1.
  Shape shape(std::int64_t most_elements);
  int dim_of(const Shape& shape) { return static_cast<int>(integer(0, shape.rank() - 1)); }

  /// Float32 values from -1 to 1, of which about the fraction `density` are not zero.
  Tensor values(const Shape& shape, double density = 1);
  /// Int64 values from 0 up to `bound`.
  Tensor indices(std::int64_t count, std::int64_t bound);

 private:
  std::mt19937_64 engine_;
};

/// Runs trials 0 up to `count`, on 1, 2 and 3 threads in turn. A failure names its trial.
void for_each_trial(int count, const std::function<void(Trial&)>& body);

}  // namespace hayate::test
