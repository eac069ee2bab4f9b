#include <cmath>
#include <hayate/hayate.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

TEST_CASE("Dense multiplies by its [out, in] weight and adds its bias") {
  nn::Dense dense{3, 2};
  dense.weight = nn::Parameter{tensor<float>({1, 2, 3, 4, 5, 6}, {2, 3})};
  nn::init::constant(dense.bias, 0.5);
  CHECK(dense(tensor<float>({1, 0, -1})).to_vector<float>() == std::vector{-1.5F, -1.5F});
  CHECK(dense(ones({4, 5, 3})).shape() == Shape{4, 5, 2});

  dense.bias = {};
  CHECK(dense(ones({1, 3})).to_vector<float>() == std::vector{6.0F, 15.0F});
}

TEST_CASE("Dense starts uniform within 1 / sqrt(in)") {
  manual_seed(1);
  nn::Dense dense{100, 2000};
  CHECK(dense.weight.shape() == Shape{2000, 100});
  for (const Tensor& parameter : dense.parameters()) {
    CHECK_THAT(parameter.max().item<double>(), WithinAbs(0.0995, 0.00051));
    CHECK_THAT(parameter.min().item<double>(), WithinAbs(-0.0995, 0.00051));
  }
}

TEST_CASE("Layers refuse what cannot work") {
  CHECK_ERROR((nn::Dense{0, 3}), "dense", "0 in");
  CHECK_ERROR((nn::Dense{3, -1}), "dense", "-1 out");
  CHECK_ERROR((nn::Dense{3, 1}(zeros({}))), "expected 3 input features", "[]");
  CHECK_ERROR(nn::Dropout{1.5}, "dropout", "1.5");
  CHECK_ERROR(nn::Dropout{NAN}, "dropout", "nan");
}

TEST_CASE("Dropout acts only in training mode") {
  manual_seed(1);
  nn::Dropout dropout{0.2};
  const Tensor x = ones({100, 100});
  const Tensor y = dropout(x);
  CHECK_THAT((y == 0).sum().item<double>(), WithinAbs(2000, 200));
  CHECK(y.max().item<float>() == 1.25F);

  dropout.eval();
  CHECK(identical(dropout(x), x));
}

TEST_CASE("ReLU, Flatten and Softmax apply their ops") {
  const Tensor x = randn({2, 3, 4});
  CHECK(identical(nn::ReLU{}(x), maximum(x, 0)));
  CHECK(identical(nn::Flatten{}(x), x.reshape({2, 12})));
  CHECK(identical(nn::Flatten{0, 1}(x), x.reshape({6, 4})));
  CHECK(identical(nn::Softmax{}(x), softmax(x, 2)));
  CHECK(identical(nn::Softmax{1}(x), softmax(x, 1)));
}

TEST_CASE("cross_entropy gives the mean, or on request the sum or each sample's") {
  const Tensor logits = log(tensor<double>({0.5, 0.5, 0.25, 0.75}, {2, 2}));
  const Tensor labels = tensor<std::int64_t>({1, 0});
  const double ln2 = std::log(2.0);
  CHECK_THAT(nn::cross_entropy(logits, labels).item<double>(), WithinRel(1.5 * ln2, 1e-12));
  CHECK_THAT(nn::cross_entropy(logits, labels, {.reduction = nn::Reduction::sum}).item<double>(),
             WithinRel(3 * ln2, 1e-12));
  CHECK(relative_error(nn::cross_entropy(logits, labels, {.reduction = nn::Reduction::none}),
                       tensor<double>({ln2, 2 * ln2})) < 1e-12);
}

}  // namespace
}  // namespace hayate::test
