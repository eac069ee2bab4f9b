#include "weights/element_type.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <istream>
#include <type_traits>
#include <utility>
#include <vector>

#include "hayate/ops/creation.hpp"

namespace hayate::nn {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are read and written as they lie in memory");

template <class Stored, Element Held>
Tensor read_as(std::istream& file, const Shape& shape) {
  std::vector<Stored> stored(static_cast<std::size_t>(shape.numel()));
  file.read(reinterpret_cast<char*>(stored.data()), static_cast<std::streamsize>(stored.size() * sizeof(Stored)));
  if constexpr (std::is_same_v<Stored, Held>) {
    return tensor(std::move(stored), shape);
  } else {
    return tensor(std::vector<Held>(stored.begin(), stored.end()), shape);
  }
}

template <class Stored, Element Held = Stored>
constexpr ElementType stored_as(std::string_view name) {
  return {name, sizeof(Stored), read_as<Stored, Held>};
}

// Those that tensors have come first, in the order of DType.
constexpr std::array element_types = {
    stored_as<std::uint8_t, bool>("BOOL"),
    stored_as<std::uint8_t>("U8"),
    stored_as<std::int64_t>("I64"),
    stored_as<float>("F32"),
    stored_as<double>("F64"),
    stored_as<Eigen::half, float>("F16"),
    stored_as<Eigen::bfloat16, float>("BF16"),
    stored_as<std::int8_t, std::int64_t>("I8"),
    stored_as<std::int16_t, std::int64_t>("I16"),
    stored_as<std::int32_t, std::int64_t>("I32"),
    stored_as<std::uint16_t, std::int64_t>("U16"),
    stored_as<std::uint32_t, std::int64_t>("U32"),
    stored_as<std::uint64_t, std::int64_t>("U64"),
};

}  // namespace

const ElementType* find_element_type(std::string_view name) {
  const auto found = std::ranges::find(element_types, name, &ElementType::name);
  return found == element_types.end() ? nullptr : &*found;
}

const ElementType& element_type_of(DType dtype) { return element_types.at(static_cast<std::size_t>(dtype)); }

}  // namespace hayate::nn
