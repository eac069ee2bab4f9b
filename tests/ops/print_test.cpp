#include <cstdint>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "hayate/core.hpp"
#include "ops/table/input.hpp"
#include "support/catch.hpp"

namespace hayate::test {

TEST_CASE("a tensor prints as an aligned table with its shape, dtype and device") {
  CHECK(to_string(tensor(std::vector<float>{0.5, -12, 3.25, 4}, {2, 2})) ==
        "tensor([[  0.5000, -12.0000],\n"
        "        [  3.2500,   4.0000]], shape=[2, 2], dtype=float32, device=cpu)");
  CHECK(to_string(arange(4).reshape({2, 1, 2})) ==
        "tensor([[[0, 1]],\n\n"
        "        [[2, 3]]], shape=[2, 1, 2], dtype=int64, device=cpu)");
}

TEST_CASE("each dtype prints in its own notation") {
  CHECK_THAT(to_string(arange(2) > 0), StartsWith("tensor([false,  true], shape=[2], dtype=bool"));
  CHECK_THAT(to_string(full({1}, 65, {uint8})), StartsWith("tensor([65], shape=[1], dtype=uint8"));
  CHECK_THAT(to_string(full({}, INT64_MAX)), StartsWith("tensor(9223372036854775807, shape=[], dtype=int64"));
  CHECK_THAT(to_string(arange(3, {float64})), StartsWith("tensor([0., 1., 2.], shape=[3], dtype=float64"));
}

TEST_CASE("extreme values print legibly") {
  CHECK_THAT(to_string(tensor(std::vector{1e-7, 1e12})), StartsWith("tensor([1.0000e-07, 1.0000e+12]"));
  CHECK_THAT(to_string(tensor(std::vector{nan, -inf, 0.5})), StartsWith("tensor([   nan,   -inf, 0.5000]"));
}

TEST_CASE("empty and undefined tensors print, and a gradient is mentioned") {
  CHECK(to_string(zeros({0, 3})) == "tensor([], shape=[0, 3], dtype=float32, device=cpu)");
  CHECK(to_string(Tensor{}) == "tensor(undefined)");
  CHECK_THAT(to_string(ones({1}).set_requires_grad()), EndsWith(", requires_grad)"));
}

TEST_CASE("a large tensor prints its edges") {
  CHECK_THAT(to_string(arange(5000)), StartsWith("tensor([   0,    1,    2, ..., 4997, 4998, 4999], shape=[5000]"));
  const std::string matrix = to_string(arange(10'000).reshape({100, 100}));
  CHECK_THAT(matrix, ContainsSubstring("298,  299],\n        ...,\n        [9700, 9701, 9702, ..., 9797,"));
  CHECK(matrix.size() < 500);
}

TEST_CASE("a long row wraps") {
  std::istringstream text(to_string(arange(200)));
  int lines = 0;
  for (std::string line; std::getline(text, line); ++lines) CHECK(line.substr(0, line.find(", shape")).size() <= 104);
  CHECK(lines > 1);
}

TEST_CASE("printing ignores the stream's locale") {
  struct German : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  std::ostringstream out;
  out.imbue(std::locale(out.getloc(), new German));
  out << full({4096}, 0.25);
  CHECK_THAT(out.str(), ContainsSubstring("0.2500], shape=[4096]"));
}

}  // namespace hayate::test
