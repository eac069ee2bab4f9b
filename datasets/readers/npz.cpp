// Each member is an .npy file: the magic, a version, the header's length, the header, then the data. The header is a
// Python literal: {'descr': '|u1', 'fortran_order': False, 'shape': (60000, 28, 28), }
#include "readers/npz.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <charconv>
#include <utility>

#include "readers/archive_member.hpp"

namespace hayate::datasets {
namespace {

ArchiveMember find_member(const Archive& zip, const std::string& zip_name, const std::string& member) {
  while (archive_entry* entry = next_file(zip, zip_name)) {
    if (archive_entry_pathname(entry) == member) return {zip, zip_name, entry};
  }
  refuse(zip_name, "has no member " + member + "; unpack it if it is not an .npz file");
}

std::string read_npy_header(ByteStream& stream) {
  stream.expect_magic("\x93NUMPY", "an .npy file");
  // Later versions are for headers past 64 KiB or Latin-1, which no uint8 array has.
  const std::string prefix = stream.read_header(4);
  if (prefix[0] != 1) refuse(stream.name(), "is not in version 1 of the .npy format");
  return stream.read_header(static_cast<std::uint8_t>(prefix[2]) | static_cast<std::uint8_t>(prefix[3]) << 8U);
}

/// The header's text from after `opening` up to `closing`.
std::string_view field(const ByteStream& stream, std::string_view header, std::string_view opening, char closing) {
  const std::size_t key = header.find(opening);
  const std::size_t start = key + opening.size();
  const std::size_t end = key == std::string_view::npos ? key : header.find(closing, start);
  if (end == std::string_view::npos) refuse(stream.name(), "is corrupt: its header lacks " + std::string(opening));
  return header.substr(start, end - start);
}

std::vector<std::int64_t> parse_sizes(const ByteStream& stream, std::string_view tuple) {
  constexpr std::string_view separators = ", L";  // Python 2 wrote 28L.
  std::vector<std::int64_t> sizes;
  std::size_t at = 0;
  while ((at = tuple.find_first_not_of(separators, at)) != std::string_view::npos) {
    std::int64_t size = -1;
    const char* end = std::from_chars(tuple.data() + at, tuple.data() + tuple.size(), size).ptr;
    if (size < 0) refuse(stream.name(), "is corrupt: its header claims shape (" + std::string(tuple) + ")");
    sizes.push_back(size);
    at = static_cast<std::size_t>(end - tuple.data());
  }
  return sizes;
}

Array read_npy(ByteStream& stream) {
  const std::string header = read_npy_header(stream);
  if (const std::string_view dtype = field(stream, header, "'descr': '", '\''); !dtype.ends_with("u1")) {
    refuse(stream.name(), "has dtype " + std::string(dtype) + ", expected uint8; save it with astype(numpy.uint8)");
  }
  if (field(stream, header, "'fortran_order': ", ',') != "False") {
    refuse(stream.name(), "is in Fortran order; save it with numpy.ascontiguousarray");
  }
  return read_array(stream, parse_sizes(stream, field(stream, header, "'shape': (", ')')));
}

int open_source(const Archive& zip, const fs::path& path) {
  return archive_read_open_filename(zip.get(), path.c_str(), /*block_size=*/1 << 16);
}

int open_source(const Archive& zip, std::span<const std::uint8_t> bytes) {
  return archive_read_open_memory(zip.get(), bytes.data(), bytes.size());
}

}  // namespace

Npz::Npz(const fs::path& path) : name_(in_quotes(path)), source_(path) {
  if (const std::string head = read_head(path); !head.starts_with("PK")) refuse_format(name_, head, "an .npz file");
}

Npz::Npz(std::string name, std::span<const std::uint8_t> bytes) : name_(std::move(name)), source_(bytes) {}

Array Npz::read(std::string_view key) const {
  const Archive zip = new_archive();
  // Only the directory at the archive's end is sure to give a member's length before its data is read.
  archive_read_support_format_zip_seekable(zip.get());
  if (std::visit([&](const auto& source) { return open_source(zip, source); }, source_) != ARCHIVE_OK) {
    refuse(name_, "is cut off or corrupt: it does not end in a zip directory (" + last_error(zip) + ")");
  }
  ArchiveMember member = find_member(zip, name_, std::string(key) + ".npy");
  return read_npy(member);
}

}  // namespace hayate::datasets
