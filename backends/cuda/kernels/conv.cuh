// A convolution's pass, one element in each thread: by its definition, or only the bias and Finish of what cuDNN made.
#pragma once

#include "cuda/kernels/images.cuh"

namespace hayate::cuda {

#include "formulas/conv.inc"

/// What every way to compute a pass knows of it.
struct ConvOperands {
  static ConvOperands of(const planner::Primitive& primitive) {
    return {primitive.node.op,
            sliding_of(primitive),
            primitive.storage_of(0),
            primitive.storage_of(1),
            primitive.node.op == Op::conv ? primitive.storage_of(2) : no_storage,
            ImageResult::of(primitive)};
  }

  /// Not inlined, since faster ways call it too, for what is not finite.
  template <class T>
  __device__ __noinline__ void make_element(Block block, unsigned element) const {
    T* out = block.at<T>(result.storage) + element;
    double sum = conv_pass_at(op, conv, block.at<T>(first), block.at<T>(second), static_cast<int>(element));
    if (bias != no_storage) sum += block.at<T>(bias)[element % conv.out_channels];
    T values[] = {static_cast<T>(sum)};
    finish_values<T>(result.finish, block, values, [&](const T* data, int /*i*/) { return data[element]; });
    *out = values[0];
  }

  Op op;
  Sliding conv;
  StorageId first;
  StorageId second;
  StorageId bias;
  ImageResult result;
};

struct ConvElementTask : ConvOperands {
  static constexpr TaskKind kind = TaskKind::conv_element;

  __device__ void run(const Block& block) const {
    if (has_sums) return finish_quad(block);
    const unsigned element = block.index() * threads_per_block + threadIdx.x;
    if (element < count) with_real_type(dtype, [&](auto type) { make_element<decltype(type)>(block, element); });
  }

  __device__ void finish_quad(const Block& block) const {
    const ChannelMap::Place place = map.place_of(block);
    const Elements elements = map.elements_at(place);
    if (elements.count <= 0) return;
    Quad<float> sums = load_quad(block.at<float>(result.storage) + elements.first, elements.count);
    if (bias != no_storage) sums = sums + load_quad(block.at<float>(bias) + place.channel, place.count);
    result.store(block, elements, sums);
  }

  DType dtype;
  bool has_sums;
  unsigned count;
  ChannelMap map;
};

inline void add_conv_elements(const planner::Primitive& primitive, bool has_sums, TaskBuilder& tasks) {
  const ConvElementTask task{ConvOperands::of(primitive), primitive.node.dtype, has_sums,
                             static_cast<unsigned>(primitive.output.shape.numel()),
                             ChannelMap::of(primitive.output.shape)};
  if (has_sums && task.bias == no_storage && primitive.finish.is_empty()) return;
  tasks.add(task, has_sums ? task.map.blocks() : divide_up(task.count, threads_per_block));
}

}  // namespace hayate::cuda
