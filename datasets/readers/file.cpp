#include "readers/file.hpp"

#include <algorithm>
#include <system_error>

#include "hayate/error.hpp"

namespace hayate::datasets {

std::string in_quotes(const fs::path& path) { return '"' + path.string() + '"'; }

void refuse(std::string_view subject, std::string_view predicate) {
  throw Error("datasets", std::string(subject).append(" ").append(predicate));
}

void refuse_with_errno(const fs::path& path, std::string_view predicate, int code) {
  refuse(in_quotes(path), std::string(predicate) + ": " + std::generic_category().message(code));
}

void refuse_format(std::string_view subject, std::string_view head, std::string_view format) {
  if (head.empty()) refuse(subject, "is empty");
  const std::string is_not = "is not " + std::string(format);
  if (looks_like_html(head)) refuse(subject, is_not + " but an HTML page, probably saved by a download that failed");
  std::string printable(head.substr(0, 32));
  std::ranges::replace_if(printable, [](char c) { return c < ' ' || c > '~'; }, '.');
  refuse(subject, is_not + ": it starts with \"" + printable + '"');
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored)) && !is_folder(path);
}

void check_listable(const fs::path& folder) {
  std::error_code error;
  if (const fs::directory_iterator listing(folder, error); error) {
    refuse(in_quotes(folder), "cannot be read: " + error.message());
  }
}

File open_for_reading(const fs::path& path) {
  // Formats are told apart by reading twice, which a pipe does not allow.
  std::error_code reported_by_fopen;
  if (fs::is_other(path, reported_by_fopen)) refuse(in_quotes(path), "is not a regular file");
  File file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse_with_errno(path, "cannot be opened");
  return file;
}

std::string read_head(const fs::path& path) {
  const File file = open_for_reading(path);
  std::string head(head_size, '\0');
  head.resize(std::fread(head.data(), 1, head.size(), file.get()));
  if (std::ferror(file.get()) != 0) refuse_with_errno(path, "cannot be read");
  return head;
}

bool looks_like_html(std::string_view head) {
  const std::size_t first = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");  // White space and a byte order mark.
  return first != std::string_view::npos && head[first] == '<';
}

}  // namespace hayate::datasets
