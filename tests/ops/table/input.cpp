#include "ops/table/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include "hayate/ops/creation.hpp"

namespace hayate::test {
namespace {

double element(const Input& input, int position, std::size_t index) {
  if (input.fill == Fill::listed) return input.list[index % input.list.size()];
  const int n = (37 * static_cast<int>(index % 61) + 11 * position + 5) % 61;
  if (input.dtype == boolean) return n % 2;
  if (input.fill == Fill::ties) return input.dtype == uint8 ? n % 3 : n % 3 - 1;
  if (input.dtype == uint8) return 4 * n + 1;
  const double integer = input.fill == Fill::positive ? n + 1 : n - 30;
  if (input.dtype == int64) return integer;
  const double real = integer / 8 + (2 * position + 1) / 64.0;
  return input.fill == Fill::large ? 512 * real : real;
}

template <Element T>
Tensor make_tensor_of(const Input& input, int position) {
  std::vector<T> values(static_cast<std::size_t>(input.shape.numel()));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(element(input, position, i));
  return tensor(std::move(values), input.shape);
}

}  // namespace

Tensor make_tensor(const Input& input, int position, Device device) {
  constexpr std::array by_dtype{make_tensor_of<bool>, make_tensor_of<std::uint8_t>, make_tensor_of<std::int64_t>,
                                make_tensor_of<float>, make_tensor_of<double>};
  return by_dtype.at(static_cast<std::size_t>(input.dtype))(input, position).to(device);
}

std::string to_string(const Input& input) {
  constexpr std::array<std::string_view, 5> fills{"", " positive", " large", " ties", " of "};
  return fmt::format("{}{}{}{}", to_string(input.dtype), to_string(input.shape),
                     fills.at(static_cast<std::size_t>(input.fill)), fmt::join(input.list, " "));
}

}  // namespace hayate::test
