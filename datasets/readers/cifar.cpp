#include "readers/cifar.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "readers/cifar_records.hpp"
#include "readers/tar.hpp"

namespace hayate::datasets {
namespace {

/// Both splits of a set, as its files come.
class CifarSet {
 public:
  CifarSet(const CifarFormat& format, CifarOptions options)
      : format_(format),
        train_(format, options.coarse_labels ? 0 : format.classes.size() - 1),
        test_(train_),
        lacking_(format.files.begin(), format.files.end()) {}

  [[nodiscard]] const CifarFormat& format() const { return format_; }

  /// `train_bytes` is the length of all the training files, or a guess at it.
  void read(std::string_view file_name, ByteStream& file, std::int64_t train_bytes) {
    if (std::erase(lacking_, file_name) == 0) refuse(file.name(), "is the second file of its name; unpack the archive");
    if (file_name == format_.files.back()) {
      test_.reserve(file.length(0));
      test_.read(file, 0);
    } else {
      train_.reserve(train_bytes);
      train_.read(file, std::ranges::find(format_.files, file_name) - format_.files.begin());
    }
  }

  Splits to_splits(const fs::path& origin) && {
    if (!lacking_.empty()) {
      refuse(in_quotes(origin),
             fmt::format("holds only part of {}: it lacks {}", format_.title, fmt::join(lacking_, ", ")));
    }
    return {std::move(train_).to_dataset(), std::move(test_).to_dataset()};
  }

 private:
  const CifarFormat& format_;
  CifarRecords train_;
  CifarRecords test_;
  std::vector<std::string_view> lacking_;
};

Splits read_folder(const fs::path& folder, const CifarFormat& format, CifarOptions options) {
  std::vector<std::pair<std::string_view, std::unique_ptr<ByteStream>>> files;
  std::int64_t train_bytes = 0;
  for (const std::string_view name : format.files) {
    if (!is_file(folder / name)) continue;
    // Not open_stream(), since a gzipped file would be decoded again each time that its length is asked.
    files.emplace_back(name, open_plain_stream(folder / name));
    if (name != format.files.back()) train_bytes += files.back().second->length(0);
  }
  CifarSet set(format, options);
  for (const auto& [name, file] : files) set.read(name, *file, train_bytes);
  return std::move(set).to_splits(folder);
}

Splits read_archive(const fs::path& path, CifarFormats wanted, CifarOptions options) {
  std::optional<CifarSet> set;
  std::vector<std::string> other_files;
  for_each_in_tar(path, [&](const std::string& name, ByteStream& file) {
    const auto format = std::ranges::find_if(wanted, [&](const CifarFormat* each) { return each->has_file(name); });
    if (format == wanted.end()) return other_files.push_back(name);
    if (!set) set.emplace(**format, options);
    if (&set->format() != *format) refuse(in_quotes(path), "is ambiguous: it holds both CIFAR-10 and CIFAR-100");
    // Adding the lengths up would take a pass of its own. As published, the training files are equally long.
    set->read(name, file, std::min(file.length(0), max_elements) * (std::ssize(set->format().files) - 1));
  });
  if (set) return std::move(*set).to_splits(path);
  for (const std::string& name : other_files) refuse_if_other_cifar(in_quotes(path), name, wanted);
  refuse_without_cifar(in_quotes(path), wanted);
}

}  // namespace

Splits read_cifar(const fs::path& path, CifarFormats wanted, CifarOptions options) {
  const auto [place, unpacked] = find_cifar(path, wanted);
  return unpacked != nullptr ? read_folder(place, *unpacked, options) : read_archive(place, wanted, options);
}

}  // namespace hayate::datasets
