// Finds a data set in the path that a user gives, whichever tool laid it out.
#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "readers/mnist.hpp"

namespace hayate::datasets {

/// Where, within a folder of data sets, other tools keep this one: folders of IDX files, and .npz files.
using Places = std::span<const std::string_view>;

/// The files that `path` means: itself if it is a file, else the IDX files in it, else the one of `own` places that it
/// has. `others` are the places of another data set with the same file names, which is pointed out but not taken.
std::variant<IdxFiles, Npz> find_mnist(const fs::path& path, Places own, Places others);

}  // namespace hayate::datasets
