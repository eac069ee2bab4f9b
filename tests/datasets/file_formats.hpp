// Writes what the readers read. Bytes are held in strings.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/files.hpp"

namespace hayate::test {

std::string idx(const std::vector<std::uint32_t>& sizes, const std::string& values);
std::string npy(const std::vector<std::uint32_t>& sizes, const std::string& values);

std::string gzip(const std::string& bytes);

enum class Compression : std::uint8_t { stored, deflated };
std::string zip(const std::map<std::string, std::string>& members, Compression compression);

/// Names and contents, in the order to store them.
using Members = std::vector<std::pair<std::string, std::string>>;
std::string tar(const Members& members);

}  // namespace hayate::test
