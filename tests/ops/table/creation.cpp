// Here the input only supplies a shape, a device and sometimes a dtype.
#include "ops/table/table.hpp"

namespace hayate::test {

std::vector<Op> creation_ops() {
  const Cases shapes{{f32({2, 3})}, {f32({})}, {f32({0, 2})}};
  const Cases dtypes = each_dtype({3});
  const Cases timed = small_and_large();
  return {
      {"zeros", [](In a) { return zeros(a.shape(), {.device = a.device()}); }, "torch.zeros(a.shape)", shapes, timed,
       Work::fill},
      {"ones", [](In a) { return ones(a.shape(), {a.dtype(), a.device()}); }, "torch.ones(a.shape, dtype=a.dtype)",
       dtypes},
      {"full_real", [](In a) { return full(a.shape(), 0.1, {.device = a.device()}); }, "torch.full(a.shape, 0.1)",
       shapes, timed, Work::fill},
      {"full_integer", [](In a) { return full(a.shape(), -7, {.device = a.device()}); }, "torch.full(a.shape, -7)",
       shapes},
      {"full_bool", [](In a) { return full(a.shape(), true, {.device = a.device()}); }, "torch.full(a.shape, True)",
       shapes},
      {"full_like", [](In a) { return full_like(a, 2.7); }, "torch.full_like(a, 2.7)", dtypes},
      {"zeros_like", [](In a) { return zeros_like(a); }, "torch.zeros_like(a)", dtypes},
      {"ones_like", [](In a) { return ones_like(a); }, "torch.ones_like(a)", dtypes},
      {"arange", [](In a) { return arange(a.numel(), {.device = a.device()}); }, "torch.arange(a.numel())", shapes,
       timed, Work::fill},
      {"arange_as",
       [](In a) { return arange(a.numel(), {a.dtype(), a.device()}); },
       "torch.arange(a.numel(), dtype=a.dtype)",
       {{f32({37})}, {Input{{5}, uint8}}}},
  };
}

}  // namespace hayate::test
