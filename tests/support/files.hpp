// Whole files, with their bytes held in strings.
#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace hayate::test {

/// Creates missing folders on the way.
inline void write_file(const std::filesystem::path& path, const std::string& bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // Truncating in place makes some file systems wait for the disk.
  std::ofstream(path, std::ios::binary) << bytes;
}

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace hayate::test
