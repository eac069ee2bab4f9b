#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace hayate {

/// A file that appears whole or not at all. It is written beside its destination as `NAME.XXXXXXXX.part`, and removed
/// unless it is published. Failures throw an Error with the destination and the system's reason.
class StagedFile {
 public:
  /// What gives way to the new file.
  enum class Replaces : std::uint8_t {
    /// As in writing to the path: links are followed, permissions are kept, and a read-only file is refused. A pipe or
    /// a device, such as /dev/stdout, cannot be staged and is written through.
    contents,
    /// Whatever has the name, a link included.
    name,
  };

  explicit StagedFile(const std::filesystem::path& destination, Replaces replaces = Replaces::contents);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Throws unless a file could be staged for `destination`. Changes nothing.
  static void check_writable(const std::filesystem::path& destination);
  /// Removes what killed processes have left for `destination`. A live one has written to its file today.
  static void remove_abandoned(const std::filesystem::path& destination);

  /// Where the bytes are until they are published.
  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }

  /// Returns false once a write has failed. The error is left for close() to throw, so a C library can call this.
  bool append(std::string_view bytes) noexcept;
  /// Waits until the bytes are on the disk.
  void close();
  /// Closes the file, and gives it its name.
  void publish();

 private:
  std::filesystem::path destination_;
  std::filesystem::path replaced_;  // Where the destination's links lead.
  std::filesystem::path staged_;    // Empty when writing through.
  int descriptor_ = -1;
  int error_ = 0;
};

}  // namespace hayate
