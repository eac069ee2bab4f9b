// PyTorch has a generator of its own, so `rand` and `dropout` in these expressions restate ours, at table_seed.
#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> random_ops() {
  const Cases shapes{{f32({3, 7})}, {f32({})}, {f32({0, 2})}, {f32({1000})}};
  const Cases timed = small_and_large();
  return {
      {"rand", [](In a) { return rand(a.shape(), {.device = a.device()}); }, "rand(a.shape)", shapes, timed,
       Work::fill},
      {"randn",
       [](In a) { return randn(a.shape(), {.device = a.device()}); },
       "torch.randn(a.shape)",
       {},
       timed,
       Work::fill},
      {"randint",
       [](In a) { return randint(-3, 10, a.shape(), {.device = a.device()}); },
       "torch.randint(-3, 10, a.shape)",
       {},
       timed,
       Work::fill},
      {"randperm",
       [](In a) { return randperm(a.numel()); },
       "torch.randperm(a.numel())",
       {},
       {{f32({1000})}, {f32({60000})}},
       Work::fill},
      {"dropout", [](In a) { return dropout(a, 0.2); }, "dropout(a, 0.2)", shapes, timed},
      {"dropout_none", [](In a) { return dropout(a, 0); }, "F.dropout(a, 0)", {{f32({5})}}},
      {"dropout_all", [](In a) { return dropout(a, 1); }, "F.dropout(a, 1)", {{f32({5})}}},
      {"dropout_in_evaluation", [](In a) { return dropout(a, 0.5, false); }, "F.dropout(a, 0.5, False)", {{f32({5})}}},
  };
}

}  // namespace hayate::test
