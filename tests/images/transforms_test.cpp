#include <cmath>
#include <cstdint>
#include <set>
#include <vector>

#include "hayate/hayate.hpp"
#include "images/subject.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

namespace data = datasets;

/// Two images of 3 x 4, which count from 1.
Tensor counting() { return arange(24, {.dtype = float32}).reshape({2, 1, 3, 4}) + 1; }

/// `uniform` has the numbers of each image in turn.
Tensor applied(const data::Transform& transform, const Tensor& images, const std::vector<float>& uniform = {}) {
  return transform.apply(there(images), there(tensor(uniform, {images.size(0), transform.draws}))).to(Device{});
}

Tensor images_of(const std::vector<float>& values, std::int64_t height, std::int64_t width) {
  return tensor(values).reshape({-1, 1, height, width});
}

/// Copies of one image, labelled with their numbers, under every random transform.
data::Dataset augmented(std::int64_t count) {
  const Tensor image = rand({1, 3, 8, 8}, 1, 0);
  return data::from_tensors(image.expand({count, 3, 8, 8}), arange(count))
      .transformed({data::random_crop(6, {.padding = 1}), data::random_horizontal_flip(), data::random_brightness(0.3),
                    data::random_contrast(0.2, 1.8), data::cutout(2), data::standardize()});
}

/// The next epoch's inputs, in the order of their labels.
std::vector<std::vector<double>> epoch_of(data::Loader& loader) {
  std::vector<std::vector<double>> inputs(loader.dataset().size());
  for (const auto [x, y] : loader) {
    const std::vector<double> values = x.to_vector<double>();
    const std::int64_t each = x.numel() / x.size(0);
    for (auto from = values.begin(); const std::int64_t label : y.to_vector<std::int64_t>()) {
      inputs.at(label).assign(from, from + each);
      from += each;
    }
  }
  return inputs;
}

}  // namespace

TEST_CASE("pad and center_crop place each image alike", "[images]") {
  const Tensor padded = applied(data::pad({1, 2}), counting());
  CHECK(padded.shape() == Shape{2, 1, 5, 8});
  CHECK(identical(padded.slice(2, 1, 4).slice(3, 2, 6), counting()));
  CHECK(identical(padded.abs().sum(), counting().sum()));
  CHECK(identical(applied(data::center_crop({1, 2}), counting()), images_of({6, 7, 18, 19}, 1, 2)));
  // torchvision rounds a half to even: the margins of 0.5 and 1.5 become 0 and 2.
  CHECK(identical(applied(data::center_crop({2, 1}), counting()), images_of({3, 7, 15, 19}, 2, 1)));
}

TEST_CASE("random_crop reaches from the first corner of the padded image to the last", "[images]") {
  const std::vector corners{0.0F, 0.0F, std::nextafter(1.0F, 0.0F), std::nextafter(1.0F, 0.0F)};
  CHECK(identical(applied(data::random_crop(2), counting(), corners), images_of({1, 2, 5, 6, 19, 20, 23, 24}, 2, 2)));
  CHECK(identical(applied(data::random_crop(2, {.padding = 1}), counting(), corners),
                  images_of({0, 0, 0, 1, 24, 0, 0, 0}, 2, 2)));
}

TEST_CASE("random_horizontal_flip mirrors the images whose number is below p", "[images]") {
  const Tensor rows = images_of({1, 2, 3, 4, 5, 6}, 1, 3);
  CHECK(
      identical(applied(data::random_horizontal_flip(0.25), rows, {0.2F, 0.3F}), images_of({3, 2, 1, 4, 5, 6}, 1, 3)));
  CHECK(identical(applied(data::random_horizontal_flip(0), rows, {0, 0.9F}), rows));
}

TEST_CASE("brightness shifts an image, and contrast scales each channel about its mean", "[images]") {
  const Tensor x = tensor<float>({1, 3, 10, 20, 1, 3, 10, 20}, {2, 2, 1, 2});
  CHECK(identical(applied(data::random_brightness(2), x, {0, 0.75F}),
                  tensor<float>({-1, 1, 8, 18, 2, 4, 11, 21}, x.shape())));
  CHECK(identical(applied(data::random_contrast(1, 3), x, {0, 0.5F}),
                  tensor<float>({1, 3, 10, 20, 0, 4, 5, 25}, x.shape())));
}

TEST_CASE("cutout zeroes a rectangle, which may hang over the edge", "[images]") {
  CHECK(identical(applied(data::cutout({2, 3}), counting(), {0, 0, 0.9F, 0.5F}),
                  images_of({0, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 0, 0, 0, 21, 0, 0, 0}, 3, 4)));
}

TEST_CASE("standardize goes by each image, and normalize by each channel", "[images]") {
  const Tensor x = tensor<float>({1, 1, 5, 5, 7, 7, 7, 7}, {2, 2, 1, 2});
  CHECK(identical(applied(data::standardize(), x), tensor<float>({-1, -1, 1, 1, 0, 0, 0, 0}, x.shape())));
  CHECK(identical(applied(data::standardize({.least_std = 4}), x), applied(data::standardize(), x) / 2));
  CHECK(identical(applied(data::normalize({1, 3}, {3, 2}), x), tensor<float>({0, 0, 1, 1, 2, 2, 2, 2}, x.shape())));
  CHECK(identical(applied(data::normalize({1}, {2}), x), (x - 1) / 2));
}

TEST_CASE("transforms refuse what cannot work, before any batch", "[images]") {
  CHECK_ERROR(data::pad(-1), "pad", "-1");
  CHECK_ERROR(data::random_crop(0), "random_crop", "0 x 0");
  CHECK_ERROR(data::random_horizontal_flip(1.5), "random_horizontal_flip", "1.5");
  CHECK_ERROR(data::random_brightness(NAN), "random_brightness", "nan");
  CHECK_ERROR(data::random_contrast(2, 1), "random_contrast", "2 and 1");
  CHECK_ERROR(data::standardize({.least_std = 0}), "standardize", "least_std");
  CHECK_ERROR(data::normalize({0}, {0}), "normalize", "positive");

  const auto set_of = [](const Tensor& inputs) { return data::from_tensors(inputs, arange(2)).to(subject().device); };
  CHECK_ERROR(set_of(counting()).transformed({data::center_crop(4)}), "center_crop", "4 x 4", "3 x 4");
  CHECK_ERROR(set_of(counting()).transformed({data::normalize({0, 0}, {1})}), "normalize", "2 numbers", "1 channels");
  CHECK_ERROR(set_of(counting().flatten(1)).transformed({data::pad(1)}), "pad", "[N, C, H, W]");
  CHECK_ERROR(set_of(counting().to(uint8)).transformed({data::standardize()}), "standardize", "uint8");
  const data::Transform drops_samples{0, [](const Tensor& x, const Tensor&) { return x.sum(); }};
  CHECK_ERROR(set_of(counting()).transformed({drops_samples}), "transformed", "shape []");
}

TEST_CASE("transformed adds to the transforms that a data set has, and leaves that one as it is", "[images]") {
  const data::Dataset padded =
      data::from_tensors(counting(), arange(2)).to(subject().device).transformed({data::pad(1)});
  const data::Dataset restored = padded.transformed({data::center_crop({3, 4})});
  CHECK(padded.sample_shape() == Shape{1, 5, 6});
  CHECK(restored.sample_shape() == Shape{1, 3, 4});
  CHECK(identical(restored.batch(0, 2).inputs, counting()));
  CHECK(restored.batch(2, 2).inputs.shape() == Shape{0, 1, 3, 4});
  CHECK_FALSE(restored.is_random());
}

TEST_CASE("augmentation differs by sample, epoch and seed, and repeats for a seed", "[images]") {
  const ScopedThreads threads(3);
  const auto two_epochs = [](std::uint64_t seed) {
    manual_seed(seed);
    data::Loader loader{augmented(10), {.batch_size = 4, .device = subject().device}};
    auto inputs = epoch_of(loader);
    for (const auto& input : epoch_of(loader)) inputs.push_back(input);
    return inputs;
  };
  const auto first = two_epochs(1);
  CHECK(two_epochs(1) == first);
  std::set distinct(first.begin(), first.end());
  for (const auto& input : two_epochs(2)) distinct.insert(input);
  CHECK(distinct.size() == 40);
}

TEST_CASE("a sample's augmentation does not depend on threads, batch size, order or device", "[images]") {
  const std::int64_t count = by_pace(600, 600, 20);
  const auto inputs_with = [&](int threads, data::LoaderOptions options) {
    const ScopedThreads scoped(threads);
    options.seed = 7;
    data::Loader loader{augmented(count), options};
    std::vector<double> all;
    for (const auto& input : epoch_of(loader)) all.insert(all.end(), input.begin(), input.end());
    return all;
  };
  const Device device = subject().device;
  const auto expected = inputs_with(1, {.batch_size = count});
  const auto whole = inputs_with(1, {.batch_size = count, .device = device});
  CHECK(relative_error(whole, expected) <= 1e-6);
  CHECK(relative_error(inputs_with(3, {.batch_size = count, .device = device}), whole) == 0);
  CHECK(relative_error(inputs_with(2, {.batch_size = 7, .shuffle = true, .device = device}), whole) <= 1e-6);
}

}  // namespace hayate::test
