#include "cuda/convolutions.hpp"

#include <algorithm>

#include "cuda/kernels/kernels.hpp"
#include "planner/winograd.hpp"

namespace hayate::cuda {
namespace {

using planner::ConvAlgorithm;
using planner::Sliding;

// cuDNN's kernels want a deep patch of aligned channels, which a first layer lacks.
bool is_shallow(const Sliding& conv) { return conv.groups == 1 && conv.in_channels < 16; }

// Of the transformed tiles, for each channel.
double transformed_values(const Sliding& pass) {
  const int side = pass.rows.kernel + 3;
  return static_cast<double>(pass.images * divide_up(pass.rows.outputs, 4) * divide_up(pass.columns.outputs, 4)) *
         side * side;
}

ConvAlgorithm choose(Op op, const Sliding& conv, const backend::Settings& settings, int multiprocessors) {
  const ConvAlgorithm requested = planner::requested_conv_algorithm();
  if (requested == ConvAlgorithm::library || conv.groups > 1) return ConvAlgorithm::library;

  const Sliding pass = op == Op::conv_input_gradient ? planner::reversed(conv) : conv;
  constexpr double most_scratch_floats = 1 << 28;
  const double values = transformed_values(pass);
  const bool can_transform =
      settings.allow_winograd && suits_winograd(conv) &&
      values * (conv.in_channels + conv.out_channels) + 64.0 * conv.in_channels * conv.out_channels <=
          most_scratch_floats;
  if (requested == ConvAlgorithm::winograd && can_transform) return requested;
  if (requested != ConvAlgorithm::any) return ConvAlgorithm::direct;

  // A few microseconds of work, which further launches or a library's start would outweigh.
  const bool is_slight = conv.multiplications() < 2e5 * multiprocessors && conv.taps() * pass.in_channels <= 512;
  if (is_slight || (is_shallow(conv) && op != Op::conv_input_gradient)) return ConvAlgorithm::direct;
  if (settings.allow_tf32) return ConvAlgorithm::library;
  const bool saves_half = 2 * values <= 1.0 * pass.images * pass.output_pixels() * pass.taps();
  return can_transform && saves_half ? ConvAlgorithm::winograd : ConvAlgorithm::library;
}

}  // namespace

bool prefers_sparse_gradient(const Sliding& conv) {
  if (conv.images == 0 || conv.groups > 1 || !fits_sparse_gradient(conv)) return false;
  const ConvAlgorithm requested = planner::requested_conv_algorithm();
  return requested == ConvAlgorithm::sparse || (requested == ConvAlgorithm::any && is_shallow(conv));
}

void add_conv_tasks(const planner::Primitive& primitive, DnnHandle& dnn, const backend::Settings& settings,
                    TaskBuilder& tasks) {
  if (primitive.output.shape.numel() == 0) return;
  const Op op = primitive.node.op;
  const Sliding conv = sliding_of(primitive);
  if (op == Op::conv_weight_gradient && primitive.inputs.size() > 2) return add_sparse_gradient(primitive, tasks);
  if (primitive.node.dtype == float64 || conv.images == 0) return add_conv_by_definition(primitive, tasks);

  const ConvAlgorithm algorithm = choose(op, conv, settings, tasks.multiprocessors());
  if (algorithm == ConvAlgorithm::winograd) return add_winograd_conv(primitive, tasks);
  if (algorithm == ConvAlgorithm::library &&
      try_library_conv(primitive, dnn, settings.allow_tf32, settings.allow_winograd, tasks)) {
    return add_bias_and_finish(primitive, tasks);
  }
  conv.groups == 1 ? add_patch_product(primitive, tasks) : add_conv_by_definition(primitive, tasks);
}

}  // namespace hayate::cuda
