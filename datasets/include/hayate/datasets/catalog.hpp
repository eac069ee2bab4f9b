// The data sets that Hayate knows by name. Their batches are float32 images from 0 to 1, [N, 1, 28, 28] or for CIFAR
// [N, 3, 32, 32], and int64 labels [N]. A file that is missing or damaged throws an Error that names it and the cause.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "hayate/datasets/dataset.hpp"

namespace hayate::datasets {

/// From files that you have: a folder of the four IDX files in any usual layout, Keras's mnist.npz, or its folder.
[[nodiscard]] Splits mnist(const std::filesystem::path& path);
[[nodiscard]] Splits fashion_mnist(const std::filesystem::path& path);

struct CifarOptions {
  bool coarse_labels = false;  ///< CIFAR-100's 20 superclasses, in place of its 100 classes.
};

/// From the binary edition that you have: the folder of .bin files, the .tar.gz or .tar, or a folder that holds either.
[[nodiscard]] Splits cifar10(const std::filesystem::path& path);
[[nodiscard]] Splits cifar100(const std::filesystem::path& path, CifarOptions options = {});
/// Whichever of the two is there. Dataset::classes() tells which.
[[nodiscard]] Splits cifar(const std::filesystem::path& path);

/// From the system's package or the cache, or else downloaded into the cache.
[[nodiscard]] Splits mnist();
[[nodiscard]] Splits fashion_mnist();
[[nodiscard]] Splits cifar10();
[[nodiscard]] Splits cifar100(CifarOptions options = {});

/// 5,000 training and 1,000 test images of Fashion-MNIST, built into the library.
[[nodiscard]] Splits sample();

/// One of `mnist`, `fashion-mnist`, `cifar10`, `cifar100` and `sample`, as from the function of that name.
[[nodiscard]] Splits by_name(std::string_view name);
/// All that by_name() accepts.
[[nodiscard]] std::span<const std::string_view> names();

}  // namespace hayate::datasets
