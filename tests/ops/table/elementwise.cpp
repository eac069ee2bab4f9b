#include "ops/table/table.hpp"

namespace hayate::test {
namespace {

Cases unary(Fill fill = Fill::mixed) {
  return each_dtype({4}, fill) + Cases{{f32({3, 7}, fill)}, {f32({}, fill)}, {f32({0, 3})}, {special({7})}};
}

/// Every pair of dtypes. A tensor with no dimension has a weaker say in the result's dtype.
Cases promotions(const Shape& second) {
  Cases cases;
  for (const DType a : all_dtypes) {
    for (const DType b : all_dtypes) cases.push_back({Input{{3}, a}, Input{second, b}});
  }
  return cases;
}

Cases binary() {
  return promotions({3}) + Cases{{f32({2, 3}), f32({3})},         {f32({2, 1}), f32({2, 3})},
                                 {f32({2, 1, 2}), f32({3, 1})},   {f32({}), f32({3})},
                                 {f32({}), Input{{}, float64}},   {f32({0, 3}), f32({1, 3})},
                                 {special({7, 1}), special({7})}, {f32({2, 3}), f32({2})}};
}

Cases selections() {
  const Input mask{{2, 3}, boolean};
  Cases cases{{mask, f32({2, 3}), f32({2, 3})},
              {Input{{2, 1}, boolean}, f32({3}), f32({})},
              {Input{{}, boolean}, f32({3}), f32({2, 1})},
              {Input{{0}, boolean}, f32({0}), f32({1})},
              {Input{{2, 1}, boolean}, special({7}), f32({7})},
              {f32({3}), f32({3}), f32({3})}};
  for (const Case& pair : promotions({3})) cases.push_back({Input{{3}, boolean}, pair[0], pair[1]});
  return cases;
}

/// A snapshot of `target` after `assignment` has written to it.
template <class Assignment>
Tensor assigned(In target, Assignment assignment) {
  const NoGrad no_grad;
  Tensor copy = target.detach();
  assignment(copy);
  return copy;
}

std::vector<Op> unary_ops() {
  const Cases timed = small_and_large();
  const Cases timed_positive = small_and_large(1, Fill::positive);
  const Cases at_zero{{f32({6}, Fill::ties)}};
  const Cases around_six{{listed({6}, {-1, 0, 0.5, 5.5, 6, 6.5})}};
  const Cases far_out{{f32({9}, Fill::large)}, {listed({3}, {0x1p-20, -0x1p-12, 0x1p-16})}};
  const Cases to_limits{{f32({3, 7})}, {listed({1}, {88})}, {listed({1}, {-87})}, {listed({3}, {-200, 1000, 0})}};
  const Cases near_one{{listed({2}, {1 + 0x1p-20, 1 - 0x1p-20})}, {listed({2}, {0x1p-120, 0x1p120})}};
  return {
      {"neg", [](In a) { return -a; }, "-a", unary(), timed},
      {"abs", [](In a) { return a.abs(); }, "a.abs()", unary() + at_zero, timed},
      {"square", [](In a) { return a.square(); }, "a.square()", unary(), timed},
      {"sqrt", [](In a) { return a.sqrt(); }, "a.sqrt()", unary(Fill::positive), timed_positive},
      {"exp", [](In a) { return a.exp(); }, "a.exp()", unary(Fill::ties) + to_limits, timed},
      {"log", [](In a) { return a.log(); }, "a.log()", unary(Fill::positive) + near_one, timed_positive},
      {"sin", [](In a) { return sin(a); }, "a.sin()", unary() + far_out, timed},
      {"cos", [](In a) { return cos(a); }, "a.cos()", unary() + far_out, timed},
      {"tanh", [](In a) { return a.tanh(); }, "a.tanh()", unary() + far_out, timed},
      {"relu", [](In a) { return a.relu(); }, "a.relu()", unary() + at_zero, timed},
      {"relu6", [](In a) { return relu6(a); }, "F.relu6(a)", unary(Fill::positive) + around_six, timed},
      {"logical_not", [](In a) { return logical_not(a); }, "a.logical_not()", unary(Fill::ties), timed},
      {"isnan", [](In a) { return isnan(a); }, "a.isnan()", unary(), timed},
      {"isfinite", [](In a) { return isfinite(a); }, "a.isfinite()", unary(), timed},
  };
}

std::vector<Op> binary_ops() {
  const Cases timed = small_and_large(2);
  const Cases timed_bias{{f32({32, 128}), f32({128})}, {f32({1024, 1024}), f32({1024})}};
  const Cases timed_where{{Input{{32, 128}, boolean}, f32({32, 128}), f32({32, 128})},
                          {Input{{1024, 1024}, boolean}, f32({1024, 1024}), f32({1024, 1024})}};
  const Cases tied = binary() + Cases{{f32({4, 1}, Fill::ties), f32({4}, Fill::ties)}};
  const Cases by_zero{{Input{{4, 1}, int64, Fill::ties}, Input{{4}, int64, Fill::ties}}};
  return {
      {"add", [](In a, In b) { return a + b; }, "a + b", binary() + promotions({}), timed + timed_bias},
      {"sub", [](In a, In b) { return a - b; }, "a - b", binary(), timed},
      {"mul", [](In a, In b) { return a * b; }, "a * b", binary(), timed},
      {"div", [](In a, In b) { return a / b; }, "a / b", binary() + by_zero, timed},
      {"maximum", [](In a, In b) { return maximum(a, b); }, "a.maximum(b)", tied, timed},
      {"minimum", [](In a, In b) { return minimum(a, b); }, "a.minimum(b)", tied, timed},
      {"eq", [](In a, In b) { return a == b; }, "a == b", tied, timed},
      {"ne", [](In a, In b) { return a != b; }, "a != b", tied, timed},
      {"lt", [](In a, In b) { return a < b; }, "a < b", tied, timed},
      {"le", [](In a, In b) { return a <= b; }, "a <= b", tied, timed},
      {"gt", [](In a, In b) { return a > b; }, "a > b", tied, timed},
      {"ge", [](In a, In b) { return a >= b; }, "a >= b", tied, timed},
      {"logical_and", [](In a, In b) { return logical_and(a, b); }, "a.logical_and(b)", tied, timed},
      {"logical_or", [](In a, In b) { return logical_or(a, b); }, "a.logical_or(b)", tied, timed},
      {"where", [](In a, In b, In c) { return where(a, b, c); }, "torch.where(a, b, c)", selections(), timed_where},
      {"reuse", [](In a) { return a * a / (a + a); }, "a * a / (a + a)", {{f32({5})}}},
      {"chain",
       [](In a, In b) { return tanh(a * b + 1) * a; },
       "(a * b + 1).tanh() * a",
       {{f32({2, 3}), f32({3})}},
       timed},
  };
}

std::vector<Op> scalar_ops() {
  const Cases tensors = each_dtype({3}) + Cases{{Input{{}, uint8}}, {Input{{}, float64}}, {special({7})}};
  const Cases with_mask{{Input{{4}, boolean}, f32({4})}, {Input{{4}, boolean}, Input{{4}, uint8}}};
  return {
      {"add_bool", [](In a) { return a + true; }, "a + True", tensors},
      {"add_integer", [](In a) { return a + 3; }, "a + 3", tensors},
      {"mul_real", [](In a) { return a * 0.1; }, "a * 0.1", tensors, small_and_large()},
      {"integer_sub", [](In a) { return 2 - a; }, "2 - a", tensors},
      {"div_integer", [](In a) { return a / 3; }, "a / 3", tensors},
      {"real_div", [](In a) { return 0.7 / a; }, "0.7 / a", tensors},
      {"maximum_real", [](In a) { return maximum(a, 0.5); }, "a.clamp(min=0.5)", tensors},
      {"integer_minimum", [](In a) { return minimum(2, a); }, "a.clamp(max=2)", tensors},
      {"eq_integer", [](In a) { return a == 1; }, "a == 1", tensors},
      {"real_lt", [](In a) { return 0.5 < a; }, "0.5 < a", tensors},
      {"where_real", [](In a, In b) { return where(a, b, 0.1); }, "torch.where(a, b, 0.1)", with_mask},
      {"where_integers", [](In a) { return where(a, 1, -2); }, "torch.where(a, 1, -2)", {{Input{{4}, boolean}}}},
      {"where_reals", [](In a) { return where(a, 0.5, 2); }, "torch.where(a, 0.5, 2)", {{Input{{4}, boolean}}}},
  };
}

std::vector<Op> conversion_ops() {
  const Cases in_range = each_dtype({5}, Fill::positive);
  const Cases any = each_dtype({5}) + Cases{{f32({})}, {f32({0})}};
  const Cases timed_pixels{{Input{{32, 784}, uint8}}, {Input{{1024, 1024}, uint8}}};
  return {
      {"to_bool", [](In a) { return a.to(boolean); }, "a.bool()", unary(Fill::ties)},
      {"to_uint8", [](In a) { return a.to(uint8); }, "a.byte()",
       in_range + Cases{{listed({3}, {-1, 256, 300}, int64)}}},
      {"to_int64", [](In a) { return a.to(int64); }, "a.long()", any},
      {"to_float32", [](In a) { return a.to(float32); }, "a.float()", any, timed_pixels},
      {"to_float64", [](In a) { return a.to(float64); }, "a.double()", any + Cases{{special({7})}}, small_and_large()},
      {"clone", [](In a) { return a.clone(); }, "a.clone()", any},
      {"detach", [](In a) { return a.detach(); }, "a.detach()", any},
  };
}

std::vector<Op> assignment_ops() {
  const Cases pairs{{f32({2, 3}), f32({3})},       {f32({3}), Input{{3}, float64}},
                    {f32({3}), Input{{3}, int64}}, {Input{{3}, uint8}, Input{{3}, uint8}},
                    {Input{{3}, int64}, f32({3})}, {f32({3}), f32({2, 3})}};
  const Cases single{{f32({3})}, {Input{{3}, int64}}};
  return {
      {"assign", [](In a, In b) { return assigned(a, [&](Tensor& x) { x.assign(b); }); }, "own(a).copy_(own(b))",
       pairs},
      {"add_assign", [](In a, In b) { return assigned(a, [&](Tensor& x) { x += b; }); }, "own(a).add_(own(b))", pairs},
      {"sub_assign", [](In a, In b) { return assigned(a, [&](Tensor& x) { x -= b; }); }, "own(a).sub_(own(b))", pairs},
      {"mul_assign", [](In a, In b) { return assigned(a, [&](Tensor& x) { x *= b; }); }, "own(a).mul_(own(b))", pairs},
      {"div_assign", [](In a, In b) { return assigned(a, [&](Tensor& x) { x /= b; }); }, "own(a).div_(own(b))", pairs},
      {"add_assign_integer", [](In a) { return assigned(a, [](Tensor& x) { x += 2; }); }, "own(a).add_(2)", single},
      {"sub_assign_real", [](In a) { return assigned(a, [](Tensor& x) { x -= 0.1; }); }, "own(a).sub_(0.1)", single},
      {"mul_assign_integer", [](In a) { return assigned(a, [](Tensor& x) { x *= 3; }); }, "own(a).mul_(3)", single},
      {"div_assign_integer", [](In a) { return assigned(a, [](Tensor& x) { x /= 4; }); }, "own(a).div_(4)", single},
  };
}

}  // namespace

std::vector<Op> elementwise_ops() {
  std::vector<Op> ops;
  for (const auto& group : {unary_ops(), binary_ops(), scalar_ops(), conversion_ops(), assignment_ops()}) {
    ops.insert(ops.end(), group.begin(), group.end());
  }
  return ops;
}

}  // namespace hayate::test
