#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> matmul_ops() {
  const Cases products{{f32({2, 3}), f32({3, 4})},
                       {f32({33, 70}), f32({70, 65})},
                       {f32({3}), f32({3})},
                       {f32({3}), f32({3, 2})},
                       {f32({2, 3}), f32({3})},
                       {f32({2, 2, 3}), f32({3, 2})},
                       {f32({2, 1, 2, 3}), f32({3})},
                       {f32({0, 3}), f32({3, 2})},
                       {f32({2, 0}), f32({0, 2})},
                       {f32({2, 3}), f32({3, 0})},
                       {f32({4, 5}, Fill::ties), f32({5, 3}, Fill::ties)},
                       {special({7, 1}), special({1, 7})},
                       {f32({2, 3}), f32({2, 3})},
                       {f32({}), f32({3})},
                       {f32({2, 3}), Input{{3, 2}, float64}}};
  const Cases layers{{f32({2, 3}), f32({4, 3}), f32({4})},     {f32({33, 70}, Fill::ties), f32({65, 70}), f32({65})},
                     {f32({3}), f32({2, 3}), f32({2})},        {f32({2, 2, 3}), f32({2, 3}), f32({2})},
                     {f32({0, 3}), f32({2, 3}), f32({2})},     {f32({2, 0}), f32({2, 0}), f32({2})},
                     {f32({2, 3}), f32({7, 3}), special({7})}, {f32({2, 3}), f32({4, 3}), f32({3})}};
  const Cases squares{{f32({3, 3})}};
  const Cases timed_products{
      {f32({32, 128}), f32({128, 128})}, {f32({1024, 1024}), f32({1024, 1024})}, {f32({1024, 1024}), f32({1024})}};
  const Cases timed_layers{{f32({32, 784}), f32({128, 784}), f32({128})},
                           {f32({1000, 1000}), f32({1000, 1000}), f32({1000})}};
  const Cases timed_squares{Case(2, f32({64, 64})), Case(2, f32({1024, 1024}))};
  const Cases timed_doubles{{Input{{32, 128}, float64}, Input{{128, 128}, float64}},
                            {Input{{512, 512}, float64}, Input{{512, 512}, float64}}};
  return {
      {"matmul", [](In a, In b) { return matmul(a, b); }, "a @ b", products, timed_products, Work::product},
      {"matmul_float64", [](In a, In b) { return matmul(a, b); }, "a @ b", {}, timed_doubles, Work::product},
      {"matmul_transposed",
       [](In a, In b) { return matmul(a.t(), b.t()); },
       "a.t() @ b.t()",
       {{f32({3, 2}), f32({4, 3})}},
       timed_squares,
       Work::product},
      {"matmul_self", [](In a) { return matmul(a, a); }, "a @ a", squares},
      {"matmul_gram", [](In a) { return matmul(a.t(), a); }, "a.t() @ a", squares},
      {"linear", [](In a, In b, In c) { return linear(a, b, c); }, "F.linear(a, b, c)", layers, timed_layers,
       Work::product},
      {"linear_relu", [](In a, In b, In c) { return relu(linear(a, b, c)); }, "F.linear(a, b, c).relu()", layers,
       timed_layers, Work::product},
      {"linear_without_bias", [](In a, In b) { return linear(a, b); }, "F.linear(a, b)", {{f32({2, 3}), f32({4, 3})}}},
  };
}

}  // namespace hayate::test
