#include "readers/byte_stream.hpp"

#include <zlib.h>

#include <array>
#include <new>
#include <vector>

namespace hayate::datasets {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";
constexpr std::size_t chunk_size = 1 << 16;

class PlainFile final : public ByteStream {
 public:
  explicit PlainFile(const fs::path& path) : ByteStream(in_quotes(path)), path_(path), file_(open_for_reading(path)) {}

  [[nodiscard]] std::int64_t length(std::int64_t /*expected*/) const override {
    return static_cast<std::int64_t>(fs::file_size(path_));
  }

 private:
  std::size_t read_some(std::span<std::uint8_t> buffer) override {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
    if (std::ferror(file_.get()) != 0) refuse_with_errno(path_, "cannot be read");
    return count;
  }

  fs::path path_;
  File file_;
};

// Built on inflate(), because gzread() passes over garbage at the end of a file in silence.
class GzipFile final : public ByteStream {
 public:
  explicit GzipFile(const fs::path& path) : ByteStream(in_quotes(path)), path_(path), compressed_(path) {
    constexpr int gzip_framing = 16;
    if (inflateInit2(&inflater_, MAX_WBITS + gzip_framing) != Z_OK) throw std::bad_alloc();
  }
  ~GzipFile() override { inflateEnd(&inflater_); }
  GzipFile(const GzipFile&) = delete;
  GzipFile& operator=(const GzipFile&) = delete;

  [[nodiscard]] std::int64_t length(std::int64_t expected) const override {
    if (length_in_trailer() == expected) return expected;
    // The file is damaged or has several members, and only decoding it tells which.
    GzipFile rehearsal(path_);
    rehearsal.skip_to_end();
    return rehearsal.position();
  }

 private:
  /// A whole file's last four bytes are the length of its last member.
  [[nodiscard]] std::int64_t length_in_trailer() const {
    const File file = open_for_reading(path_);
    std::array<std::uint8_t, 4> bytes{};
    if (std::fseek(file.get(), -4, SEEK_END) != 0 || std::fread(bytes.data(), 4, 1, file.get()) != 1) return -1;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | std::int64_t{bytes[3]} << 24;
  }

  std::size_t read_some(std::span<std::uint8_t> buffer) override {
    inflater_.next_out = buffer.data();
    inflater_.avail_out = static_cast<uInt>(buffer.size());
    while (inflater_.next_out == buffer.data()) {
      if (inflater_.avail_in == 0) {
        inflater_.next_in = input_.data();
        inflater_.avail_in = static_cast<uInt>(compressed_.read(input_));
      }
      if (member_ended_) {
        if (inflater_.avail_in == 0) return 0;
        if (*inflater_.next_in != gzip_magic[0]) refuse(name(), "has trailing garbage after its gzip data");
        inflateReset(&inflater_);
      }
      inflate_some();
    }
    return static_cast<std::size_t>(inflater_.next_out - buffer.data());
  }

  void inflate_some() {
    const int status = inflate(&inflater_, Z_NO_FLUSH);
    member_ended_ = status == Z_STREAM_END;
    if (status == Z_OK || member_ended_) return;
    if (status == Z_BUF_ERROR) {
      refuse(name(), "is cut off: its gzip data stops after " + std::to_string(compressed_.position()) + " bytes");
    }
    const std::string reason = inflater_.msg != nullptr ? inflater_.msg : zError(status);
    refuse(name(), "is corrupt: its gzip data cannot be decoded or fails its CRC (" + reason + ")");
  }

  fs::path path_;
  PlainFile compressed_;
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(chunk_size);
  z_stream inflater_{};
  bool member_ended_ = false;
};

}  // namespace

std::size_t ByteStream::read(std::span<std::uint8_t> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::size_t count = read_some(buffer.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  position_ += static_cast<std::int64_t>(filled);
  return filled;
}

void ByteStream::skip_to_end() {
  std::vector<std::uint8_t> discarded(chunk_size);
  while (read(discarded) != 0) {
  }
}

std::string ByteStream::read_up_to(std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  return {bytes.data(), bytes.data() + read(bytes)};
}

void ByteStream::expect_magic(std::string_view magic, std::string_view format) {
  const std::string start = read_up_to(magic.size());
  // A mere prefix of the magic is a file that is cut off, which the next read reports.
  if (start.empty() || !magic.starts_with(start)) refuse_format(name_, start + read_up_to(head_size), format);
}

std::string ByteStream::read_header(std::size_t count) {
  std::string bytes = read_up_to(count);
  if (bytes.size() < count) refuse(name_, "is cut off inside its header");
  return bytes;
}

std::unique_ptr<ByteStream> open_plain_stream(const fs::path& path) { return std::make_unique<PlainFile>(path); }

std::unique_ptr<ByteStream> open_stream(const fs::path& path) {
  if (read_head(path).starts_with(gzip_magic)) return std::make_unique<GzipFile>(path);
  return open_plain_stream(path);
}

}  // namespace hayate::datasets
