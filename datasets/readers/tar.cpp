#include "readers/tar.hpp"

#include <archive_entry.h>

#include <exception>
#include <vector>

#include "hayate/error.hpp"
#include "readers/archive_member.hpp"

namespace hayate::datasets {
namespace {

/// Feeds libarchive, whose own gzip filter does not check the CRC.
struct Source {
  static la_ssize_t read(archive* /*reader*/, void* self, const void** bytes) noexcept {
    Source& source = *static_cast<Source*>(self);
    try {
      *bytes = source.block.data();
      return static_cast<la_ssize_t>(source.stream->read(source.block));
    } catch (...) {
      source.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  /// Throws if the file is damaged anywhere.
  void finish() const {
    if (failure) std::rethrow_exception(failure);
    stream->skip_to_end();
  }

  std::unique_ptr<ByteStream> stream;
  std::vector<std::uint8_t> block = std::vector<std::uint8_t>(1 << 16);
  std::exception_ptr failure{};
};

void visit_members(const fs::path& path, Source& source, const MemberVisitor& visit) {
  const std::string& name = source.stream->name();
  const Archive tar = new_archive();
  archive_read_support_format_tar(tar.get());
  if (archive_read_open(tar.get(), &source, nullptr, Source::read, nullptr) != ARCHIVE_OK) {
    refuse_format(name, read_head(path), "a tar archive");
  }
  while (archive_entry* entry = next_file(tar, name)) {
    ArchiveMember member(tar, name, entry);
    visit(fs::path(archive_entry_pathname(entry)).filename(), member);
  }
}

}  // namespace

void for_each_in_tar(const fs::path& path, const MemberVisitor& visit) {
  Source source{open_stream(path)};
  try {
    visit_members(path, source, visit);
  } catch (const Error&) {
    source.finish();  // Damage to the gzip data would be the cause of this error, and the better one to report.
    throw;
  }
  source.finish();
}

}  // namespace hayate::datasets
