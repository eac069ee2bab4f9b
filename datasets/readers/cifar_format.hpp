// CIFAR's binary edition: files of records, each its labels in a byte apiece, then a red, a green and a blue plane.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace hayate::datasets {

inline constexpr std::int64_t cifar_side = 32;
inline constexpr std::int64_t cifar_image_size = 3 * cifar_side * cifar_side;

struct CifarFormat {
  std::string_view title;
  std::string_view archive;                 ///< As published, without `.tar.gz`.
  std::string_view folder;                  ///< What the archive unpacks to.
  std::span<const std::string_view> files;  ///< The training set's in order, then the test set's one.
  std::span<const int> classes;             ///< Of each label in a record. The finest is last.
  std::string_view python_archive;
  std::string_view python_folder;

  [[nodiscard]] std::int64_t record_size() const { return std::ssize(classes) + cifar_image_size; }
  [[nodiscard]] bool has_file(std::string_view name) const { return std::ranges::count(files, name) != 0; }
};

inline constexpr std::array<std::string_view, 6> cifar10_files = {"data_batch_1.bin", "data_batch_2.bin",
                                                                  "data_batch_3.bin", "data_batch_4.bin",
                                                                  "data_batch_5.bin", "test_batch.bin"};
inline constexpr std::array cifar10_classes = {10};
inline constexpr CifarFormat cifar10_format = {
    .title = "CIFAR-10",
    .archive = "cifar-10-binary",
    .folder = "cifar-10-batches-bin",
    .files = cifar10_files,
    .classes = cifar10_classes,
    .python_archive = "cifar-10-python",
    .python_folder = "cifar-10-batches-py",
};

inline constexpr std::array<std::string_view, 2> cifar100_files = {"train.bin", "test.bin"};
inline constexpr std::array cifar100_classes = {20, 100};
inline constexpr CifarFormat cifar100_format = {
    .title = "CIFAR-100",
    .archive = "cifar-100-binary",
    .folder = "cifar-100-binary",
    .files = cifar100_files,
    .classes = cifar100_classes,
    .python_archive = "cifar-100-python",
    .python_folder = "cifar-100-python",
};

inline constexpr std::array cifar_formats = {&cifar10_format, &cifar100_format};

}  // namespace hayate::datasets
