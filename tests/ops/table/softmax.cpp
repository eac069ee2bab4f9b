#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> softmax_ops() {
  const Cases not_finite{{listed({2, 3}, {0, -inf, 1, 2, -inf, -inf})},
                         {listed({2, 2}, {nan, 1, 2, 3})},
                         {listed({2, 2}, {inf, 1, 2, 3})}};
  const Cases logits =
      not_finite + Cases{{f32({3, 4})}, {f32({2, 19})}, {f32({2, 3, 2})}, {f32({3, 4}, Fill::large)}, {f32({3, 1})},
                         {f32({})},     {f32({0, 3})},  {f32({3, 0})},    {Input{{2, 3}, int64}}};
  const Cases timed{{f32({32, 10})}, {f32({1024, 1024})}};

  const auto labels = [](const Shape& shape, DType dtype = int64) { return listed(shape, {2, 0, 1, 2, 1}, dtype); };
  const Cases targets{{f32({4, 3}), labels({4})},
                      {f32({4, 3}), labels({4}, uint8)},
                      {f32({2, 19}), labels({2})},
                      {f32({3}), labels({})},
                      {f32({2, 3, 2}), labels({2, 2})},
                      {f32({4, 3}, Fill::large), labels({4})},
                      {f32({0, 3}), labels({0})},
                      {listed({2, 3}, {0, -inf, 1, -inf, 2, 3}), labels({2})},
                      {listed({2, 3}, {0, nan, 1, 1, 2, 3}), labels({2})},
                      {f32({4, 3}), f32({4, 3}, Fill::positive)},
                      {f32({3}), f32({3}, Fill::positive)},
                      {f32({2, 3, 2}), f32({2, 3, 2}, Fill::positive)},
                      {f32({4, 3}), labels({3})},
                      {f32({4, 3}), f32({4})}};
  const Cases timed_targets{{f32({32, 10}), labels({32})}, {f32({1024, 1024}), labels({1024})}};
  return {
      {"softmax_last", [](In a) { return a.softmax(-1); }, "a.softmax(-1)", logits, timed},
      {"softmax_first", [](In a) { return a.softmax(0); }, "a.softmax(0)", logits, timed},
      {"softmax_middle", [](In a) { return softmax(a, 1); }, "a.softmax(1)", {{f32({2, 3, 2})}, {f32({3})}}},
      {"log_softmax_last", [](In a) { return a.log_softmax(-1); }, "a.log_softmax(-1)", logits, timed},
      {"log_softmax_first", [](In a) { return log_softmax(a, 0); }, "a.log_softmax(0)", logits, timed},
      {"logsumexp_first", [](In a) { return logsumexp(a, 0); }, "a.logsumexp(0)", logits, timed},
      {"logsumexp_outer",
       [](In a) { return logsumexp(a, {0, 2}, true); },
       "a.logsumexp((0, 2), True)",
       {{f32({2, 3, 2})}}},
      {"cross_entropy", [](In a, In b) { return cross_entropy_per_sample(a, b); },
       "F.cross_entropy(a, b, reduction='none')", targets, timed_targets},
  };
}

}  // namespace hayate::test
