#include "readers/archive_member.hpp"

#include <archive_entry.h>

#include <new>

namespace hayate::datasets {
namespace {

[[noreturn]] void refuse_damage(const Archive& source, const std::string& subject) {
  refuse(subject, "is cut off or corrupt: " + last_error(source));
}

}  // namespace

Archive new_archive() {
  Archive made(archive_read_new());
  if (!made) throw std::bad_alloc();
  return made;
}

std::string last_error(const Archive& source) {
  const char* message = archive_error_string(source.get());
  const std::string text = message != nullptr ? message : "unknown error";
  return text.substr(0, text.find('\n'));
}

archive_entry* next_file(const Archive& source, const std::string& archive_name) {
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(source.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse_damage(source, archive_name);
    // The name is null if the locale cannot spell it, and then it is none of ours.
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_pathname(entry) != nullptr) return entry;
  }
}

ArchiveMember::ArchiveMember(const Archive& source, const std::string& archive_name, archive_entry* entry)
    : ByteStream(in_quotes(archive_entry_pathname(entry)).append(" in ").append(archive_name)),
      source_(source),
      length_(archive_entry_size(entry)) {}

std::size_t ArchiveMember::read_some(std::span<std::uint8_t> buffer) {
  const la_ssize_t count = archive_read_data(source_.get(), buffer.data(), buffer.size());
  if (count < 0) refuse_damage(source_, name());
  return static_cast<std::size_t>(count);
}

}  // namespace hayate::datasets
