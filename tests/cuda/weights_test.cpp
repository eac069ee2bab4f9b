// Weight files, to and from the GPU.
#include <vector>

#include "cuda/gpu.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"
#include "support/scoped.hpp"

namespace hayate::test {

TEST_CASE("a model saved on the GPU loads on either device, and stays there", "[training][weights]") {
  const TempFolder folder;
  Perceptron trained(8, 4);
  trained.move_to(gpu());
  trained.step();
  nn::save(trained.model, folder / "model");

  for (const Device device : {Device{}, gpu()}) {
    Perceptron loaded(8, 4);
    loaded.move_to(device);
    nn::load(loaded.model, folder / "model");
    CHECK(loaded.weights() == trained.weights());
    CHECK(loaded.model.parameters().front().device() == device);
  }

  trained.labels = full_like(trained.labels, Perceptron::classes);
  trained.step();
  CHECK_ERROR(nn::save(trained.model, folder / "spoilt"), "label 10");
  CHECK(!exists(folder / "spoilt"));
}

TEST_CASE("a transposed or broadcast tensor on the GPU is saved by its values", "[training][weights]") {
  const TempFolder folder;
  const Tensor matrix = arange(15).reshape({3, 5}).to(float32).to(gpu());
  for (const Tensor& view : {matrix.t(), matrix[1].expand({4, 5})}) {
    nn::save({{"view", view}}, folder / "view");
    const Tensor loaded = zeros_like(view);
    nn::load({{"view", loaded}}, folder / "view");
    CHECK(identical(loaded, view));
  }
}

}  // namespace hayate::test
