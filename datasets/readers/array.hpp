#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hayate/shape.hpp"
#include "readers/byte_stream.hpp"

namespace hayate::datasets {

/// The uint8 array that a file held.
struct Array {
  std::string origin;  ///< For messages.
  Shape shape;
  std::vector<std::uint8_t> values;
};

/// Reads the rest of `stream`, whose header has claimed these `sizes`. Memory is taken once, and only if the stream's
/// length bears the claim out.
Array read_array(ByteStream& stream, std::span<const std::int64_t> sizes);

}  // namespace hayate::datasets
