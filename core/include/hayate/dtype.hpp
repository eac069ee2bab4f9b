#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace hayate {

/// Element types, in the order of promotion.
enum class DType : std::uint8_t { boolean, uint8, int64, float32, float64 };

inline constexpr DType boolean = DType::boolean;
inline constexpr DType uint8 = DType::uint8;
inline constexpr DType int64 = DType::int64;
inline constexpr DType float32 = DType::float32;
inline constexpr DType float64 = DType::float64;

/// The C++ types that a tensor can hold.
template <class T>
concept Element = std::same_as<T, bool> || std::same_as<T, std::uint8_t> || std::same_as<T, std::int64_t> ||
                  std::same_as<T, float> || std::same_as<T, double>;

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, bool>           ? boolean
                                  : std::same_as<T, std::uint8_t> ? uint8
                                  : std::same_as<T, std::int64_t> ? int64
                                  : std::same_as<T, float>        ? float32
                                                                  : float64;

constexpr bool is_floating(DType dtype) { return dtype >= float32; }

/// Bytes per element.
constexpr std::size_t size_of(DType dtype) {
  if (dtype <= uint8) return 1;
  return dtype == float32 ? 4 : 8;
}

std::string_view to_string(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace hayate
