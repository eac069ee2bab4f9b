// The life of the graph that backward() walks.
#include <vector>

#include "hayate/core.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace hayate::test {

TEST_CASE("200,000 chained ops are freed without recursion") {
  const Tensor x = ones({}).set_requires_grad();
  Tensor y = x;
  for (int i = 0; i < 200'000; ++i) y = y + 1;
  if (GENERATE(true, false)) {
    y.backward();
    CHECK(x.grad().item<float>() == 1);
  }
  CHECK(y.item<float>() == 200'001);
  y = {};
}

TEST_CASE("a value used along many paths is visited once, with their sum") {
  const Tensor x = full({}, 1.0, {.dtype = float64}).set_requires_grad();
  Tensor y = x;
  for (int i = 0; i < 50; ++i) y = y + y;
  y.backward();
  CHECK(x.grad().item<double>() == 0x1p50);
}

TEST_CASE("a second backward() needs retain_graph, unless nothing was saved") {
  const Tensor x = full({2}, 3.0).set_requires_grad();
  const Tensor loss = (x * x).sum();
  loss.backward({.retain_graph = true});
  loss.backward();
  CHECK(x.grad().to_vector<float>() == std::vector<float>{12, 12});
  CHECK_ERROR(loss.backward(), "retain_graph");
  CHECK_ERROR((loss + x.sum()).backward(), "retain_graph");
  CHECK(x.grad().to_vector<float>() == std::vector<float>{12, 12});

  const Tensor column = x.reshape({2, 1});
  for (int pass = 0; pass < 2; ++pass) (column * 2).sum().backward();
  CHECK(x.grad().to_vector<float>() == std::vector<float>{16, 16});
}

TEST_CASE("a running loss grows no graph, even if it is added to before backward()") {
  const Tensor x = ones({}).set_requires_grad();
  Tensor running = zeros({});
  const auto bytes_after = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      const Tensor loss = x * x;
      running = running * 0.5 + loss * 0.5;  // each product saves a tensor
      loss.backward();
      flush();
    }
    return execution_stats().tensor_bytes;
  };
  const std::int64_t early = bytes_after(200);
  CHECK(bytes_after(200) == early);
}

TEST_CASE("a leaf that stops requiring a gradient keeps the one that it has, and takes no more") {
  Tensor x = full({}, 3.0).set_requires_grad();
  const Tensor square = x * x;
  const Tensor triple = x * 3;
  (x * 2).backward();
  x.set_requires_grad(false);
  triple.backward();
  CHECK(x.grad().item<float>() == 2);
  x.set_requires_grad();
  square.backward();
  CHECK(x.grad().item<float>() == 8);
}

TEST_CASE("backward() uses the values of the forward pass, whatever is written later") {
  Tensor x = full({}, 3.0).set_requires_grad();
  const Tensor loss = x * x;
  {
    const NoGrad no_grad;
    x += 100;
  }
  flush();
  loss.backward();
  CHECK(x.grad().item<float>() == 6);
}

TEST_CASE("NoGrad and detach() cut the graph, and clone() and += do not") {
  const Tensor x = full({}, 3.0).set_requires_grad();
  {
    const NoGrad outer;
    {
      const NoGrad inner;
    }
    CHECK_FALSE((x * x).requires_grad());
  }
  Tensor total = zeros({});
  total += x.clone() * x.detach();
  total.backward();
  CHECK(x.grad().item<float>() == 3);
  CHECK_ERROR(total.grad(), "only leaves");
  CHECK_ERROR(x.detach().backward(), "requires a gradient");
}

}  // namespace hayate::test
