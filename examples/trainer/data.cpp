#include "data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <hayate/datasets/catalog.hpp>
#include <hayate/ops/creation.hpp>
#include <hayate/ops/elementwise.hpp>
#include <stdexcept>
#include <utility>

namespace trainer {
namespace {

namespace hy = hayate;

// [N, 1, 28, 28] to [N, 3, 32, 32]: the grey in each channel, with zeros round it.
hy::datasets::Dataset padded_to_cifar(const hy::datasets::Dataset& grey) {
  constexpr std::int64_t channels = 3;
  constexpr std::int64_t inner = 28;
  constexpr std::int64_t outer = 32;
  constexpr std::int64_t margin = (outer - inner) / 2;
  const auto [images, labels] = grey.batch(0, grey.size());
  const std::vector<std::uint8_t> pixels = (images * 255 + 0.5).to_vector<std::uint8_t>();

  std::vector<std::uint8_t> padded(grey.size() * channels * outer * outer);
  for (std::int64_t plane = 0; plane < grey.size() * channels; ++plane) {
    const std::uint8_t* const from = &pixels[plane / channels * inner * inner];
    std::uint8_t* const to = &padded[(plane * outer + margin) * outer + margin];
    for (std::int64_t row = 0; row < inner; ++row) std::copy_n(from + row * inner, inner, to + row * outer);
  }
  return hy::datasets::from_images(hy::tensor(std::move(padded), {grey.size(), channels, outer, outer}), labels,
                                   grey.classes().value());
}

}  // namespace

std::string describe(Images images) {
  return images == Images::cifar ? "CIFAR-like images [3, 32, 32]" : "MNIST-like images [1, 28, 28]";
}

std::vector<std::string> fitting_names(Images images) {
  if (images == Images::cifar) return {"cifar10", "cifar100", "sample"};
  return {"mnist", "fashion-mnist", "sample"};
}

hy::datasets::Splits data_at(const std::string& path, Images images) {
  try {
    return images == Images::cifar ? hy::datasets::cifar(path) : hy::datasets::mnist(path);
  } catch (const hy::Error& error) {
    throw std::runtime_error(fmt::format("{}\nThis trainer takes {}.", error.what(), describe(images)));
  }
}

hy::datasets::Splits data_named(const std::string& name, Images images) {
  hy::datasets::Splits data = hy::datasets::by_name(name);
  if (name == "sample" && images == Images::cifar) return {padded_to_cifar(data.train), padded_to_cifar(data.test)};
  return data;
}

}  // namespace trainer
