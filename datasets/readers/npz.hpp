#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "readers/array.hpp"

namespace hayate::datasets {

/// NumPy's zip archive of named arrays, stored or deflated.
class Npz {
 public:
  explicit Npz(const fs::path& path);
  /// From `bytes` that outlive it. Messages call it `name`.
  Npz(std::string name, std::span<const std::uint8_t> bytes);

  /// The array called `key`, which must be uint8.
  [[nodiscard]] Array read(std::string_view key) const;

 private:
  std::string name_;
  std::variant<fs::path, std::span<const std::uint8_t>> source_;
};

}  // namespace hayate::datasets
