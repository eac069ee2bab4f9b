// Values are immutable, and handles share slots.
#include <span>
#include <type_traits>
#include <vector>

#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

template <class T>
concept Writable = requires(Tensor other) { std::declval<T>().assign(other); } || requires(Tensor other) {
  std::declval<T>() += other;
} || requires(Tensor other) { std::declval<T>() = other; } || requires { std::declval<T>() *= 2; };
static_assert(Writable<Tensor&>);
static_assert(!Writable<decltype(std::declval<Tensor&>().slice(0, 0, 1))>, "writing into a slice must not compile");

}  // namespace

TEST_CASE("copies of a handle see a write, and snapshots do not") {
  Tensor x = tensor(std::vector<float>{1, 2, 3});
  const Tensor handle = x;  // NOLINT(performance-unnecessary-copy-initialization)
  const std::vector snapshots{x.clone(), x.detach(), x.slice(0, 0), x.reshape({3}), x.to(float32), x.t()};
  x += 10;
  CHECK(handle.to_vector<float>() == std::vector<float>{11, 12, 13});
  for (const Tensor& snapshot : snapshots) CHECK(snapshot.to_vector<float>() == std::vector<float>{1, 2, 3});
}

TEST_CASE("a write keeps the tensor's shape and dtype, or is refused") {
  Tensor counts = zeros({2}, {.dtype = int64});
  counts.assign(full({}, 2.9));
  CHECK(identical(counts, full({2}, 2)));
  CHECK_ERROR(counts *= 0.5, "float32", "int64");
  CHECK_ERROR(counts.assign(zeros({2, 2})), "[2, 2]", "[2]");

  Tensor weight = ones({2}).set_requires_grad();
  CHECK_ERROR(weight -= 1, "NoGrad");
  CHECK(identical(weight, ones({2})));
}

TEST_CASE("a tensor made from host memory does not follow it") {
  std::vector<float> host{1, 2};
  const Tensor from_vector = tensor(host, {2}) * 2;
  const Tensor from_span = tensor(std::span{host}, {2}) * 2;
  host[0] = 100;
  CHECK(from_vector.to_vector<float>() == std::vector<float>{2, 4});
  CHECK(from_span.to_vector<float>() == std::vector<float>{2, 4});
}

TEST_CASE("a step overwrites no weight that something else can see") {
  Perceptron job;
  for (int step = 0; step < 3; ++step) job.step();
  const Tensor weight = job.model.parameters()[0];
  const std::vector<float> before = weight.to_vector<float>();

  const Tensor kept = GENERATE(true, false) ? weight.detach() : weight.detach().flatten();
  const Tensor pending = weight.detach() * 1;
  job.step();
  job.step();
  CHECK(kept.to_vector<float>() == before);
  CHECK(pending.to_vector<float>() == before);
  CHECK(weight.to_vector<float>() != before);
}

TEST_CASE("a step overwrites no memory that another tensor shares") {
  const Tensor source = tensor(std::vector<float>{1, 2, 3, 4});
  Tensor weight = source.reshape({2, 2}).set_requires_grad();
  flush();
  SgdState state;
  weight.sum().backward();
  sgd_update(weight, state, {.lr = 1});
  CHECK(weight.to_vector<float>() == std::vector<float>{0, 1, 2, 3});
  CHECK(source.to_vector<float>() == std::vector<float>{1, 2, 3, 4});
}

TEST_CASE("step() consumes gradients, and one read before it keeps its value") {
  Perceptron job;
  const Tensor weight = job.model.parameters()[0];
  CHECK_ERROR(weight.grad(), "no gradient yet");
  job.loss().backward();
  const Tensor gradient = weight.grad();
  job.adam.step();
  CHECK_ERROR(weight.grad(), "step() consumed");

  Perceptron same;
  same.loss().backward();
  CHECK(relative_error(gradient, same.model.parameters()[0].grad()) < 1e-6);
}

TEST_CASE("optimizer state follows a parameter that is converted") {
  Perceptron converted;
  converted.step();
  converted.model.to(float64);
  converted.inputs = converted.inputs.to(float64);
  converted.step();
  const Tensor weight = converted.model.parameters()[0];

  Perceptron plain;
  plain.step();
  plain.step();
  CHECK(weight.dtype() == float64);
  CHECK(relative_error(weight, plain.model.parameters()[0]) < 1e-5);
}

}  // namespace hayate::test
