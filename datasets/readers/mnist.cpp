#include "readers/mnist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hayate/ops/creation.hpp"
#include "readers/idx.hpp"

namespace hayate::datasets {
namespace {

constexpr int side = 28;
constexpr int classes = 10;

[[noreturn]] void refuse_shape(const Array& array, std::string_view expected, bool swapped) {
  refuse(array.origin, fmt::format("has shape {}, expected {}{}", to_string(array.shape), expected,
                                   swapped ? "; are the images and the labels swapped?" : ""));
}

Array checked_images(Array images) {
  const Shape& shape = images.shape;
  if (shape.rank() != 3 || shape[1] != side || shape[2] != side) {
    refuse_shape(images, "images [N, 28, 28]", /*swapped=*/shape.rank() == 1);
  }
  if (shape[0] == 0) refuse(images.origin, "holds no images");
  return images;
}

void check_labels(const Array& labels, const Array& images) {
  if (labels.shape.rank() != 1) refuse_shape(labels, "labels [N]", /*swapped=*/labels.shape.rank() == 3);
  if (labels.shape[0] != images.shape[0]) {
    refuse(images.origin,
           fmt::format("holds {} images, but {} holds {} labels", images.shape[0], labels.origin, labels.shape[0]));
  }
  const auto wrong = std::ranges::find_if(labels.values, [](int label) { return label >= classes; });
  if (wrong != labels.values.end()) {
    refuse(labels.origin, fmt::format("has a label out of range: {} at index {}, expected 0 to {}", *wrong,
                                      wrong - labels.values.begin(), classes - 1));
  }
}

template <class Read, class Key>
Dataset read_split(Read read, const Key& images_key, const Key& labels_key) {
  Array images = checked_images(read(images_key));
  const Array labels = read(labels_key);
  check_labels(labels, images);
  return from_images(tensor(std::move(images.values), {images.shape[0], 1, side, side}),
                     tensor(std::vector<std::int64_t>(labels.values.begin(), labels.values.end())), classes);
}

}  // namespace

Splits read_mnist(const IdxFiles& files) {
  const auto& [train_images, train_labels, test_images, test_labels] = files;
  return {read_split(read_idx, train_images, train_labels), read_split(read_idx, test_images, test_labels)};
}

Splits read_mnist(const Npz& npz) {
  const auto read = [&](std::string_view key) { return npz.read(key); };
  return {read_split(read, "x_train", "y_train"), read_split(read, "x_test", "y_test")};
}

}  // namespace hayate::datasets
