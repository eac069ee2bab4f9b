// Writes what the readers read. Bytes are held in strings.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hayate::test {

/// Creates missing folders on the way.
void write_file(const std::filesystem::path& path, const std::string& bytes);
std::string read_file(const std::filesystem::path& path);

std::string idx(const std::vector<std::uint32_t>& sizes, const std::string& values);
std::string npy(const std::vector<std::uint32_t>& sizes, const std::string& values);

std::string gzip(const std::string& bytes);

enum class Compression : std::uint8_t { stored, deflated };
std::string zip(const std::map<std::string, std::string>& members, Compression compression);

}  // namespace hayate::test
