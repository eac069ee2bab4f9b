// The window that a convolution or a pool slides over an image, and its form as a node's attributes.
#pragma once

#include <cstdint>

#include "hayate/backend/program.hpp"

namespace hayate::backend {

/// Along rows or along columns.
struct WindowAxis {
  static constexpr int limit = 32767;

  /// From the first tap to the last.
  [[nodiscard]] constexpr int extent() const { return dilation * (kernel - 1) + 1; }
  /// How many whole windows fit along `size` pixels and their padding.
  [[nodiscard]] constexpr std::int64_t fits_in(std::int64_t size) const {
    return (size + 2 * std::int64_t{padding} - extent()) / stride + 1;
  }

  int kernel = 1;
  int stride = 1;
  int padding = 0;
  int dilation = 1;
};

/// What an average pool divides by. An adaptive one takes its windows from the two shapes alone.
enum class Averaging : std::uint8_t { with_padding, without_padding, adaptive };

/// A convolution's groups, and a pool's ceil mode, follow from the shapes.
struct Window {
  [[nodiscard]] constexpr int taps() const { return rows.kernel * columns.kernel; }

  WindowAxis rows;
  WindowAxis columns;
  Averaging averaging = Averaging::with_padding;
};

constexpr Attributes attributes_of(const Window& window) {
  const auto both = [&](int WindowAxis::* size) { return window.rows.*size << 16 | window.columns.*size; };
  return {both(&WindowAxis::kernel), both(&WindowAxis::stride), both(&WindowAxis::padding), both(&WindowAxis::dilation),
          static_cast<int>(window.averaging)};
}

constexpr Window window_of(const Node& node) {
  const auto axis = [&](int shift) {
    const auto size = [&](int which) { return node.attributes[which] >> shift & WindowAxis::limit; };
    return WindowAxis{size(0), size(1), size(2), size(3)};
  };
  return {axis(16), axis(0), static_cast<Averaging>(node.attributes[4])};
}

}  // namespace hayate::backend
