// Finds CIFAR in the path that a user gives, unpacked or not.
#pragma once

#include <span>
#include <string_view>

#include "readers/cifar_format.hpp"
#include "readers/file.hpp"

namespace hayate::datasets {

/// The sets that a caller will take.
using CifarFormats = std::span<const CifarFormat* const>;

struct CifarPlace {
  fs::path path;
  const CifarFormat* unpacked;  ///< What the folder holds. Null for an archive, which has to be read to tell.
};

/// `path` itself if it is a file, else the folder or archive in it that has one of the `wanted` sets.
CifarPlace find_cifar(const fs::path& path, CifarFormats wanted);

/// `subject` has none of the `wanted` sets. Throws what it has instead, if a file of this name tells.
void refuse_if_other_cifar(std::string_view subject, std::string_view file_name, CifarFormats wanted);

/// Throws that `subject` has none of the files of the `wanted` sets.
[[noreturn]] void refuse_without_cifar(std::string_view subject, CifarFormats wanted);

}  // namespace hayate::datasets
