#include "readers/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace hayate::datasets {
namespace {

bool fits_in_tensor(std::span<const std::int64_t> sizes) {
  if (sizes.size() > max_rank) return false;
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) {
    if (size > max_elements / count) return false;
    count *= std::max<std::int64_t>(size, 1);
  }
  return true;
}

void check_length(const ByteStream& stream, const Shape& shape, std::int64_t found) {
  if (found == shape.numel()) return;
  refuse(stream.name(), fmt::format("{}: its header claims shape {}, which takes {} bytes, but {} follow",
                                    found < shape.numel() ? "is cut off" : "has trailing garbage", to_string(shape),
                                    shape.numel(), found));
}

}  // namespace

Array read_array(ByteStream& stream, std::span<const std::int64_t> sizes) {
  if (!fits_in_tensor(sizes)) {
    refuse(stream.name(), fmt::format("has a header that claims shape [{}], which is more than a tensor can hold",
                                      fmt::join(sizes, ", ")));
  }
  const Shape shape(sizes);
  const std::int64_t start = stream.position();
  check_length(stream, shape, stream.length(start + shape.numel()) - start);

  // A container can misstate its length too, so pages are touched only as their data arrives.
  constexpr std::size_t step = 1 << 18;
  const auto count = static_cast<std::size_t>(shape.numel());
  std::vector<std::uint8_t> values;
  values.reserve(count);
  while (values.size() < count) {
    const std::size_t filled = values.size();
    values.resize(std::min(count, filled + step));
    if (stream.read(std::span(values).subspan(filled)) == 0) break;
  }
  stream.skip_to_end();
  check_length(stream, shape, stream.position() - start);
  return {stream.name(), shape, std::move(values)};
}

}  // namespace hayate::datasets
