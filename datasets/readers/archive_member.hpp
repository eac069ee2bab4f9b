// What zip and tar files share when libarchive reads them.
#pragma once

#include <archive.h>

#include <cstdint>
#include <string>

#include "readers/byte_stream.hpp"

namespace hayate::datasets {

using Archive = Handle<archive, archive_read_free>;

/// It has yet to be given a format and a source.
Archive new_archive();

std::string last_error(const Archive& source);

/// Moves on to the next regular file of the archive that messages call `archive_name`. Null after the last.
archive_entry* next_file(const Archive& source, const std::string& archive_name);

/// The member at which an archive stands.
class ArchiveMember final : public ByteStream {
 public:
  ArchiveMember(const Archive& source, const std::string& archive_name, archive_entry* entry);

  [[nodiscard]] std::int64_t length(std::int64_t /*expected*/) const override { return length_; }

 private:
  std::size_t read_some(std::span<std::uint8_t> buffer) override;

  const Archive& source_;
  std::int64_t length_;
};

}  // namespace hayate::datasets
