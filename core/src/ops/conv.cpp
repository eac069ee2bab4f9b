#include "hayate/ops/conv.hpp"

#include "ops/images.hpp"

namespace hayate {

using namespace detail;

namespace {

constexpr std::string_view name = "conv2d";

void check_parameters(const Tensor& images, const Tensor& weight, const Tensor& bias, std::int64_t groups) {
  const Shape filters = weight.shape();
  if (filters.rank() != 4 || filters.numel() == 0) {
    fail(name, "expected a weight of shape [out, in / groups, height, width], got {}", filters);
  }
  if (groups < 1 || filters[0] % groups != 0) {
    fail(name, "{} groups do not divide the {} output channels of a weight of shape {}", groups, filters[0], filters);
  }
  if (images.size(1) != filters[1] * groups) {
    fail(name, "expected {} input channels for a weight of shape {}{}, got shape {}", filters[1] * groups, filters,
         groups == 1 ? "" : fmt::format(" in {} groups", groups), images.shape());
  }
  check_alike(name, images, weight);
  if (!bias.defined()) return;
  if (bias.shape() != Shape{filters[0]}) fail(name, "expected a bias of shape [{}], got {}", filters[0], bias.shape());
  check_alike(name, images, bias);
}

Tensor convolve(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options) {
  check_parameters(x, weight, bias, options.groups);
  const Window window =
      checked_window(name, {weight.size(2), weight.size(3)}, options.stride, options.padding, options.dilation);
  const Shape shape = slid_shape(name, x.shape(), weight.size(0), window);
  const backend::Attributes attributes = attributes_of(window);
  Tensor result = bias.defined() ? record(Op::conv, {x, weight, bias}, shape, x.dtype(), attributes)
                                 : record(Op::conv, {x, weight}, shape, x.dtype(), attributes);

  const bool wants_x = wants_gradient(x);
  const bool wants_weight = wants_gradient(weight);
  const bool wants_bias = bias.defined() && wants_gradient(bias);
  if (wants_x || wants_weight || wants_bias) {
    attach_gradient(result, {&x, &weight, &bias},
                    [attributes, wants_bias, x_shape = x.shape(), weight_shape = weight.shape(),
                     images = saved_if(wants_weight, x), filters = saved_if(wants_x, weight)](const Tensor& g) {
                      // The input's comes last, next to the kernel that reads it.
                      Gradients gradients;
                      if (wants_bias) gradients[2] = record(Op::channel_sum, {g}, {g.size(1)}, g.dtype());
                      if (images.defined()) {
                        gradients[1] =
                            record(Op::conv_weight_gradient, {g, images}, weight_shape, g.dtype(), attributes);
                      }
                      if (filters.defined()) {
                        gradients[0] = record(Op::conv_input_gradient, {g, filters}, x_shape, g.dtype(), attributes);
                      }
                      return gradients;
                    });
  }
  return result;
}

}  // namespace

Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias, const ConvOptions& options) {
  return on_images(name, input, [&](const Tensor& x) { return convolve(x, weight, bias, options); });
}

}  // namespace hayate
