#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "readers/file.hpp"

namespace hayate::datasets {

/// The contents of a file or of an archive's member, decompressed as they are read.
class ByteStream {
 public:
  explicit ByteStream(std::string name) : name_(std::move(name)) {}
  virtual ~ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t position() const { return position_; }

  /// Fills `buffer`, or as much of it as there are bytes left, and returns how much.
  std::size_t read(std::span<std::uint8_t> buffer);
  /// Reads what is left without keeping it. This is when a container's checksum is verified.
  void skip_to_end();
  /// The next `count` bytes, or all that are left.
  std::string read_up_to(std::size_t count);
  /// Passes over `magic`, with which every file of `format` starts.
  void expect_magic(std::string_view magic, std::string_view format);
  /// The next `count` bytes, which the format's header must have.
  std::string read_header(std::size_t count);

  /// The length of the whole stream. A format may have to decode itself to tell, unless the answer is `expected`.
  [[nodiscard]] virtual std::int64_t length(std::int64_t expected) const = 0;

 private:
  /// Returns 0 only at the end.
  virtual std::size_t read_some(std::span<std::uint8_t> buffer) = 0;

  std::string name_;
  std::int64_t position_ = 0;
};

/// Reads a file as it is.
std::unique_ptr<ByteStream> open_plain_stream(const fs::path& path);

/// Reads a plain or a gzipped file. Its first bytes tell which, since browsers unpack files and leave the name alone.
std::unique_ptr<ByteStream> open_stream(const fs::path& path);

}  // namespace hayate::datasets
