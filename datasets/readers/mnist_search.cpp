#include "readers/mnist_search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace hayate::datasets {
namespace {

/// Plain ones first: torchvision keeps both kinds, and they are the quicker to read.
std::array<std::string, 4> spellings(std::string_view idx_name) {
  const std::string dashed(idx_name);
  std::string dotted = dashed;
  dotted[dotted.find("-idx")] = '.';
  return {dashed, dotted, dashed + ".gz", dotted + ".gz"};
}

std::optional<fs::path> find_idx_file(const fs::path& folder, std::string_view idx_name) {
  const std::array<std::string, 4> names = spellings(idx_name);
  for (const std::string& name : names) {
    if (is_file(folder / name)) return folder / name;
    for (const std::string& own_folder : names) {
      if (is_file(folder / own_folder / name)) return folder / own_folder / name;
    }
  }
  return std::nullopt;
}

bool has_idx_file(const fs::path& folder) {
  return std::ranges::any_of(idx_names, [&](std::string_view name) { return find_idx_file(folder, name).has_value(); });
}

IdxFiles require_idx_files(const fs::path& folder) {
  IdxFiles files;
  std::ranges::transform(idx_names, files.begin(), [&](std::string_view name) {
    if (const std::optional<fs::path> file = find_idx_file(folder, name)) return *file;
    refuse(in_quotes(folder), fmt::format("lacks one of the four IDX files: looked for {}, also in a folder so named",
                                          fmt::join(spellings(name), ", ")));
  });
  return files;
}

bool is_idx_name(const fs::path& file_name) {
  return std::ranges::any_of(
      idx_names, [&](std::string_view name) { return std::ranges::count(spellings(name), file_name.string()) != 0; });
}

std::vector<std::string_view> occupied(const fs::path& folder, Places places) {
  std::vector<std::string_view> found;
  for (const std::string_view place : places) {
    if (place.ends_with(".npz") ? is_file(folder / place) : has_idx_file(folder / place)) found.push_back(place);
  }
  return found;
}

[[noreturn]] void refuse_empty_folder(const fs::path& folder, Places own, Places others) {
  check_listable(folder);
  if (const std::vector<std::string_view> found = occupied(folder, others); !found.empty()) {
    refuse(in_quotes(folder), fmt::format("holds only {}, which is named as another data set; to read that, give {}",
                                          found[0], in_quotes(folder / found[0])));
  }
  refuse(in_quotes(folder), fmt::format("holds no data set: looked for {} (also dotted, or with .gz), and for {}",
                                        fmt::join(idx_names, ", "), fmt::join(own, ", ")));
}

}  // namespace

std::variant<IdxFiles, Npz> find_mnist(const fs::path& path, Places own, Places others) {
  if (!is_folder(path)) {
    if (is_file(path) && is_idx_name(path.filename()))
      refuse(in_quotes(path), "is one of four files; give the folder that holds them");
    return Npz(path);
  }
  if (has_idx_file(path)) return require_idx_files(path);

  const std::vector<std::string_view> found = occupied(path, own);
  if (found.empty()) refuse_empty_folder(path, own, others);
  if (found.size() > 1) {
    refuse(in_quotes(path), fmt::format("is ambiguous: it holds {}, which may differ; give the path of one of them",
                                        fmt::join(found, " and ")));
  }
  return find_mnist(path / found[0], {}, {});
}

}  // namespace hayate::datasets
