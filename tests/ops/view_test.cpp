#include <cstdint>
#include <vector>

#include "hayate/core.hpp"
#include "ops/plain.hpp"
#include "ops/trial.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {

TEST_CASE("permute equals plain loops, for every size of element") {
  for_each_trial(120, [](Trial& trial) {
    const Shape shape = trial.shape(trial.pick({500, 100'000}));
    const Tensor x = (trial.values(shape).abs() * 255).to(trial.pick({float32, float32, uint8, int64}));
    std::vector<std::int64_t> dims;
    for (int dim = 0; dim < shape.rank(); ++dim) dims.insert(dims.begin() + trial.integer(0, dim), dim);
    CAPTURE(shape, x.dtype(), dims);
    const Tensor expected = plain::permute(x, dims);
    CHECK(relative_error(x.permute(Dims(dims)), expected) == 0);
    CHECK(relative_error(x.permute(Dims(dims)).flatten() * 1, expected.flatten()) == 0);
  });
}

}  // namespace hayate::test
