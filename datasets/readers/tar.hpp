#pragma once

#include <functional>
#include <string>

#include "readers/byte_stream.hpp"

namespace hayate::datasets {

/// Is given a member's name without its folders, and may read its contents.
using MemberVisitor = std::function<void(const std::string& file_name, ByteStream& contents)>;

/// Visits the files of a plain or gzipped tar archive in one pass, in the order that they are stored.
void for_each_in_tar(const fs::path& path, const MemberVisitor& visit);

}  // namespace hayate::datasets
