#include "readers/cifar_search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "readers/cifar_records.hpp"

namespace hayate::datasets {
namespace {

/// The Python edition's files have the same names, less `.bin`.
std::string pickled_name(std::string_view file) { return fs::path(file).stem(); }

std::optional<fs::path> find_archive(const fs::path& folder, std::string_view stem) {
  // The plain one first: it is the quicker to read.
  for (const char* extension : {".tar", ".tar.gz", ".tgz"}) {
    if (fs::path path = (folder / stem) += extension; is_file(path)) return path;
  }
  return std::nullopt;
}

std::optional<CifarPlace> find_set(const fs::path& folder, const CifarFormat& format) {
  // Graphical unpackers add a folder named after the archive.
  for (const fs::path& place : {folder, folder / format.folder, folder / format.archive / format.folder}) {
    const auto is_there = [&](std::string_view file) { return is_file(place / file); };
    if (std::ranges::any_of(format.files, is_there)) return CifarPlace{place, &format};
  }
  if (const std::optional<fs::path> archive = find_archive(folder, format.archive))
    return CifarPlace{*archive, nullptr};
  return std::nullopt;
}

bool has_python_edition(const fs::path& folder, const CifarFormat& format) {
  return is_file(folder / pickled_name(format.files[0])) || is_folder(folder / format.python_folder) ||
         find_archive(folder, format.python_archive);
}

[[noreturn]] void refuse_other_set(std::string_view subject, const CifarFormat& found, CifarFormats wanted) {
  refuse(subject, fmt::format("holds {}, expected {}", found.title, wanted[0]->title));
}

[[noreturn]] void refuse_folder(const fs::path& folder, CifarFormats wanted) {
  check_listable(folder);
  for (const CifarFormat* format : wanted) {
    if (has_python_edition(folder, *format)) refuse_python_edition(in_quotes(folder), *format);
  }
  for (const CifarFormat* format : cifar_formats) {
    if (find_set(folder, *format) || has_python_edition(folder, *format)) {
      refuse_other_set(in_quotes(folder), *format, wanted);
    }
  }
  refuse_without_cifar(in_quotes(folder), wanted);
}

void check_not_one_of_several(const fs::path& file, CifarFormats wanted) {
  const std::string name = file.filename();
  if (std::ranges::any_of(wanted, [&](const CifarFormat* format) { return format->has_file(name); })) {
    refuse(in_quotes(file), "is one of several files; give the folder that holds them");
  }
  refuse_if_other_cifar(in_quotes(file), name, wanted);
}

}  // namespace

CifarPlace find_cifar(const fs::path& path, CifarFormats wanted) {
  if (!is_folder(path)) {
    if (is_file(path)) check_not_one_of_several(path, wanted);
    return {path, nullptr};
  }
  std::vector<CifarPlace> found;
  for (const CifarFormat* format : wanted) {
    if (const std::optional<CifarPlace> place = find_set(path, *format)) found.push_back(*place);
  }
  if (found.empty()) refuse_folder(path, wanted);
  if (found.size() > 1) {
    refuse(in_quotes(path), fmt::format("is ambiguous: it holds both CIFAR-10 and CIFAR-100; give {} or {}",
                                        in_quotes(found[0].path), in_quotes(found[1].path)));
  }
  return found[0];
}

void refuse_if_other_cifar(std::string_view subject, std::string_view file_name, CifarFormats wanted) {
  for (const CifarFormat* format : cifar_formats) {
    const bool is_pickled = std::ranges::count(format->files, file_name, pickled_name) != 0;
    if (is_pickled && std::ranges::count(wanted, format) != 0) refuse_python_edition(subject, *format);
    if (is_pickled || format->has_file(file_name)) refuse_other_set(subject, *format, wanted);
  }
}

void refuse_without_cifar(std::string_view subject, CifarFormats wanted) {
  std::vector<std::string> sought;
  for (const CifarFormat* format : wanted) {
    sought.push_back(fmt::format("{}'s {} (also in {}/ or {}.tar.gz)", format->title, fmt::join(format->files, ", "),
                                 format->folder, format->archive));
  }
  refuse(subject, fmt::format("holds no data set: looked for {}", fmt::join(sought, ", and for ")));
}

}  // namespace hayate::datasets
