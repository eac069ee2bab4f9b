#include "ops/images.hpp"

#include <algorithm>

namespace hayate::detail {
namespace {

void check_size(std::string_view op, std::string_view what, Size2d size, int least) {
  if (std::min(size.height, size.width) < least || std::max(size.height, size.width) > WindowAxis::limit) {
    fail(op, "expected a {} from {} to {}, got {} x {}", what, least, WindowAxis::limit, size.height, size.width);
  }
}

// In ceil mode the last window may hang over the edge, but must start before the padding does.
std::int64_t count_windows(const WindowAxis& axis, std::int64_t size, bool ceil_mode) {
  const std::int64_t reach = size + (ceil_mode ? axis.stride - 1 : 0);
  if (reach + 2 * std::int64_t{axis.padding} < axis.extent()) return 0;
  const std::int64_t count = axis.fits_in(reach);
  return ceil_mode && (count - 1) * axis.stride >= size + axis.padding ? count - 1 : count;
}

}  // namespace

Window checked_window(std::string_view op, Size2d kernel, Size2d stride, Size2d padding, Size2d dilation) {
  check_size(op, "kernel", kernel, 1);
  check_size(op, "stride", stride, 1);
  check_size(op, "padding", padding, 0);
  check_size(op, "dilation", dilation, 1);
  const auto axis = [&](std::int64_t Size2d::* side) {
    return WindowAxis{static_cast<int>(kernel.*side), static_cast<int>(stride.*side), static_cast<int>(padding.*side),
                      static_cast<int>(dilation.*side)};
  };
  return {axis(&Size2d::height), axis(&Size2d::width)};
}

Shape slid_shape(std::string_view op, const Shape& images, std::int64_t channels, const Window& window,
                 bool ceil_mode) {
  const std::int64_t height = images[2] + 2 * std::int64_t{window.rows.padding};
  const std::int64_t width = images[3] + 2 * std::int64_t{window.columns.padding};
  // Kernels index a padded image with 32 bits, and may step a window past its end.
  constexpr std::int64_t most_padded = max_elements / 2;
  if (height > most_padded / width / images[1]) {
    fail(op, "an image of shape {}, padded to {} x {}, is past the limit of {} elements", images, height, width,
         most_padded);
  }
  const Shape result{images[0], channels, count_windows(window.rows, images[2], ceil_mode),
                     count_windows(window.columns, images[3], ceil_mode)};
  if (result[2] == 0 || result[3] == 0) {
    fail(op, "the kernel spans {} x {}, which is larger than input of shape {} padded to {} x {}", window.rows.extent(),
         window.columns.extent(), images, height, width);
  }
  check_shape(op, result);
  return result;
}

}  // namespace hayate::detail
