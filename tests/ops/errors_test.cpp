// An error comes at the call, and names the op, what was expected and what came.
#include "support/errors.hpp"

#include <cstdint>
#include <string>
#include <vector>

#include "hayate/core.hpp"
#include "ops/table/input.hpp"

namespace hayate::test {

TEST_CASE("creation refuses impossible shapes and values") {
  CHECK_ERROR(zeros({2, -3}), "zeros:", "[2, -3]", "negative");
  CHECK_ERROR(ones({-1}), "ones:", "[-1]");
  CHECK_ERROR(full({-1}, 2), "full:", "[-1]");
  CHECK_ERROR(full({1}, nan, {int64}), "full:", "nan", "int64");
  CHECK_ERROR(full({1}, 300, {uint8}), "full:", "300", "uint8");
  CHECK_ERROR(arange(-4), "arange:", "-4");
  CHECK_ERROR(tensor(std::vector<float>(5), {2, 3}), "tensor:", "[2, 3]", "6", "5");
  CHECK_ERROR(zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}), "at most 8 dimensions");
  CHECK_ERROR(Device("gpu"), "device:", "cuda:N", "\"gpu\"");
}

TEST_CASE("a tensor past 2^31 elements is refused, whichever op would make it") {
  const char* const limit = "limit of 2147483647 elements";
  constexpr std::int64_t side = 50'000;
  const Tensor column = ones({side, 1});
  CHECK_ERROR(zeros({std::int64_t{1} << 31}), "2147483648", limit);
  CHECK_ERROR(zeros({(std::int64_t{1} << 32) + 1}), "4294967297", limit);
  CHECK_ERROR(zeros({side, side}), "zeros:", "[50000, 50000]", limit);
  CHECK_ERROR(zeros({65536, 65536, 65536, 65536}), "zeros:", limit);
  CHECK_ERROR(rand({side, side}), "rand:", limit);
  CHECK_ERROR(randperm(std::int64_t{1} << 31), limit);
  CHECK_ERROR(arange(std::int64_t{1} << 31), limit);
  CHECK_ERROR(column.expand({side, side}), "expand:", limit);
  CHECK_ERROR(column + column.t(), "add:", limit);
  CHECK_ERROR(where(column > 0, column.t(), 0), "where:", limit);
  CHECK_ERROR(matmul(column, column.t()), "matmul:", limit);
  CHECK_ERROR(linear(column, column), limit);
  CHECK_ERROR(column.index_select(1, zeros({side}, {int64})), "index_select:", limit);
}

TEST_CASE("elementwise ops name the shapes that do not broadcast") {
  const Tensor a = ones({2, 3});
  const Tensor b = ones({4});
  CHECK_ERROR(a + b, "add:", "[2, 3] and [4]", "broadcast");
  CHECK_ERROR(a - b, "sub:", "[2, 3] and [4]");
  CHECK_ERROR(a * b, "mul:", "[2, 3] and [4]");
  CHECK_ERROR(a / b, "div:", "[2, 3] and [4]");
  CHECK_ERROR(maximum(a, b), "maximum:", "[2, 3] and [4]");
  CHECK_ERROR(minimum(a, b), "minimum:", "[2, 3] and [4]");
  CHECK_ERROR(a == b, "equal:", "[2, 3] and [4]");
  CHECK_ERROR(a != b, "not_equal:", "[2, 3] and [4]");
  CHECK_ERROR(a < b, "less:", "[2, 3] and [4]");
  CHECK_ERROR(a <= b, "less_equal:", "[2, 3] and [4]");
  CHECK_ERROR(a > b, "greater:", "[2, 3] and [4]");
  CHECK_ERROR(a >= b, "greater_equal:", "[2, 3] and [4]");
  CHECK_ERROR(logical_and(a, b), "logical_and:", "[2, 3] and [4]");
  CHECK_ERROR(logical_or(a, b), "logical_or:", "[2, 3] and [4]");
  CHECK_ERROR(a.to(boolean) + b.to(boolean), "add:", "[2, 3] and [4]");
  CHECK_ERROR(where(a > 0, b, 0), "where:", "[2, 3] and [4]");
}

TEST_CASE("elementwise ops refuse operands that make no sense") {
  const Tensor truths = ones({2}, {boolean});
  CHECK_ERROR(-truths, "neg:", "bool");
  CHECK_ERROR(abs(truths), "abs:", "bool");
  CHECK_ERROR(relu(truths), "relu:", "bool");
  CHECK_ERROR(truths - ones_like(truths), "sub:", "bool");
  CHECK_ERROR(where(ones({2}), 1, 0), "where:", "bool", "float32");
  CHECK_ERROR(maximum(1, 2), "maximum:", "at least one tensor");
  CHECK_ERROR(exp(Tensor{}), "undefined");
  CHECK_ERROR(truths + Tensor{}, "undefined");
}

TEST_CASE("assignment refuses what does not fit") {
  Tensor counts = zeros({3}, {int64});
  CHECK_ERROR(counts.assign(ones({2, 3})), "assign:", "[2, 3]", "[3]");
  CHECK_ERROR(counts *= 0.5, "assign:", "float32", "int64");
}

TEST_CASE("reads refuse what the tensor does not have") {
  CHECK_ERROR(ones({2, 3}).item<float>(), "item:", "one element", "[2, 3]");
  CHECK_ERROR(full({}, nan).item<int>(), "item:", "nan", "does not fit");
  CHECK_ERROR(full({}, 3e9).item<int>(), "item:", "does not fit");
  CHECK_ERROR(full({}, -1.0).item<unsigned>(), "item:", "does not fit");
  CHECK_ERROR(ones({2, 3}).size(2), "size:", "dimension 2", "[2, 3]");
  CHECK_ERROR(ones({}).size(0), "size:", "scalar");
}

TEST_CASE("views name the shape and the bad argument") {
  const Tensor x = ones({2, 3, 4});
  CHECK_ERROR(x.reshape({5, 5}), "reshape:", "[2, 3, 4]", "[5, 5]");
  CHECK_ERROR(x.reshape({5, -1}), "reshape:", "[2, 3, 4]", "[5, -1]");
  CHECK_ERROR(x.reshape({-1, -1}), "reshape:", "[-1, -1]");
  CHECK_ERROR(zeros({0, 3}).reshape({0, -1}), "reshape:", "[0, -1]");
  CHECK_ERROR(x.flatten(2, 1), "flatten:", "start_dim 2", "end_dim 1");
  CHECK_ERROR(x.flatten(3), "flatten:", "dimension 3", "[2, 3, 4]");
  CHECK_ERROR(x.squeeze(-4), "squeeze:", "dimension -4", "[2, 3, 4]");
  CHECK_ERROR(x.unsqueeze(4), "unsqueeze:", "dimension 4", "[2, 3, 4]");
  CHECK_ERROR(x.permute({0, 1}), "permute:", "3 dimensions", "got 2");
  CHECK_ERROR(x.permute({0, 1, -2}), "permute:", "dimension 1", "twice");
  CHECK_ERROR(x.transpose(0, 3), "transpose:", "dimension 3", "[2, 3, 4]");
  CHECK_ERROR(x.t(), "t:", "[2, 3, 4]", "transpose");
  CHECK_ERROR(x.expand({2, 6, 4}), "expand:", "[2, 3, 4]", "[2, 6, 4]");
  CHECK_ERROR(x.expand({3, 4}), "expand:", "[2, 3, 4]", "[3, 4]");
  CHECK_ERROR(x.expand({-1, 2, 3, 4}), "expand:", "[-1, 2, 3, 4]");
}

TEST_CASE("indexing names the shape and the bad argument") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(x.slice(2, 0), "slice:", "dimension 2", "[2, 3]");
  CHECK_ERROR(x.slice(0, 0, 2, 0), "slice:", "positive step", "got 0");
  CHECK_ERROR(x.select(1, -4), "select:", "index -4", "[2, 3]");
  CHECK_ERROR(x[2], "select:", "index 2", "[2, 3]");
  CHECK_ERROR(x[0][0][0], "select:", "scalar");
  CHECK_ERROR(x.index_select(0, ones({2})), "index_select:", "int64", "float32");
  CHECK_ERROR(x.index_select(0, ones({2, 2}, {int64})), "index_select:", "vector", "[2, 2]");
}

TEST_CASE("reductions name the shape and the bad argument") {
  const Tensor x = ones({2, 3});
  const Tensor empty = ones({0, 3});
  CHECK_ERROR(x.sum(2), "sum:", "dimension 2", "[2, 3]");
  CHECK_ERROR(x.sum({1, -1}), "sum:", "dimension 1", "twice");
  CHECK_ERROR(x.mean(-3), "mean:", "dimension -3", "[2, 3]");
  CHECK_ERROR(x.var(2), "var:", "dimension 2", "[2, 3]");
  CHECK_ERROR(x.amax(2), "amax:", "dimension 2", "[2, 3]");
  CHECK_ERROR(x.argmin(2), "argmin:", "dimension 2", "[2, 3]");
  CHECK_ERROR(arange(3).mean(), "mean:", "int64", "to(float32)");
  CHECK_ERROR(arange(3).var(), "var:", "int64", "to(float32)");
  CHECK_ERROR(empty.max(), "max:", "[0, 3]");
  CHECK_ERROR(empty.min(), "min:", "[0, 3]");
  CHECK_ERROR(empty.amin(0), "amin:", "[0, 3]");
  CHECK_ERROR(empty.argmax(0), "argmax:", "[0, 3]");
}

TEST_CASE("products name both operands") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(matmul(x, ones({4, 5})), "matmul:", "[2, 3]", "[4, 5]");
  CHECK_ERROR(matmul(x, ones({})), "matmul:", "[2, 3]", "[]");
  CHECK_ERROR(matmul(x, ones({2, 3, 4})), "matmul:", "[2, 3]", "[2, 3, 4]");
  CHECK_ERROR(matmul(x, ones({3}, {float64})), "matmul:", "float32", "float64");
  CHECK_ERROR(matmul(arange(3), arange(3)), "matmul:", "int64");
  CHECK_ERROR(linear(x, ones({5, 4})), "linear:", "4 input features", "[2, 3]");
  CHECK_ERROR(linear(x, ones({3})), "linear:", "[out, in]", "[3]");
  CHECK_ERROR(linear(x, ones({5, 3}), ones({4})), "linear:", "bias", "[5]", "[4]");
  CHECK_ERROR(linear(x, ones({5, 3}), ones({5}, {float64})), "linear:", "float32", "float64");
}

TEST_CASE("the softmax family names its logits and targets") {
  const Tensor logits = ones({2, 3});
  CHECK_ERROR(softmax(logits, 2), "softmax:", "dimension 2", "[2, 3]");
  CHECK_ERROR(log_softmax(arange(3), 0), "log_softmax:", "int64");
  CHECK_ERROR(logsumexp(logits, 2), "logsumexp:", "dimension 2", "[2, 3]");
  CHECK_ERROR(logsumexp(logits, {0, 0}), "logsumexp:", "twice");
  CHECK_ERROR(cross_entropy_per_sample(logits, arange(3)), "cross_entropy:", "[2]", "[2, 3]", "[3]");
  CHECK_ERROR(cross_entropy_per_sample(logits, ones({2})), "cross_entropy:", "int64", "float32 [2]");
  CHECK_ERROR(cross_entropy_per_sample(logits, ones({2}, {boolean})), "cross_entropy:", "int64", "bool");
  CHECK_ERROR(cross_entropy_per_sample(ones({}), arange(1)), "cross_entropy:", "scalar");
}

TEST_CASE("random ops name the bad argument") {
  CHECK_ERROR(rand({2}, {int64}), "rand:", "int64");
  CHECK_ERROR(randn({-2}), "randn:", "[-2]");
  CHECK_ERROR(randint(5, 5, {2}), "randint:", "[5, 5)");
  CHECK_ERROR(randint(INT64_MIN, INT64_MAX, {2}), "randint:", "2^32");
  CHECK_ERROR(randint(0, 257, {2}, {uint8}), "randint:", "[0, 257)", "uint8");
  CHECK_ERROR(randperm(-1), "randperm:", "-1");
  CHECK_ERROR(dropout(ones({2}), 1.5), "dropout:", "1.5");
  CHECK_ERROR(dropout(ones({2}), nan), "dropout:", "nan");
  CHECK_ERROR(dropout(arange(2)), "dropout:", "int64");
}

TEST_CASE("updates need a parameter with a gradient, and state that fits it") {
  Tensor constant = ones({2});
  Tensor parameter = ones({2}).set_requires_grad();
  SgdState sgd;
  AdamState adam;
  CHECK_ERROR(sgd_update(constant, sgd, {}), "sgd:", "requires a gradient");
  CHECK_ERROR(adam_update(parameter, adam, {}), "adam:", "backward()");
  parameter.set_grad(ones({2}));
  sgd.momentum_buffer = zeros({3});
  CHECK_ERROR(sgd_update(parameter, sgd, {.momentum = 0.9}), "sgd:", "[2]", "[3]");
  CHECK_ERROR(check_finite_loss(constant), "loss:", "[2]");
}

TEST_CASE("an index or a label out of range is an error at the next read") {
  const std::int64_t bad = GENERATE(std::int64_t{3}, std::int64_t{-1}, std::int64_t{1} << 32);
  const Tensor index = tensor(std::vector<std::int64_t>{0, bad, 1});
  const Tensor x = ones({3, 3}, {GENERATE(float32, float64)});
  CHECK_ERROR(x.index_select(0, index).to_vector<float>(), "index_select:", std::to_string(bad));
  CHECK_ERROR(x.index_select(1, index).to_vector<float>(), "index_select:", std::to_string(bad));
  CHECK_ERROR(cross_entropy_per_sample(x, index).to_vector<float>(), "cross_entropy:", std::to_string(bad));
  CHECK(x.sum().item<float>() == 9);
}

}  // namespace hayate::test
