// The format that MNIST and Fashion-MNIST share: 28 x 28 grey images in ten classes, in four arrays.
#pragma once

#include <array>
#include <string_view>

#include "hayate/datasets/dataset.hpp"
#include "readers/npz.hpp"

namespace hayate::datasets {

/// The published names of the four IDX files, without `.gz`.
inline constexpr std::array<std::string_view, 4> idx_names = {"train-images-idx3-ubyte", "train-labels-idx1-ubyte",
                                                              "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"};

/// In the order of `idx_names`.
using IdxFiles = std::array<fs::path, 4>;

Splits read_mnist(const IdxFiles& files);
Splits read_mnist(const Npz& npz);

}  // namespace hayate::datasets
