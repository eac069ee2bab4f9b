#pragma once

#include <cstdint>
#include <vector>

#include "hayate/datasets/dataset.hpp"
#include "readers/byte_stream.hpp"
#include "readers/cifar_format.hpp"

namespace hayate::datasets {

/// The training or the test set, gathered from its files in whatever order they come.
class CifarRecords {
 public:
  /// Keeps the label at `label_index` of each record.
  CifarRecords(const CifarFormat& format, std::size_t label_index) : format_(format), label_index_(label_index) {}

  /// Makes room for files of this many bytes in all, so that the pixels need not be copied as they grow.
  void reserve(std::int64_t bytes);
  /// Reads a whole file, whose images go before those of files with a higher `number`.
  void read(ByteStream& file, std::size_t number);

  [[nodiscard]] Dataset to_dataset() &&;

 private:
  void check_length(ByteStream& file, std::int64_t length) const;
  void append(const ByteStream& file, std::span<const std::uint8_t> record, std::int64_t index);

  const CifarFormat& format_;
  std::size_t label_index_;
  std::vector<std::uint8_t> pixels_;
  std::vector<std::int64_t> labels_;
  std::vector<std::int64_t> counts_ = std::vector<std::int64_t>(format_.files.size());  // Of images, by file.
};

/// Throws that `subject` is pickled, and which download to use.
[[noreturn]] void refuse_python_edition(std::string_view subject, const CifarFormat& format);

}  // namespace hayate::datasets
