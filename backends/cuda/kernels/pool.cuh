// Pools. A thread makes a quad of channels of one result.
#pragma once

#include "cuda/kernels/images.cuh"

namespace hayate::cuda {

template <class T>
HAYATE_FORMULA Quad<bool> operator>(Quad<T> a, Quad<T> b) {
  return pairwise(a, b, [](T x, T y) { return x > y; });
}
template <class T>
HAYATE_FORMULA Quad<bool> operator==(Quad<T> a, Quad<T> b) {
  return pairwise(a, b, [](T x, T y) { return x == y; });
}
template <class T>
HAYATE_FORMULA Quad<T> operator/(Quad<T> a, Quad<T> b) {
  return pairwise(a, b, [](T x, T y) { return x / y; });
}
template <class T>
HAYATE_FORMULA Quad<T> choose(Quad<bool> mask, Quad<T> a, Quad<T> b) {
  return quad_of([&](int k) { return mask.at[k] ? a.at[k] : b.at[k]; });
}
template <class T>
HAYATE_FORMULA Quad<bool> or_nan(Quad<bool> mask, Quad<T> x) {
  return quad_of([&](int k) { return mask.at[k] || std::isnan(x.at[k]); });
}

#include "formulas/pool.inc"

struct PoolTask {
  static constexpr TaskKind kind = TaskKind::pool;

  __device__ void run(const Block& block) const {
    with_real_type(dtype, [&](auto type) { run_as<decltype(type)>(block); });
  }

  template <class T>
  __device__ void run_as(const Block& block) const {
    const ChannelMap::Place place = map.place_of(block);
    const Elements elements = map.elements_at(place);
    if (elements.count <= 0) return;
    const PixelGrid::Pixel pixel = grid.find(place.pixel);
    const bool is_forward = op == Op::max_pool || op == Op::avg_pool;
    const Span rows = is_forward ? pool.rows.inputs_of(pixel.row) : pool.rows.outputs_over(pixel.row);
    const Span columns = is_forward ? pool.columns.inputs_of(pixel.column) : pool.columns.outputs_over(pixel.column);
    const unsigned first =
        pixel.image * (is_forward ? pool.input_pixels() : pool.output_pixels()) * map.channels + place.channel;
    const auto reader = [&](StorageId storage) {
      return [data = block.at<T>(storage) + first, channels = map.channels, count = place.count](unsigned number) {
        return load_quad(data + number * channels, count);
      };
    };
    const auto splat = [](auto number) { return quad_of([&](int) { return static_cast<T>(number); }); };
    const auto divisor = [&](int row, int column) { return pool.rows.divisor(row) * pool.columns.divisor(column); };

    Quad<T> value;
    if (op == Op::max_pool) {
      const auto best = max_pool_at<Quad<T>>(pool, rows, columns, reader(source), splat);
      if (places != no_storage) store_quad(best.place, block.at<T>(places) + elements.first, elements.count);
      value = best.value;
    } else if (op == Op::max_pool_backward) {
      const int own = pixel.row * pool.columns.inputs + pixel.column;
      value = max_pool_gradient_at<Quad<T>>(pool, rows, columns, own, reader(source), reader(places), splat);
    } else if (op == Op::avg_pool) {
      value = avg_pool_at<Quad<T>>(pool, rows, columns, divisor(pixel.row, pixel.column), reader(source), splat);
    } else {
      value = avg_pool_gradient_at<Quad<T>>(pool, rows, columns, divisor, reader(source), splat);
    }
    result.store(block, elements, value);
  }

  Op op;
  DType dtype;
  Sliding pool;
  ChannelMap map;
  PixelGrid grid;
  StorageId source;
  StorageId places;
  ImageResult result;
};

inline void add_pool_task(const planner::Primitive& primitive, TaskBuilder& tasks) {
  const Shape& shape = primitive.output.shape;
  const Op op = primitive.node.op;
  const PoolTask task{op,
                      primitive.node.dtype,
                      sliding_of(primitive),
                      ChannelMap::of(shape),
                      PixelGrid::of(shape[2], shape[3]),
                      primitive.storage_of(0),
                      op == Op::max_pool ? primitive.second : primitive.storage_of(1),
                      ImageResult::of(primitive)};
  tasks.add(task, task.map.blocks());
}

}  // namespace hayate::cuda
