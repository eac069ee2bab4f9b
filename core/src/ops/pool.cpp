#include "hayate/ops/pool.hpp"

#include "ops/images.hpp"

namespace hayate {

using namespace detail;

namespace {

// A maximum's place is kept in the images' own dtype, and float32 counts exactly this far.
constexpr std::int64_t most_pixels = std::int64_t{1} << 24;

Window pool_window(std::string_view op, Size2d kernel, std::optional<Size2d> stride, Size2d padding, Size2d dilation) {
  const Window window = checked_window(op, kernel, stride.value_or(kernel), padding, dilation);
  if (padding.height > kernel.height / 2 || padding.width > kernel.width / 2) {
    fail(op, "padding of {} x {} is more than half of the {} x {} kernel", padding.height, padding.width, kernel.height,
         kernel.width);
  }
  return window;
}

Tensor average(const Tensor& x, const Shape& shape, const Window& window) {
  const backend::Attributes attributes = attributes_of(window);
  Tensor result = record(Op::avg_pool, {x}, shape, x.dtype(), attributes);
  if (wants_gradient(x)) {
    attach_gradient(result, {&x}, [attributes, source = x.shape()](const Tensor& g) {
      return record(Op::avg_pool_backward, {g}, source, g.dtype(), attributes);
    });
  }
  return result;
}

}  // namespace

Tensor max_pool2d(const Tensor& input, Size2d kernel, const MaxPoolOptions& options) {
  constexpr std::string_view op = "max_pool2d";
  const Window window = pool_window(op, kernel, options.stride, options.padding, options.dilation);
  return on_images(op, input, [&](const Tensor& x) {
    const Shape source = x.shape();
    if (source.product(2, 4) > most_pixels) fail(op, "shape {} is past the limit of {} pixels", source, most_pixels);
    const backend::Attributes attributes = attributes_of(window);
    auto results = record_both(Op::max_pool, {x}, slid_shape(op, source, source[1], window, options.ceil_mode),
                               x.dtype(), attributes);
    if (wants_gradient(x)) {
      attach_gradient(results.first, {&x}, [attributes, source, places = results.second](const Tensor& g) {
        return record(Op::max_pool_backward, {g, places}, source, g.dtype(), attributes);
      });
    }
    return results.first;
  });
}

Tensor avg_pool2d(const Tensor& input, Size2d kernel, const AvgPoolOptions& options) {
  constexpr std::string_view op = "avg_pool2d";
  Window window = pool_window(op, kernel, options.stride, options.padding, 1);
  if (!options.count_include_pad) window.averaging = backend::Averaging::without_padding;
  return on_images(op, input, [&](const Tensor& x) {
    return average(x, slid_shape(op, x.shape(), x.size(1), window, options.ceil_mode), window);
  });
}

Tensor adaptive_avg_pool2d(const Tensor& input, Size2d size) {
  constexpr std::string_view op = "adaptive_avg_pool2d";
  if (size.height < 1 || size.width < 1) fail(op, "expected a positive size, got {} x {}", size.height, size.width);
  return on_images(op, input, [&](const Tensor& x) {
    const Shape shape{x.size(0), x.size(1), size.height, size.width};
    check_shape(op, shape);
    if (shape == x.shape()) return x.clone();
    // Reordering a user's own images for the pool would take several times as long as their means do.
    const Value& value = value_of(x);
    if (shape.product(2, 4) == 1 && value.pending_on() == nullptr &&
        value.storage().layout == backend::Layout::row_major) {
      return x.mean({2, 3}, true);
    }
    return average(x, shape, {.rows = {}, .columns = {}, .averaging = backend::Averaging::adaptive});
  });
}

}  // namespace hayate
