// A safetensors file is the length of its header in 8 bytes, the header in JSON, then the tensors' bytes with no gaps:
// {"0.bias": {"dtype": "F32", "shape": [10], "data_offsets": [0, 40]}, ...}. Numbers are little-endian.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weights/element_type.hpp"

namespace hayate::nn {

/// What a header says of one tensor.
struct Entry {
  const ElementType* type;
  std::vector<std::uint64_t> sizes;  ///< Not a Shape, which could not hold all that a file may claim.
  std::uint64_t begin;               ///< In bytes from the header's end.
  std::uint64_t end;
};

using Header = std::map<std::string, Entry>;

/// The one key of a header that names no tensor.
inline constexpr std::string_view metadata_key = "__metadata__";

/// All that comes before the tensors' bytes.
std::string encode_header(const Header& header);

/// Leaves `file` at the tensors' bytes, having checked that the entries cover exactly those.
Header read_header(std::istream& file, const std::filesystem::path& path);

/// Throws the sentence `"path" predicate` on behalf of load().
[[noreturn]] void refuse_file(const std::filesystem::path& path, std::string_view predicate);

}  // namespace hayate::nn
