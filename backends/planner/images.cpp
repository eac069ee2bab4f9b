#include "planner/images.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "hayate/error.hpp"

namespace hayate::planner {

Sliding sliding_of(const Node& node, const Shape& first, const Shape& second) {
  const backend::Window window = backend::window_of(node);
  Shape in = first;
  Shape out = node.shape;
  Shape filters = second;
  if (node.op == Op::conv_weight_gradient) {
    in = second;
    out = {first[0], first[1], window.rows.fits_in(in[2]), window.columns.fits_in(in[3])};
    filters = node.shape;
  } else if (node.op != Op::conv && node.op != Op::max_pool && node.op != Op::avg_pool) {
    std::swap(in, out);
  }
  const auto size = [](Index value) { return static_cast<int>(value); };
  const bool is_conv = backend::family_of(node.op) == backend::Family::conv;
  return {.images = size(in[0]),
          .in_channels = size(in[1]),
          .out_channels = size(out[1]),
          .groups = size(is_conv ? in[1] / filters[1] : in[1]),
          .rows = {window.rows, size(in[2]), size(out[2]), window.averaging},
          .columns = {window.columns, size(in[3]), size(out[3]), window.averaging}};
}

Sliding sliding_of(const Primitive& primitive) {
  return sliding_of(primitive.node, primitive.inputs[0].shape,
                    primitive.inputs[primitive.inputs.size() > 1 ? 1 : 0].shape);
}

ConvAlgorithm requested_conv_algorithm() {
  constexpr std::array<std::string_view, 5> names{"auto", "library", "direct", "winograd", "sparse"};
  const char* setting = std::getenv("HAYATE_CONV");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  if (setting == nullptr || *setting == '\0') return ConvAlgorithm::any;
  const auto* found = std::ranges::find(names, setting);
  if (found == names.end()) {
    throw Error("HAYATE_CONV", fmt::format("expected auto, library, direct, winograd or sparse, got \"{}\"", setting));
  }
  return static_cast<ConvAlgorithm>(found - names.begin());
}

}  // namespace hayate::planner
