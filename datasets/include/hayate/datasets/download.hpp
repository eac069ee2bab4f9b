#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hayate::datasets {

/// A file whose contents are known in advance.
struct RemoteFile {
  std::string name;
  std::string sha256;                ///< In lower-case hexadecimal.
  std::vector<std::string> mirrors;  ///< The URLs of folders that hold it, in the order to try them.
};

struct DownloadOptions {
  int stall_seconds = 20;  ///< A mirror is given up when it has sent next to nothing for this long.
};

/// `$XDG_CACHE_HOME/hayate`, or else `~/.cache/hayate`.
[[nodiscard]] std::filesystem::path cache_directory();

/// Returns `folder / file.name`, first fetching it unless it is there with the right checksum. Progress goes to stderr.
/// The file appears whole or not at all, so several processes may ask for it at once.
std::filesystem::path download(const RemoteFile& file, const std::filesystem::path& folder,
                               const DownloadOptions& options = {});

}  // namespace hayate::datasets
