// Convolutions by Winograd's F(4 x 4, 3 x 3) and F(4 x 4, 5 x 5): transforms into [point, tile, channel] and
// [point, filter, channel], a product for each point, and a transform back. A thread takes one channel of one square.
//
// A transform would spread a NaN or an infinity over its tile, so what is not finite is done by the definition instead.
#pragma once

#include "cuda/kernels/conv.cuh"
#include "cuda/kernels/tiled_product.cuh"
#include "planner/winograd.hpp"

// NOLINTBEGIN(bugprone-implicit-widening-*): offsets are below 2^31, and a GPU takes longer over 64 bits
namespace hayate::cuda {

#include "formulas/winograd.inc"

/// Squares of pixels, one for each tile, in channels-last images. Filters are images with one square each.
struct Squares {
  /// One channel of one.
  struct Square {
    [[nodiscard]] __device__ bool has(unsigned i, unsigned j) const { return row + i < height && column + j < width; }
    [[nodiscard]] __device__ unsigned at(unsigned i, unsigned j) const { return first + (i * width + j) * channels; }

    unsigned channel, row, column, height, width, channels, first;  // those outside wrap round
  };

  /// `padding` is how far before its tile a square begins.
  static Squares of(const Shape& images, Size2d tiles, Size2d padding = 0) {
    const auto size = [](Index number) { return static_cast<unsigned>(number); };
    return {PixelGrid::of(tiles.height, tiles.width),
            Divisor::of(images[1]),
            size(images[2]),
            size(images[3]),
            size(padding.height),
            size(padding.width),
            size(images[0] * tiles.height * tiles.width * images[1])};
  }

  [[nodiscard]] __device__ Square find(unsigned number) const {
    const auto [tile, channel] = channels.divide(number);
    const PixelGrid::Pixel place = grid.find(tile);
    const unsigned row = place.row * winograd_tile - above;
    const unsigned column = place.column * winograd_tile - before;
    return {channel,
            row,
            column,
            height,
            width,
            channels.value,
            ((place.image * height + row) * width + column) * channels.value + channel};
  }

  PixelGrid grid;
  Divisor channels;
  unsigned height, width, above, before;
  unsigned count;  ///< Of squares, times channels.
};

struct WinogradTask : ConvOperands {
  static constexpr TaskKind kind = TaskKind::winograd;

  enum class Role : std::uint8_t { inputs, gradients, filters, outputs, filter_gradients };

  __device__ void run(const Block& block) const {
    const unsigned number = block.index() * threads_per_block + threadIdx.x;
    if (number < squares.count) conv.rows.kernel == 3 ? run_as<3>(block, number) : run_as<5>(block, number);
  }

  template <int kernel, int side = kernel + winograd_tile - 1>
  __device__ void run_as(const Block& block, unsigned number) const {
    constexpr WinogradScales<side> scales;
    const Squares::Square square = squares.find(number);
    const unsigned stride = squares.count;
    const float* source = block.at<float>(pixels);
    float* values = block.at<float>(points) + number;
    const auto splat = [](float x) { return x; };
    const auto read_pixel = [&](int i, int j) { return square.has(i, j) ? source[square.at(i, j)] : 0.0F; };
    const auto point = [&](int i, int j) -> float& { return values[(i * side + j) * stride]; };
    const auto write_point = [&](int i, int j, float x) { point(i, j) = x; };

    if (role == Role::inputs)
      return winograd_transform<WinogradStep::spread, side, side>(read_pixel, write_point, splat);
    if (role == Role::gradients)
      return winograd_transform<WinogradStep::evaluate, winograd_tile, side>(read_pixel, write_point, splat);
    if (role == Role::filters) {
      const bool is_turned = op == Op::conv_input_gradient;
      return winograd_transform<WinogradStep::evaluate, kernel, side>(
          [&](int i, int j) { return source[is_turned ? square.at(kernel - 1 - i, kernel - 1 - j) : square.at(i, j)]; },
          [&](int i, int j, float x) { point(i, j) = x * scales.at[i][j]; }, splat);
    }
    if (role == Role::outputs) return combine<side, winograd_tile>(block, square, point);
    combine<side, kernel>(block, square, [&](int i, int j) { return point(i, j) * scales.at[i][j]; });
  }

  template <int side, int size, class Read>
  __device__ void combine(const Block& block, const Squares::Square& square, Read read) const {
    const float added = bias == no_storage ? 0 : block.at<float>(bias)[square.channel];
    float results[size * size];
    float check = 0;
    winograd_transform<WinogradStep::combine, side, size>(
        read,
        [&](int i, int j, float x) {
          check += 0 * x;
          results[i * size + j] = x + added;
        },
        [](float x) { return x; });
    if (check != 0) {
      HAYATE_ROLLED
      for (unsigned i = 0; i < size * size; ++i) {
        if (square.has(i / size, i % size)) make_element<float>(block, square.at(i / size, i % size));
      }
      return;
    }
    if constexpr (size == winograd_tile) {
      finish_values<float>(result.finish, block, results, [&](const float* data, int i) {
        return square.has(i / size, i % size) ? data[square.at(i / size, i % size)] : 0.0F;
      });
    }
    float* out = block.at<float>(pixels);
    HAYATE_UNROLL
    for (int i = 0; i < size * size; ++i) {
      if (square.has(i / size, i % size)) out[square.at(i / size, i % size)] = results[i];
    }
  }

  Role role;
  Squares squares;
  StorageId pixels;
  StorageId points;
};

inline void add_winograd_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  using Role = WinogradTask::Role;
  const ConvOperands operands = ConvOperands::of(primitive);
  const Op op = operands.op;
  const Sliding pass = op == Op::conv_input_gradient ? planner::reversed(operands.conv) : operands.conv;
  const Index side = pass.rows.kernel + winograd_tile - 1;
  const Size2d tiles{divide_up(pass.rows.outputs, winograd_tile), divide_up(pass.columns.outputs, winograd_tile)};

  // Its points are side * side matrices [squares, channels].
  struct Transform {
    WinogradTask task;
    planner::Operand matrix;
  };
  const auto transform_of = [&](Role role, const planner::Operand& images) {
    const bool is_filters = role == Role::filters || role == Role::filter_gradients;
    const Squares squares =
        Squares::of(images.shape, is_filters ? Size2d{1} : tiles,
                    role == Role::inputs ? Size2d{pass.rows.padding, pass.columns.padding} : Size2d{0});
    const StorageId points = tasks.scratch(side * side * squares.count * Index{sizeof(float)});
    return Transform{{operands, role, squares, images.storage, points},
                     {points, {squares.count / images.shape[1], images.shape[1]}}};
  };
  const auto add = [&](const Transform& transform, const std::string& prefix) -> Task& {
    Task& task = tasks.add(transform.task, divide_up(transform.task.squares.count, threads_per_block));
    task.name = prefix + task.name;
    return task;
  };

  const bool is_for_weight = op == Op::conv_weight_gradient;
  const Transform a = transform_of(is_for_weight ? Role::gradients : Role::inputs, primitive.inputs[0]);
  const Transform b = transform_of(is_for_weight ? Role::inputs : Role::filters, primitive.inputs[1]);
  const Transform sums = transform_of(is_for_weight ? Role::filter_gradients : Role::outputs, primitive.output);
  for (const Transform* operand : {&a, &b}) {
    Task& task = add(*operand, "transform for ");
    task.reads = {operand->task.pixels};
    task.writes = {operand->task.points};
  }
  add_tiled_product({a.matrix, b.matrix, is_for_weight, op == Op::conv, sums.matrix}, side * side, "products for ",
                    tasks);
  Task& last = add(sums, "");
  last.name += " by Winograd";
  last.reads.push_back(sums.task.points);
}

}  // namespace hayate::cuda
// NOLINTEND(bugprone-implicit-widening-*)
