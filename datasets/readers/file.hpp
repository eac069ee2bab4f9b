// Opening files, and saying what is wrong with them.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace hayate::datasets {

namespace fs = std::filesystem;

/// Owns a C library's handle, which `Release` frees.
template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};
template <class T, auto Release>
using Handle = std::unique_ptr<T, Releaser<Release>>;

using File = Handle<std::FILE, std::fclose>;

/// Enough of a file's start to tell its format.
inline constexpr std::size_t head_size = 64;

/// A path as messages show it.
std::string in_quotes(const fs::path& path);

/// Throws the sentence `subject predicate`, as in `"a.gz" is cut off`.
[[noreturn]] void refuse(std::string_view subject, std::string_view predicate);

/// Throws `"path" predicate: ` and what the system's error `code` means.
[[noreturn]] void refuse_with_errno(const fs::path& path, std::string_view predicate, int code = errno);

/// Throws that `subject`, which starts with `head`, is not `format`, and what it seems to be instead.
[[noreturn]] void refuse_format(std::string_view subject, std::string_view head, std::string_view format);

/// Paths that cannot be examined count as absent; opening the one that the user gave says why.
bool is_folder(const fs::path& path);
/// A broken link counts, so that the message is about the link.
bool is_file(const fs::path& path);

/// Throws if `folder` only seems empty, because it cannot be read.
void check_listable(const fs::path& folder);

File open_for_reading(const fs::path& path);

/// The first `head_size` bytes, or all of a shorter file.
std::string read_head(const fs::path& path);

bool looks_like_html(std::string_view head);

}  // namespace hayate::datasets
