#include "readers/cifar_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "hayate/ops/creation.hpp"

namespace hayate::datasets {
namespace {

constexpr std::int64_t most_images = max_elements / cifar_image_size;
constexpr std::int64_t records_per_read = 32;
constexpr std::string_view pickle_magic = "\x80";  // No set has so high a first label.

}  // namespace

void refuse_python_edition(std::string_view subject, const CifarFormat& format) {
  refuse(subject, fmt::format("has the Python edition of {}, which is pickled; use the binary edition, {}.tar.gz",
                              format.title, format.archive));
}

// An archive can misstate a length, but these pages are touched only as their data arrives.
void CifarRecords::reserve(std::int64_t bytes) {
  pixels_.reserve(std::clamp<std::int64_t>(bytes / format_.record_size(), 0, most_images) * cifar_image_size);
}

// The format has no header, so a file's length is all that vouches for it.
void CifarRecords::check_length(ByteStream& file, std::int64_t length) const {
  if (length / format_.record_size() > most_images - std::ssize(labels_)) {
    refuse(file.name(), fmt::format("has {} bytes, which is more than a tensor can hold", length));
  }
  if (length > 0 && length % format_.record_size() == 0) return;

  const std::string head = file.read_up_to(head_size);
  if (head.starts_with(pickle_magic)) refuse_python_edition(file.name(), format_);
  if (head.empty() || looks_like_html(head)) refuse_format(file.name(), head, "a file of CIFAR records");
  for (const CifarFormat* other : cifar_formats) {
    if (length % other->record_size() == 0) {
      refuse(file.name(), fmt::format("has records of {}, expected {}", other->title, format_.title));
    }
  }
  refuse(file.name(), fmt::format("is cut off: its {} bytes are not a whole number of {}'s {}-byte records", length,
                                  format_.title, format_.record_size()));
}

void CifarRecords::append(const ByteStream& file, std::span<const std::uint8_t> record, std::int64_t index) {
  for (std::size_t i = 0; i < format_.classes.size(); ++i) {
    if (record[i] >= format_.classes[i]) {
      refuse(file.name(), fmt::format("has a label out of range: {} at index {}, expected 0 to {}", record[i], index,
                                      format_.classes[i] - 1));
    }
  }
  labels_.push_back(record[label_index_]);
  pixels_.insert(pixels_.end(), record.end() - cifar_image_size, record.end());
}

void CifarRecords::read(ByteStream& file, std::size_t number) {
  const std::int64_t length = file.length(0);
  check_length(file, length);

  const std::int64_t record_size = format_.record_size();
  const std::int64_t count = length / record_size;
  std::vector<std::uint8_t> block(std::min(count, records_per_read) * record_size);
  for (std::int64_t index = 0; index < count;) {
    std::span records = std::span(block).first(std::min(count - index, records_per_read) * record_size);
    if (file.read(records) < records.size()) refuse(file.name(), "is cut off");
    for (; !records.empty(); records = records.subspan(record_size)) append(file, records.first(record_size), index++);
  }

  // The published archive has its files out of order.
  const std::int64_t place = std::reduce(counts_.begin(), counts_.begin() + static_cast<std::ptrdiff_t>(number));
  std::rotate(labels_.begin() + place, labels_.end() - count, labels_.end());
  std::rotate(pixels_.begin() + place * cifar_image_size, pixels_.end() - count * cifar_image_size, pixels_.end());
  counts_[number] = count;
}

Dataset CifarRecords::to_dataset() && {
  const Shape shape{std::ssize(labels_), 3, cifar_side, cifar_side};
  return from_images(tensor(std::move(pixels_), shape), tensor(std::move(labels_)), format_.classes[label_index_]);
}

}  // namespace hayate::datasets
