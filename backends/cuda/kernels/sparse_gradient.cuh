// dw[k] = sum of g[p, k] * the patch under place[p, k], over a max-pool's results p, so that its gradient is never
// spread out. A block holds a padded image in shared memory. Each lane takes one filter, and each warp some of its
// taps.
#pragma once

#include "cuda/kernels/conv.cuh"
#include "cuda/kernels/sink.cuh"

// NOLINTBEGIN(bugprone-implicit-widening-*): offsets are below 2^31, and a GPU takes longer over 64 bits
namespace hayate::cuda {

inline Index padded_size(const planner::Slide& slide) { return slide.inputs + Index{2} * slide.padding; }

struct SparseGradientTask : ConvOperands {
  static constexpr TaskKind kind = TaskKind::sparse_gradient;
  static constexpr unsigned warps = threads_per_block / warp_size;
  static constexpr unsigned most_per_thread = 10;

  __device__ void run(const Block& block) const {
    depth <= 4 * warps ? run_as<4>(block) : run_as<most_per_thread>(block);
  }

  template <unsigned per_thread>
  __device__ void run_as(const Block& block) const {
    const auto [line, span] = spans.divide(block.index());
    const auto [part, piece] = pieces.divide(line);
    const unsigned filter = span * warp_size + threadIdx.x % warp_size;
    const unsigned filters = conv.out_channels;
    const unsigned first_place = (piece * warps + threadIdx.x / warp_size) * per_thread;
    unsigned offsets[per_thread];
    float sums[per_thread]{};
    HAYATE_UNROLL
    for (unsigned j = 0; j < per_thread; ++j)
      offsets[j] = first_place + j < depth ? offset_in_patch(first_place + j) : 0;

    const float* padded = reinterpret_cast<const float*>(shared_memory<OperandMemory>().bytes);
    for (unsigned image = part; image < static_cast<unsigned>(conv.images); image += parts) {
      const bool is_finite = take_image(block, image);
      const float* gradients = block.at<float>(first) + (image * pooled * filters + filter);
      const float* maxima = block.at<float>(places) + (image * pooled * filters + filter);
      const unsigned count = filter < filters && first_place < depth ? pooled : 0;
      HAYATE_OVERLAPPED
      for (unsigned p = 0; p < (is_finite ? count : 0); ++p) {
        const float gradient = gradients[p * filters];
        const float* patch = padded + patch_at(static_cast<unsigned>(maxima[p * filters]));
        HAYATE_UNROLL
        for (unsigned j = 0; j < per_thread; ++j) sums[j] += gradient * patch[offsets[j]];
      }
      HAYATE_UNROLL
      for (unsigned j = 0; j < per_thread && !is_finite && count > 0; ++j)
        sums[j] += sum_with_zeros(padded + offsets[j], gradients, maxima);
      __syncthreads();
    }
    float* out = block.at<float>(partials) + (Index{part} * filters + filter) * depth;
    HAYATE_UNROLL
    for (unsigned j = 0; j < per_thread; ++j) {
      if (filter < filters && first_place + j < depth) out[first_place + j] = sums[j];
    }
  }

  [[nodiscard]] __device__ unsigned offset_in_patch(unsigned place) const {
    const auto [tap, channel] = channels.divide(place);
    const auto [down, across] = kernel_width.divide(tap);
    return down * conv.rows.dilation * line_floats.value + across * conv.columns.dilation * channels.value + channel;
  }
  [[nodiscard]] __device__ unsigned patch_at(unsigned pixel) const {
    const auto [row, column] = output_width.divide(pixel);
    return row * (conv.rows.stride * line_floats.value) + column * (conv.columns.stride * channels.value);
  }

  /// Says whether it is finite.
  [[nodiscard]] __device__ bool take_image(const Block& block, unsigned image) const {
    auto* padded = reinterpret_cast<float*>(shared_memory<OperandMemory>().bytes);
    const unsigned height = conv.rows.inputs;
    const unsigned width = conv.columns.inputs * channels.value;
    const float* source = block.at<float>(second) + image * height * width;
    float check = 0;
    HAYATE_OVERLAPPED
    for (unsigned i = threadIdx.x; i < padded_floats; i += threads_per_block) {
      const auto [line, along] = line_floats.divide(i);
      const unsigned row = line - conv.rows.padding;
      const unsigned column = along - conv.columns.padding * channels.value;
      const float value = row < height && column < width ? source[row * width + column] : 0;
      padded[i] = value;
      check += 0 * value;
    }
    return across_group(check, threads_per_block, [](float a, float b) { return a + b; }) == 0;
  }

  /// For an image that is not finite. Such a pixel must be multiplied once by its whole gradient, even if that is zero.
  [[nodiscard]] __device__ __noinline__ float sum_with_zeros(const float* tap, const float* gradients,
                                                             const float* maxima) const {
    const unsigned filters = conv.out_channels;
    float sum = 0;
    for (unsigned p = 0; p < pooled * filters; p += filters) {
      const float value = tap[patch_at(static_cast<unsigned>(maxima[p]))];
      if (std::isfinite(value)) sum += gradients[p] * value;
    }
    for (int pixel = 0; pixel < conv.output_pixels() && !std::isnan(sum); ++pixel) {
      const float value = tap[patch_at(pixel)];
      if (std::isfinite(value)) continue;
      float gradient = 0;
      for (unsigned p = 0; p < pooled * filters; p += filters) {
        if (maxima[p] == static_cast<float>(pixel)) gradient += gradients[p];
      }
      sum += gradient * value;
    }
    return sum;
  }

  StorageId places;
  StorageId partials;
  unsigned pooled, depth, padded_floats, parts;
  Divisor spans, pieces, channels, kernel_width, output_width, line_floats;
};

inline void add_sparse_tasks(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const ConvOperands operands = ConvOperands::of(primitive);
  const Sliding& conv = operands.conv;
  const Index depth = Index{conv.taps()} * conv.in_channels;
  const Index line = padded_size(conv.columns) * conv.in_channels;
  const Index spans = divide_up(conv.out_channels, warp_size);
  const Index pieces = divide_up(depth, Index{SparseGradientTask::warps} * SparseGradientTask::most_per_thread);
  const Index parts = std::clamp<Index>(Index{2} * tasks.multiprocessors() / (spans * pieces), 1, conv.images);
  const Index count = primitive.output.shape.numel();
  const auto size = [](Index number) { return static_cast<unsigned>(number); };
  const SparseGradientTask task{operands,
                                primitive.storage_of(2),
                                tasks.scratch(parts * count * Index{sizeof(float)}),
                                size(primitive.inputs[0].shape.product(2, 4)),
                                size(depth),
                                size(line * padded_size(conv.rows)),
                                size(parts),
                                Divisor::of(spans),
                                Divisor::of(pieces),
                                Divisor::of(conv.in_channels),
                                Divisor::of(conv.columns.kernel),
                                Divisor::of(conv.columns.outputs),
                                Divisor::of(line)};
  Task& gather = tasks.add(task, parts * pieces * spans);
  gather.name += " by nonzeros";
  gather.writes = {task.partials};
  add_sum_of_parts(task.partials, parts, count, primitive.output, tasks).reads = {task.partials};
}

}  // namespace hayate::cuda
// NOLINTEND(bugprone-implicit-widening-*)
