#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> reduce_ops() {
  const Cases edges{{f32({})}, {f32({1, 1})}, {f32({0, 3})}, {f32({3, 0})}};
  const Cases not_finite{
      {listed({3, 3}, {1, nan, 2, inf, -inf, 3, 4, -inf, 5})}, {listed({2, 2}, {-inf})}, {listed({2, 2}, {inf})}};
  const Cases any = each_dtype({3, 4}) + edges + not_finite + Cases{{f32({2, 3, 2})}};
  const Cases tied = any + each_dtype({3, 4}, Fill::ties);
  const Cases cubes{{f32({2, 3, 4})}, {f32({2, 1, 3})}, {f32({2, 0, 3})}, {f32({2, 3})}};
  const Cases truths = each_dtype({4}, Fill::ties) + edges + Cases{{listed({3}, {0})}, {listed({2}, {nan, 1})}};
  const Cases timed = small_and_large();
  return {
      {"sum", [](In a) { return a.sum(); }, "a.sum()", any, timed},
      {"sum_first", [](In a) { return a.sum(0); }, "a.sum(0)", any, timed},
      {"sum_last", [](In a) { return a.sum(-1, true); }, "a.sum(-1, True)", any, timed},
      {"sum_middle", [](In a) { return a.sum(1); }, "a.sum(1)", cubes},
      {"sum_outer", [](In a) { return a.sum({2, 0}); }, "a.sum((2, 0))", cubes},
      {"mean", [](In a) { return a.mean(); }, "a.mean()", any, timed},
      {"mean_first", [](In a) { return a.mean(0); }, "a.mean(0)", any, timed},
      {"mean_outer", [](In a) { return a.mean({0, 2}, true); }, "a.mean((0, 2), True)", cubes},
      {"var", [](In a) { return a.var(); }, "a.var()", any, timed},
      {"var_first", [](In a) { return a.var(0); }, "a.var(0)", any, timed},
      {"var_biased", [](In a) { return a.var({1, 2}, {.correction = 0, .keepdim = true}); },
       "a.var((1, 2), correction=0, keepdim=True)", cubes},
      {"max", [](In a) { return a.max(); }, "a.max()", tied, timed},
      {"min", [](In a) { return a.min(); }, "a.min()", tied, timed},
      {"amax_first", [](In a) { return a.amax(0); }, "a.amax(0)", tied, timed},
      {"amax_outer", [](In a) { return a.amax({0, 2}, true); }, "a.amax((0, 2), True)", cubes},
      {"amin_last", [](In a) { return a.amin(-1); }, "a.amin(-1)", tied, timed},
      // PyTorch has no argmax of bool, and adding 0 makes it int64.
      {"argmax", [](In a) { return a.argmax(); }, "(a + 0).argmax()", tied, timed},
      {"argmax_first", [](In a) { return a.argmax(0, true); }, "(a + 0).argmax(0, True)", tied, timed},
      {"argmax_last", [](In a) { return a.argmax(-1); }, "(a + 0).argmax(-1)", tied, timed},
      {"argmin", [](In a) { return a.argmin(); }, "(a + 0).argmin()", tied, timed},
      {"argmin_middle", [](In a) { return a.argmin(1); }, "(a + 0).argmin(1)", tied},
      // PyTorch answers in uint8 for uint8, for compatibility with its oldest versions.
      {"any", [](In a) { return a.any(); }, "a.any().bool()", truths, timed},
      {"all", [](In a) { return a.all(); }, "a.all().bool()", truths, timed},
  };
}

}  // namespace hayate::test
