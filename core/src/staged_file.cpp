#include "hayate/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>
#include <utility>

#include "hayate/error.hpp"

namespace hayate {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staged_extension = ".part";
constexpr mode_t all_permissions = 0777;
constexpr mode_t new_file_permissions = 0666;  // Less the umask.

[[noreturn]] void refuse(const fs::path& path, int code) {
  throw Error("file",
              fmt::format("\"{}\" cannot be written: {}", path.string(), std::generic_category().message(code)));
}

// A rename would not ask the old file's permission. This finds a loop of links too.
void check_may_overwrite(const fs::path& path) {
  if (path.empty()) refuse(path, ENOENT);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) refuse(path, errno);
  if (fs::is_directory(path)) refuse(path, EISDIR);
}

// Where the shell has sent a stream to a file, replacing that file would lose what the program has printed.
bool is_stream(const fs::path& path) {
  std::error_code absent;
  const auto is_same_as = [&](const char* stream) { return fs::equivalent(path, stream, absent); };
  return fs::is_other(path, absent) ||
         (fs::is_symlink(path, absent) && (is_same_as("/dev/stdout") || is_same_as("/dev/stderr")));
}

// fs::weakly_canonical() would stop at a link whose file is yet to be made.
fs::path end_of_links(fs::path path) {
  std::error_code absent;
  while (fs::is_symlink(path, absent)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// As far as the user's rights and the file system allow.
void inherit_access(int descriptor, const struct stat& old) {
  if (fchown(descriptor, old.st_uid, old.st_gid) != 0) std::ignore = fchown(descriptor, geteuid(), old.st_gid);
  fchmod(descriptor, old.st_mode & all_permissions);
}

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// Makes a rename outlast a power cut. Where the file system cannot, the old file comes back, still whole.
void sync_folder_of(const fs::path& path) {
  const int folder = open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

StagedFile::StagedFile(const fs::path& destination, Replaces replaces) : destination_(destination) {
  const bool writes_to_path = replaces == Replaces::contents;
  if (writes_to_path) check_may_overwrite(destination);
  if (writes_to_path && is_stream(destination)) {
    descriptor_ = open(destination.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (descriptor_ < 0) refuse(destination, errno);
    return;
  }

  replaced_ = writes_to_path ? end_of_links(destination) : destination;
  staged_ = fmt::format("{}.{:08x}{}", replaced_.string(), std::random_device{}(), staged_extension);
  struct stat old = {};
  const bool inherits = writes_to_path && stat(replaced_.c_str(), &old) == 0;
  descriptor_ = open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                     inherits ? S_IRUSR | S_IWUSR : new_file_permissions);
  if (descriptor_ < 0) refuse(destination, errno);
  if (inherits) inherit_access(descriptor_, old);
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::check_writable(const fs::path& destination) {
  // Opening a pipe would wait for its reader, and closing it would then end the reader's input.
  if (is_stream(destination)) return check_may_overwrite(destination);
  const StagedFile trial(destination);
}

void StagedFile::remove_abandoned(const fs::path& destination) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(destination), ignored)) {
    const fs::path& path = entry.path();
    const bool is_ours = path.extension() == staged_extension && path.stem().stem() == destination.filename();
    if (is_ours && entry.last_write_time(ignored) < long_ago) fs::remove(path, ignored);
  }
}

bool StagedFile::append(std::string_view bytes) noexcept {
  while (error_ == 0 && !bytes.empty()) {
    if (const ssize_t written = write(descriptor_, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
  return error_ == 0;
}

void StagedFile::close() {
  if (descriptor_ >= 0) {
    // EINVAL is from what has no disk to wait for, such as a pipe.
    if (error_ == 0 && fsync(descriptor_) != 0 && errno != EINVAL) error_ = errno;
    if (::close(std::exchange(descriptor_, -1)) != 0 && error_ == 0) error_ = errno;
  }
  if (error_ != 0) refuse(destination_, error_);
}

void StagedFile::publish() {
  close();
  if (staged_.empty()) return;
  if (std::rename(staged_.c_str(), replaced_.c_str()) != 0) refuse(destination_, errno);
  staged_.clear();
  sync_folder_of(replaced_);
}

}  // namespace hayate
