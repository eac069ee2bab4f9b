// The inputs of the table's cases. They come from a formula, which ../../oracle/inputs.py repeats, so none is stored.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "hayate/tensor.hpp"

namespace hayate::test {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Every floating value is exact in float32.
enum class Fill : std::uint8_t {
  mixed,     ///< Of both signs, within 4. Floating ones are never zero, and no two of the first 61 are equal.
  positive,  ///< Up to 8.
  large,     ///< Of both signs, up to 2,000.
  ties,      ///< Only three values, zero among them.
  listed,    ///< Input::list, over and over.
};

struct Input {
  Shape shape;
  DType dtype = float32;
  Fill fill = Fill::mixed;
  std::vector<double> list{};
};

inline Input f32(const Shape& shape, Fill fill = Fill::mixed) { return {shape, float32, fill}; }
inline Input listed(const Shape& shape, const std::vector<double>& list, DType dtype = float32) {
  return {shape, dtype, Fill::listed, list};
}
/// A tensor of seven has each kind of value once.
inline Input special(const Shape& shape) { return listed(shape, {nan, inf, -inf, 0, -0.0, 1, -2}); }

/// `position` is the input's place among the op's arguments, so that they differ.
Tensor make_tensor(const Input& input, int position, Device device);

/// As in `float32[2, 3]`, `int64[4] ties` or `float32[2] of 1 nan`. The script that asks PyTorch parses it.
std::string to_string(const Input& input);

}  // namespace hayate::test
