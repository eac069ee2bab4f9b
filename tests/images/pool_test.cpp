#include <cstdint>
#include <vector>

#include "images/plain.hpp"
#include "images/pooling.hpp"
#include "images/subject.hpp"
#include "ops/table/input.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

constexpr double tolerance = 1e-6;

Shape pick_shape(Trial& trial) { return pick_images(trial, by_pace(100'000, 30'000, 3'000)); }

DType pick_dtype(Trial& trial) { return trial.chance(0.2) ? float64 : float32; }

}  // namespace

TEST_CASE("a max-pool and its gradient equal plain loops, with ties, NaNs and infinities", "[images]") {
  for_each_image_trial(72, [](Trial& trial) {
    const Shape shape = pick_shape(trial);
    const Pooling pool = Pooling::pick(trial, shape, true);
    Tensor values = trial.values(shape, trial.pick({0.3, 1.0}));
    if (trial.chance(0.3)) values = where(trial.values(shape, 0.2) != 0, trial.pick({nan, inf, -inf}), values);
    const Tensor expected = plain::max_pool(values, pool.windows);
    const Tensor gradient = trial.values(expected.shape());
    INFO(shape << "; " << pool);

    const Tensor x = leaf_there(values, pick_dtype(trial));
    const Tensor y = pool.maximum(x);
    y.backward(there(gradient, x.dtype()));
    CHECK(relative_error(y, expected) == 0);
    CHECK(relative_error(x.grad(), plain::max_pool_gradient(values, gradient, pool.windows)) <= tolerance);
    CHECK(identical(pool.maximum(x.detach()), y));
  });
}

TEST_CASE("an average pool and its gradient equal plain loops", "[images]") {
  for_each_image_trial(72, [](Trial& trial) {
    const Shape shape = pick_shape(trial);
    Pooling pool = Pooling::pick(trial, shape, false);
    pool.windows.counts_padding = trial.chance(0.5);
    const bool is_adaptive = trial.chance(0.35);
    const Size2d size = trial.chance(0.3) ? 1 : Size2d{trial.integer(1, 7), trial.integer(1, 7)};
    const plain::Windows windows = is_adaptive ? plain::adaptive_windows(shape, size) : pool.windows;
    const Tensor values = trial.values(shape) + 1;
    const Tensor expected = plain::avg_pool(values, windows);
    const Tensor gradient = trial.values(expected.shape()) + 1;
    INFO(shape << "; " << pool << "; adaptive " << is_adaptive << " to " << size.height << " x " << size.width);

    const Tensor x = leaf_there(values, pick_dtype(trial));
    const Tensor y = is_adaptive ? adaptive_avg_pool2d(x, size) : pool.average(x);
    y.backward(there(gradient, x.dtype()));
    CHECK(relative_error(y, expected) <= tolerance);
    CHECK(relative_error(x.grad(), plain::avg_pool_gradient(values, gradient, windows)) <= tolerance);
  });
}

TEST_CASE("a max-pool gives NaN wherever in its window one lies", "[images]") {
  const Tensor one_in_each = where(arange(4).unsqueeze(1) == arange(4), nan, zeros({4, 4})).reshape({1, 4, 2, 2});
  CHECK(identical(max_pool2d(there(one_in_each), 2), full({1, 4, 1, 1}, nan)));
  CHECK(identical(max_pool2d(relu(there(one_in_each)), 2), full({1, 4, 1, 1}, nan)));
}

TEST_CASE("a max-pool's padding is never the maximum, and may be at most half of the window", "[images]") {
  const Tensor x = there(full({2, 3, 4, 4}, -1.0));
  CHECK(identical(max_pool2d(x, 3, {.stride = 1, .padding = 1}), x));
  CHECK_ERROR(max_pool2d(x, 3, {.padding = 2}), "max_pool2d", "padding of 2 x 2", "half", "3 x 3");
  CHECK_ERROR(avg_pool2d(x, {4, 2}, {.padding = 2}), "avg_pool2d", "padding of 2 x 2", "half", "4 x 2");
}

TEST_CASE("the average of a large image around a large mean loses nothing", "[images]") {
  const std::int64_t side = by_pace(700, 300, 100);
  const Shape shape = GENERATE_COPY(Shape{1, 2, side, side}, Shape{1, 2, 1, side * side}, Shape{1, 2, side * side, 1});
  CAPTURE(shape);
  CHECK(relative_error(adaptive_avg_pool2d(there(full(shape, 1000.1)), 1), full({1, 2, 1, 1}, 1000.1)) <= 1e-5);
}

}  // namespace hayate::test
