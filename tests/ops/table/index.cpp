#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> index_ops() {
  const Cases matrices =
      each_dtype({4, 3}) + Cases{{f32({3, 2, 2})}, {f32({1, 3})}, {f32({0, 3})}, {f32({5})}, {f32({})}};
  const Cases wide{{f32({2, 7})}, {f32({2, 1})}, {f32({2, 0})}, {f32({2, 5, 2})}};
  const Cases timed = small_and_large();

  const Input repeats = listed({4}, {2, 0, 2, 1}, int64);
  Cases gathers{{f32({3, 3, 2}), repeats}, {f32({3, 3}), listed({0}, {0}, int64)}, {f32({3, 3}), f32({2})}};
  for (const DType dtype : all_dtypes) gathers.push_back({Input{{3, 3}, dtype}, repeats});
  const Cases timed_gathers{{f32({128, 128}), listed({32}, {99, 3, 41, 77, 120}, int64)},
                            {f32({1024, 1024}), listed({1024}, {999, 3, 410, 77, 620}, int64)}};
  return {
      {"slice_rows", [](In a) { return a.slice(0, 1, -1); }, "a[1:-1]", matrices, timed, Work::copy},
      {"slice_tail", [](In a) { return a.slice(0, -2); }, "a[-2:]", matrices},
      {"slice_columns", [](In a) { return a.slice(1, 1, 1000); }, "a[:, 1:1000]", wide, timed, Work::copy},
      {"slice_step", [](In a) { return a.slice(1, -2000, 2000, 3); }, "a[:, -2000:2000:3]", wide, timed, Work::copy},
      {"slice_reversed_bounds", [](In a) { return a.slice(1, 3, 1); }, "a[:, 3:1]", wide},
      {"slice_of_slice", [](In a) { return a.slice(1, 1).slice(0, 1); }, "a[1:, 1:]", wide},
      {"overlapping_slices", [](In a) { return a.slice(0, 1) * a.slice(0, 0, -1); }, "a[1:] * a[:-1]", {{f32({5})}}},
      {"subscript", [](In a) { return a[1]; }, "a[1]", matrices},
      {"select", [](In a) { return a.select(-1, -2); }, "a.select(-1, -2)", wide, timed, Work::copy},
      {"index_select_rows", [](In a, In b) { return a.index_select(0, b); }, "a.index_select(0, b)", gathers,
       timed_gathers, Work::copy},
      {"index_select_columns", [](In a, In b) { return a.index_select(1, b); }, "a.index_select(1, b)", gathers,
       timed_gathers, Work::copy},
  };
}

}  // namespace hayate::test
