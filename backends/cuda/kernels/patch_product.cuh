// A convolution's pass as a product with the matrix of its patches, which is gathered as it is read.
#pragma once

#include "cuda/kernels/conv.cuh"
#include "cuda/kernels/tile.cuh"
#include "planner/winograd.hpp"

namespace hayate::cuda {

/// [pixels, taps * channels]: what each result of a pass reads. For the input's gradient, that is the output's
/// gradient.
struct Patches {
  PixelGrid grid;
  Divisor channels;
  Divisor kernel_width;
  unsigned pixels;
  unsigned depth;
};

template <bool is_backward, bool is_transposed>
struct PatchReader {
  static constexpr bool is_along_inner() { return !is_transposed; }

  template <bool aligned>
  [[nodiscard]] __device__ Quad<float> fetch(unsigned outer, unsigned inner, unsigned inner_end) const {
    const unsigned number = is_transposed ? inner : outer;
    const unsigned first = is_transposed ? outer : inner;
    const unsigned depth = is_transposed ? patches.depth : inner_end;
    const bool has_pixel = number < (is_transposed ? inner_end : patches.pixels);
    const PixelGrid::Pixel pixel = patches.grid.find(number);
    const int height = is_backward ? conv.rows.outputs : conv.rows.inputs;
    const int width = is_backward ? conv.columns.outputs : conv.columns.inputs;
    const auto read = [&](auto zero, unsigned place) {
      const auto [tap, channel] = patches.channels.divide(place);
      const auto [down, across] = patches.kernel_width.divide(tap);
      const unsigned row = source_along(conv.rows, pixel.row, down);
      const unsigned column = source_along(conv.columns, pixel.column, across);
      const bool is_inside =
          has_pixel & (place < depth) & (row < static_cast<unsigned>(height)) & (column < static_cast<unsigned>(width));
      const unsigned offset = ((pixel.image * height + row) * width + column) * patches.channels.value + channel;
      return is_inside ? *reinterpret_cast<const decltype(zero)*>(data + offset) : zero;
    };
    if (aligned) return read(Quad<float>{}, first);
    return quad_of([&](unsigned k) { return read(0.0F, first + k); });
  }

  /// Very large if there is none.
  static __device__ unsigned source_along(const planner::Slide& slide, unsigned result, unsigned tap) {
    if (!is_backward) return result * slide.stride + (tap * slide.dilation - slide.padding);
    const unsigned distance = result + slide.padding - tap * slide.dilation;
    if (slide.stride == 1) return distance;
    return static_cast<int>(distance) >= 0 && distance % slide.stride == 0 ? distance / slide.stride : ~0U;
  }

  Sliding conv;
  Patches patches;
  const float* data;
  bool is_aligned = patches.channels.value % 4 == 0;
};

/// Filters [out, taps, in] as [in, taps * out], for the input's gradient.
struct TurnedFilterReader : MatrixReader {
  static constexpr bool is_along_inner() { return false; }

  template <bool aligned>
  [[nodiscard]] __device__ Quad<float> fetch(unsigned outer, unsigned inner, unsigned inner_end) const {
    const auto [tap, filter] = filters.divide(inner);
    return inner < inner_end
               ? load_quad(data + ((filter * taps + tap) * outers + outer), static_cast<int>(outers - outer))
               : Quad<float>{};
  }

  Divisor filters;
  unsigned taps;
};

struct PatchProductTask : ConvOperands {
  static constexpr TaskKind kind = TaskKind::patch_product;

  __device__ void run(const Block& block) const {
    const Tiling::Place place = tiling.place_of(block);
    const auto filters = static_cast<unsigned>(conv.out_channels);
    const auto channels = static_cast<unsigned>(conv.in_channels);
    if (op == Op::conv_weight_gradient) {
      Tile<64> tile(place.top, place.left);
      tile.multiply(MatrixReader({first, filters, 1, filters}, block.at<float>(first), patches.pixels),
                    PatchReader<false, true>{conv, patches, block.at<float>(second)}, place.begin, place.end);
      Elements elements[Tile<64>::rows];
      tile.place(filters, patches.depth, elements);
      return tile.store(block.at<float>(partials) + Index{place.part} * filters * patches.depth, elements);
    }

    Tile<128> tile(place.top, place.left);
    const float* weights = block.at<float>(second);
    if (op == Op::conv) {
      tile.multiply(PatchReader<false, false>{conv, patches, block.at<float>(first)},
                    MatrixReader({second, filters, patches.depth, 1}, weights, patches.depth), 0, patches.depth);
    } else {
      const MatrixReader matrix({second, channels, 1, channels}, weights, patches.depth);
      tile.multiply(PatchReader<true, false>{conv, patches, block.at<float>(first)},
                    TurnedFilterReader{matrix, patches.channels, static_cast<unsigned>(conv.taps())}, 0, patches.depth);
    }
    Elements elements[Tile<128>::rows];
    tile.place(patches.pixels, op == Op::conv ? filters : channels, elements);
    if (bias != no_storage) {
      const Quad<float> added =
          load_quad(block.at<float>(bias) + tile.column(), static_cast<int>(filters - tile.column()));
      for (Quad<float>& sums : tile.sums) sums = sums + added;
    }
    result.store(block, elements, tile.sums);
  }

  Patches patches;
  Tiling tiling{};
  StorageId partials = no_storage;
};

inline void add_patch_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const ConvOperands operands = ConvOperands::of(primitive);
  const Sliding pass = operands.op == Op::conv_input_gradient ? planner::reversed(operands.conv) : operands.conv;
  PatchProductTask task{operands,
                        {PixelGrid::of(pass.rows.outputs, pass.columns.outputs), Divisor::of(pass.in_channels),
                         Divisor::of(pass.columns.kernel), static_cast<unsigned>(pass.images * pass.output_pixels()),
                         static_cast<unsigned>(pass.taps() * pass.in_channels)}};
  const Patches& patches = task.patches;
  if (operands.op != Op::conv_weight_gradient) {
    // The whole depth stays with one block, which can then finish its sums.
    task.tiling = Tiling::of(1, patches.pixels, pass.out_channels, patches.depth, 128, 0);
    tasks.add(task, task.tiling.blocks()).name += " by patches";
    return;
  }
  task.tiling = Tiling::of(1, pass.out_channels, patches.depth, patches.pixels, 64, tasks.multiprocessors());
  const Index count = primitive.output.shape.numel();
  task.partials = tasks.scratch(task.tiling.parts() * count * Index{sizeof(float)});
  Task& multiply = tasks.add(task, task.tiling.blocks());
  multiply.name += " by patches";
  multiply.writes = {task.partials};
  add_sum_of_parts(task.partials, task.tiling.parts(), count, primitive.output, tasks).reads = {task.partials};
}

}  // namespace hayate::cuda
