#pragma once

#include "readers/array.hpp"

namespace hayate::datasets {

/// Reads an IDX file of uint8, plain or gzipped.
Array read_idx(const fs::path& path);

}  // namespace hayate::datasets
