// IDX: two zero bytes, the element type, the rank, a big-endian 32-bit size per dimension, then the data.
#include "readers/idx.hpp"

namespace hayate::datasets {
namespace {

constexpr std::int64_t uint8_code = 0x08;

std::int64_t read_big_endian(ByteStream& stream, std::size_t bytes) {
  std::int64_t value = 0;
  for (const char byte : stream.read_header(bytes)) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

}  // namespace

Array read_idx(const fs::path& path) {
  const std::unique_ptr<ByteStream> stream = open_stream(path);
  stream->expect_magic({"\0\0", 2}, "an IDX file");
  if (const std::int64_t type = read_big_endian(*stream, 1); type != uint8_code) {
    refuse(stream->name(), "has elements of IDX type " + std::to_string(type) + ", expected 8 (uint8)");
  }
  std::vector<std::int64_t> sizes(static_cast<std::size_t>(read_big_endian(*stream, 1)));
  for (std::int64_t& size : sizes) size = read_big_endian(*stream, 4);
  return read_array(*stream, sizes);
}

}  // namespace hayate::datasets
