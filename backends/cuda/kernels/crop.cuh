#pragma once

#include "cuda/kernels/images.cuh"

namespace hayate::cuda {

struct CropTask {
  static constexpr TaskKind kind = TaskKind::crop;

  /// One for each image, or with a stride of 0, one for all.
  struct Numbers {
    template <class T>
    [[nodiscard]] __device__ T of(const Block& block, unsigned image) const {
      return block.at<T>(storage)[image * stride];
    }

    StorageId storage;
    unsigned stride;
  };

  __device__ void run(const Block& block) const {
    const Elements elements = Elements::of(block, elements_per_block, count);
    if (elements.count <= 0) return;
    const Quad<Index> sources =
        quad_of([&](int k) { return source_of(block, elements.first + (k < elements.count ? k : 0)); });
    with_storage_type(dtype, [&](auto zero) {
      const auto* images = block.at<decltype(zero)>(in);
      store_quad(quad_of([&](int k) { return sources.at[k] < 0 ? zero : images[sources.at[k]]; }),
                 block.at<decltype(zero)>(out) + elements.first, elements.count);
    });
  }

  /// Negative outside the image.
  [[nodiscard]] __device__ Index source_of(const Block& block, unsigned element) const {
    const PixelGrid::Pixel pixel = grid.find(element);
    const unsigned image = channels.divide(pixel.image).quotient;
    const Index row = planner::Cut(top.of<Index>(block, image), false, grid.height.value).source_of(pixel.row);
    const planner::Cut across(left.of<Index>(block, image), mirrored.of<std::uint8_t>(block, image) != 0,
                              grid.width.value);
    const Index column = across.source_of(pixel.column);
    return row >= 0 && row < height && column >= 0 && column < width ? (pixel.image * height + row) * width + column
                                                                     : -1;
  }

  DType dtype;
  StorageId in;
  StorageId out;
  Numbers top, left, mirrored;
  unsigned count;
  PixelGrid grid;  ///< Of the result's planes.
  Divisor channels;
  Index height, width;
};

inline void add_crop_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const Shape& source = primitive.inputs[0].shape;
  const Shape& shape = primitive.output.shape;
  const auto numbers = [&](int i) {
    return CropTask::Numbers{primitive.storage_of(i), primitive.inputs[i].shape.numel() == 1 ? 0U : 1U};
  };
  const CropTask task{primitive.node.dtype,
                      primitive.storage_of(0),
                      primitive.output.storage,
                      numbers(1),
                      numbers(2),
                      numbers(3),
                      static_cast<unsigned>(shape.numel()),
                      PixelGrid::of(shape[2], shape[3]),
                      Divisor::of(shape[1]),
                      source[2],
                      source[3]};
  tasks.note_local(tasks.add(task, divide_up(task.count, elements_per_block)), elements_per_block, {task.out});
}

}  // namespace hayate::cuda
