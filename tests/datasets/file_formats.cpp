#include "datasets/file_formats.hpp"

#define ZLIB_CONST
#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

namespace hayate::test {
namespace {

std::string write_and_free(archive* writer, const Members& members) {
  archive_write_set_bytes_per_block(writer, 0);  // No padding at the end.
  std::string packed;
  const auto append = [](archive* /*writer*/, void* output, const void* bytes, std::size_t size) {
    static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &packed, nullptr, append, nullptr);
  for (const auto& [name, bytes] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, static_cast<la_int64_t>(bytes.size()));
    archive_write_header(writer, entry);
    archive_write_data(writer, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return packed;
}

}  // namespace

std::string idx(const std::vector<std::uint32_t>& sizes, const std::string& values) {
  std::string header{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (const int shift : {24, 16, 8, 0}) header += static_cast<char>(size >> shift);
  }
  return header + values;
}

std::string npy(const std::vector<std::uint32_t>& sizes, const std::string& values) {
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (";
  for (const std::uint32_t size : sizes) header += std::to_string(size) + ", ";
  header += "), }\n";
  return "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header + values;
}

std::string gzip(const std::string& bytes) {
  constexpr int gzip_framing = 16;
  z_stream deflater{};
  deflateInit2(&deflater, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + gzip_framing, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&deflater, bytes.size()), '\0');
  deflater.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  deflater.avail_in = bytes.size();
  deflater.next_out = reinterpret_cast<Bytef*>(packed.data());
  deflater.avail_out = packed.size();
  deflate(&deflater, Z_FINISH);
  packed.resize(deflater.total_out);
  deflateEnd(&deflater);
  return packed;
}

std::string zip(const std::map<std::string, std::string>& members, Compression compression) {
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  archive_write_set_options(writer, compression == Compression::stored ? "compression=store" : "compression=deflate");
  return write_and_free(writer, {members.begin(), members.end()});
}

std::string tar(const Members& members) {
  archive* writer = archive_write_new();
  archive_write_set_format_ustar(writer);
  return write_and_free(writer, members);
}

}  // namespace hayate::test
