#include <cstdint>
#include <vector>

#include "hayate/core.hpp"
#include "ops/plain.hpp"
#include "ops/trial.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {
namespace {

Tensor pick_source(Trial& trial) {
  const Tensor values = (trial.values(trial.shape(trial.pick({500, 100'000}))).abs() * 255).to(int64);
  const DType dtype = trial.pick({float32, float32, float64, uint8, int64});
  return values.to(dtype).set_requires_grad(is_floating(dtype));
}

void check_selection(Trial& trial, const Tensor& selected, const Tensor& x, int dim,
                     const std::vector<std::int64_t>& index) {
  CAPTURE(x.shape(), x.dtype(), dim, index.size());
  CHECK(relative_error(selected, plain::index_select(x, dim, index)) == 0);
  if (!x.requires_grad()) return;
  const Tensor gradient = trial.values(selected.shape()).abs().to(x.dtype());
  selected.backward(gradient);
  CHECK(relative_error(x.grad(), plain::index_add(gradient, dim, index, x.shape())) <= 1e-6);
}

}  // namespace

TEST_CASE("slice and its gradient equal plain loops") {
  for_each_trial(90, [](Trial& trial) {
    const Tensor x = pick_source(trial);
    const int dim = trial.dim_of(x.shape());
    const std::int64_t start = trial.integer(0, x.size(dim) / 2);
    const std::int64_t end = trial.integer(start, x.size(dim));
    const std::int64_t step = trial.pick({1, 1, 2, 7});
    CAPTURE(start, end, step);
    std::vector<std::int64_t> index;
    for (std::int64_t i = start; i < end; i += step) index.push_back(i);
    check_selection(trial, x.slice(dim, start, end, step), x, dim, index);
  });
}

TEST_CASE("index_select and its gradient equal plain loops") {
  for_each_trial(90, [](Trial& trial) {
    const Tensor x = pick_source(trial);
    const int dim = trial.dim_of(x.shape());
    const Tensor index = trial.indices(trial.size(2 * x.size(dim)), x.size(dim));
    check_selection(trial, x.index_select(dim, index), x, dim, index.to_vector<std::int64_t>());
  });
}

}  // namespace hayate::test
