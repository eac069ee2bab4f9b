#pragma once

#include "hayate/datasets/catalog.hpp"
#include "readers/cifar_search.hpp"

namespace hayate::datasets {

/// Whichever of the `wanted` sets is at `path`.
Splits read_cifar(const fs::path& path, CifarFormats wanted, CifarOptions options = {});

}  // namespace hayate::datasets
