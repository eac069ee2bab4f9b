#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> view_ops() {
  const Cases matrices = each_dtype({2, 3}) + Cases{{f32({1, 6})}, {f32({0, 3})}};
  const Cases cubes{{f32({2, 3, 2})}, {Input{{2, 3, 2}, uint8}}, {f32({2, 1, 3})}, {f32({2, 0, 3})}};
  const Cases ranks{{f32({})}, {f32({3})}, {f32({2, 1})}, {f32({2, 1, 2, 2})}};
  const Cases columns = each_dtype({2, 1}) + Cases{{f32({2, 3})}, {f32({0, 1})}, {f32({2, 2})}};
  const Cases timed = small_and_large();
  const Cases timed_cubes{{f32({8, 16, 32})}, {f32({64, 128, 128})}};
  const Cases timed_columns{{f32({32, 1})}, {f32({8192, 1})}};
  return {
      {"reshape", [](In a) { return a.reshape({-1, 2}); }, "a.reshape(-1, 2)", matrices + ranks, timed, Work::copy},
      {"reshape_to_scalar", [](In a) { return a.reshape({}); }, "a.reshape(())", {{f32({1, 1})}, {f32({2})}}},
      {"flatten", [](In a) { return a.flatten(); }, "a.flatten()", cubes + ranks},
      {"flatten_from_1", [](In a) { return a.flatten(1); }, "a.flatten(1)", cubes + ranks},
      {"flatten_to_1", [](In a) { return a.flatten(0, -2); }, "a.flatten(0, -2)", cubes},
      {"squeeze", [](In a) { return a.squeeze(-1); }, "a.squeeze(-1)", ranks},
      {"unsqueeze_first", [](In a) { return a.unsqueeze(0); }, "a.unsqueeze(0)", ranks},
      {"unsqueeze_last", [](In a) { return a.unsqueeze(-1); }, "a.unsqueeze(-1)", ranks},
      {"t", [](In a) { return a.t(); }, "a.t()", matrices + ranks + Cases{{f32({17, 35})}}, timed, Work::copy},
      {"transpose", [](In a) { return a.transpose(0, -1); }, "a.transpose(0, -1)", cubes + ranks},
      {"permute", [](In a) { return a.permute({2, 0, -2}); }, "a.permute(2, 0, -2)", cubes, timed_cubes, Work::copy},
      {"permute_rank_8",
       [](In a) { return a.permute({7, 0, 5, 2, 3, 6, 1, 4}); },
       "a.permute(7, 0, 5, 2, 3, 6, 1, 4)",
       {{f32({2, 2, 1, 2, 1, 2, 1, 3})}}},
      {"expand", [](In a) { return a.expand({2, -1, 3}); }, "a.expand(2, -1, 3)", columns},
      {"expand_scalar", [](In a) { return a.expand({2, 3}); }, "a.expand(2, 3)", {{f32({})}, {f32({3})}}},
      {"expand_columns",
       [](In a) { return a.expand({-1, 128}); },
       "a.expand(-1, 128)",
       {{f32({1, 1})}},
       timed_columns,
       Work::fill},
      {"t_reshape", [](In a) { return a.t().reshape({2, 3}); }, "a.t().reshape(2, 3)", {{f32({2, 3})}}},
      {"t_add", [](In a, In b) { return a.t() + b; }, "a.t() + b", {{f32({2, 3}), f32({3, 2})}}},
  };
}

}  // namespace hayate::test
