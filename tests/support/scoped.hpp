// What a test changes outside itself, put back when its scope ends.
#pragma once

#include <filesystem>

#include "hayate/execution.hpp"

namespace hayate::test {

/// A new empty folder, removed with its contents. Its name has a space and an accent, as users' folders do.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

class [[nodiscard]] ScopedThreads {
 public:
  explicit ScopedThreads(int threads) { set_num_threads(threads); }
  ~ScopedThreads() { set_num_threads(previous_); }
  ScopedThreads(const ScopedThreads&) = delete;
  ScopedThreads& operator=(const ScopedThreads&) = delete;

 private:
  int previous_ = num_threads();
};

}  // namespace hayate::test
